"""Named lists of entries that ship in `rules/packs`."""

import functools

from netguard import shipped

PACK_PREFIX = "pack:"


@functools.cache
def pack_names() -> list[str]:
    return [file.stem for file in shipped.files("packs/*")]


@functools.cache
def pack_entries(name: str) -> list[str]:
    return list(shipped.load(f"packs/{name}")["entries"])
