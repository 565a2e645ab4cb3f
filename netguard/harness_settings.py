"""Reading a harness's settings file, and telling whether a new text for it leaves the hooks alone."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from netguard import descriptors, jsonc, paths
from netguard.descriptors import Harness, value_at
from netguard.errors import NetguardError

MAX_BYTES = 4_000_000
OUR_HOOK = re.compile(r"""(?:netguard[\\/]+harness[\\/]+boot\.py|(?:^|[\s\\/'"])netguard(?:\.exe)?)['"]* '?hook\b""")

# Under `env` these choose the hook's policy, change what its shell or Python runs, or switch a harness's hooks off.
_STEERS_THE_HOOK = re.compile(
    r"(?:NETGUARD|XDG|LD|DYLD|BASH|NODE|PYTHON|CLAUDE|GEMINI|QWEN|COPILOT|CODEX).*"
    r"|HOME|USERPROFILE|(?:LOCAL)?APPDATA|PATH|ENV|SHELL(?:OPTS)?|ZDOTDIR|IFS|PS4|GCONV_PATH",
    re.I,
)


def read(file: Path) -> str:
    """Empty if there is no such file. A BOM and the line endings are kept."""
    if not file.exists():
        return ""
    with errors_in(file):
        if not file.is_file() or file.stat().st_size > MAX_BYTES:
            raise NetguardError(f"not a regular file of at most {MAX_BYTES:,} bytes")
        return file.read_bytes().decode()


def parse(text: str, suffix: str = ".json") -> dict[str, Any]:
    try:
        if suffix == ".toml":
            return tomllib.loads(text.removeprefix("\ufeff"))
        settings = jsonc.load(text) if text.strip("\ufeff \t\r\n") else {}
    except tomllib.TOMLDecodeError as error:
        raise NetguardError(f"not valid TOML ({error})") from None
    except json.JSONDecodeError as error:
        raise NetguardError(f"line {error.lineno}: not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise NetguardError("nested too deeply, or holds a number too long to read") from None
    if not isinstance(settings, dict):
        raise NetguardError("the settings must be a JSON object")
    return settings


def load(file: Path) -> dict[str, Any]:
    text = read(file)
    with errors_in(file):
        return parse(text, file.suffix)


@contextlib.contextmanager
def errors_in(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise NetguardError(f"{file}: not UTF-8 text") from None
    except NetguardError as error:
        raise NetguardError(f"{file}: {error}") from None


def user_files(harness: Harness, env: Mapping[str, str]) -> list[Path]:
    return [harness.home(env) / name for name in _parsed(harness.protected.user)]


def project_files(harness: Harness, cwd: Path) -> list[Path]:
    return [folder / name for folder in (cwd, *cwd.parents) for name in _parsed(harness.protected.project)]


class EditableSettings(NamedTuple):
    """A settings file in which only some keys bear on hooks."""

    text: str
    suffix: str
    readers: list[Harness]

    @classmethod
    def at(cls, path: str) -> Self | None:
        path = os.path.normcase(path)
        if not path.endswith((".json", ".toml")) or not paths.is_possible(path) or not (readers := _readers(path)):
            return None
        try:
            # Through a link the edit would reach another file, such as the policy.
            if not all(harness.protected.keys for harness in readers) or _readers(os.path.realpath(path)) != readers:
                return None
            if os.path.exists(path) and os.stat(path).st_nlink > 1:
                return None
            return cls(read(Path(path)), Path(path).suffix, readers)
        except (NetguardError, OSError):
            return None

    def keeps_hooks(self, new_text: str | None) -> bool:
        try:
            if new_text is None or len(new_text) > MAX_BYTES:
                return False
            old, new = parse(self.text, self.suffix), parse(new_text, self.suffix)
        except NetguardError:
            return False
        if "__proto__" in repr(new):  # merging it in JavaScript can set any key
            return False
        keys = [key for harness in self.readers for key in harness.protected.keys]
        if any(value_at(old, key) != value_at(new, key) for key in keys) or _steering(old) != _steering(new):
            return False
        if OUR_HOOK.search(self.text):
            # Claude Code drops a whole file, hooks included, for a comment or for one value of the wrong type.
            return _is_strict(new_text) and self._without_plain(old) == self._without_plain(new)
        return True

    def _without_plain(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        plain = {key: kind for harness in self.readers for key, kind in harness.protected.plain.items()}
        sections = {key.partition(".")[0] for key in plain if "." in key}
        flat: dict[tuple[str, ...], Any] = {}
        for key, value in settings.items():
            if key in sections and isinstance(value, dict):
                flat |= {(key, inner): each for inner, each in value.items()}
            else:
                flat[key,] = value
        return {repr(key): value for key, value in flat.items() if plain.get(".".join(key)) != _kind(value)}


def _kind(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "list"
    return "text" if isinstance(value, str) else "other"


def _is_strict(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _steering(settings: Mapping[str, Any]) -> object:
    variables = settings.get("env", {})
    if not isinstance(variables, dict):
        return variables
    return {name: value for name, value in variables.items() if _STEERS_THE_HOOK.fullmatch(name)}


def _parsed(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name.endswith((".json", ".toml"))]


def _readers(path: str) -> list[Harness]:
    """The harnesses that read a file of this name."""
    spelled = os.path.normcase(path).replace(os.sep, "/")
    return [
        harness
        for harness in descriptors.harnesses().values()
        for name in (*harness.protected.project, *(f"{harness.folder}/{each}" for each in harness.protected.user))
        if spelled.endswith(f"/{name}")
    ]
