"""Named lists of entries that ship in `rules/packs`."""

import functools

from netguard import paths, yamlfile

PACK_PREFIX = "pack:"


@functools.cache
def pack_names() -> list[str]:
    return sorted(path.stem for path in (paths.rules_dir() / "packs").glob("*.yaml"))


@functools.cache
def pack_entries(name: str) -> list[str]:
    return list(yamlfile.load((paths.rules_dir() / "packs" / f"{name}.yaml").read_bytes())["entries"])
