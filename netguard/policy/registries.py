"""The hosts that `registry:NAME` stands for."""

from pathlib import Path

from netguard import paths, yamlfile
from netguard.model import REGISTRY_PREFIX


def registry_hosts(state: Path) -> dict[str, list[str]]:
    shipped = yamlfile.load((paths.rules_dir() / "registries.yaml").read_bytes())
    return {REGISTRY_PREFIX + name: hosts for name, hosts in shipped.items()}
