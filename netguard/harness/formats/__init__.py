"""The kinds of file that a hook is written into. Each module has `with_hook`, `without_hook` and `find`."""

from pathlib import Path
from typing import Protocol

from netguard.descriptors import Harness
from netguard.harness.formats import dsh_rows, json_hooks, plugin_file, toml_hooks
from netguard.harness.formats.hook import Found, Hook


class Format(Protocol):
    """Its functions raise NetguardError for a text that they cannot read or change."""

    def with_hook(self, hook: Hook, text: str) -> str: ...

    def without_hook(self, harness: Harness, text: str) -> str: ...

    def find(self, harness: Harness, text: str) -> list[Found]: ...


_BY_SUFFIX: dict[str, Format] = {".json": json_hooks, ".toml": toml_hooks, ".js": plugin_file, ".yml": dsh_rows}


def of(file: Path) -> Format:
    return _BY_SUFFIX[file.suffix]
