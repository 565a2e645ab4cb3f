"""The hook that is to be written, whatever the file's format, and one that was found there."""

import itertools
import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from netguard.descriptors import Harness
from netguard.harness import adapters, boot
from netguard.harness.formats import windows_shells

TIMEOUT = 120  # seconds that each descriptor gives the hook; some harnesses let the call through afterwards


class Found(NamedTuple):
    """One of netguard's entries for the event before a tool call."""

    argv: Sequence[str]  # starts it as the harness would
    words: Sequence[str]  # of its command, as far as they can be told
    faults: Sequence[str] = ()  # how it differs from a hook that guards
    place: Sequence[str | int] = ()
    has_after: bool = True
    timeout: float = TIMEOUT  # seconds that the harness waits for it

    def option(self, name: str) -> str | None:
        words = [part for word in self.words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return dict(itertools.pairwise(words)).get(name)

    def pins(self, env: Mapping[str, str]) -> tuple[str | None, Mapping[str, str]]:
        """The policy that it names, and the variables as it sees them."""
        home = self.option("--home")
        return self.option("--policy"), {**env, "NETGUARD_HOME": home} if home else env


class Hook(NamedTuple):
    harness: Harness
    file: Path
    options: Sequence[str]  # such as `--policy FILE`
    settings: Mapping[str, Any] = {}  # that go with it, by keys with dots
    serves: Sequence[str] = ()  # the web tools that netguard provides

    @property
    def argv(self) -> list[str]:
        return [*boot.command("hook"), "--harness", self.harness.name, "--timeout", str(TIMEOUT), *self.options]

    @property
    def undecided(self) -> str:
        """What the model reads when netguard does not start, as after its removal."""
        return (
            f"netguard could not decide. Ask the user to run netguard doctor or, if they removed netguard, "
            f"to take its hook out of {self.file}"
        )

    def entry(self, after: bool) -> dict[str, Any]:
        shape = self.harness.hooks
        beside = {**shape.entry, **({} if after else shape.fail_closed)}
        if sys.platform != "win32":
            return {shape.command_key: self._line(after), **beside}
        if shape.windows_shell == "bash" and windows_shells.git_bash():
            return {shape.windows_command_key: self._line(after), **beside}
        return {shape.windows_command_key: self._powershell_line(after), **shape.windows_entry, **beside}

    def _powershell_line(self, after: bool) -> str:
        if after:
            return windows_shells.call([*self.argv, "--event", "after"])
        refusal = f"[Console]::Error.WriteLine({windows_shells.quoted(self.undecided)})"
        if not self.harness.hooks.reads_stderr:
            refusal = windows_shells.quoted(self._denial())
        return f"{windows_shells.call(self.argv)}; if (-not $?) {{ {refusal}; exit 2 }}"

    def _line(self, after: bool) -> str:
        """Most harnesses go ahead after any failure but status 2 with a message, so every failure becomes that."""
        argv = [*self.argv, "--event", "after"] if after else self.argv
        line = shlex.join(argv)
        if not after:
            line += f" || {shlex.join(['sh', '-c', self._refusal()])}"  # not `{ }`, so that fish reads it too
        return line.replace("$", "$''")  # harnesses expand `$NAME` in their settings, in quotes or not

    def _refusal(self) -> str:
        if self.harness.hooks.reads_stderr:
            return f"echo {_in_double_quotes(self.undecided)} >&2; exit 2"
        return f'printf "%s" {_in_double_quotes(self._denial())}; exit 2'

    def _denial(self) -> str:
        return adapters.denial(self.undecided, self.harness).decode().strip()


def found_in_entry(harness: Harness, entry: Mapping[str, Any], matcher: object, place: Sequence[str | int]) -> Found:
    line = command_of(entry)
    faults = [] if sees_every_tool(harness, matcher) else ["the hook's matcher leaves tools out"]
    for key, value in harness.hooks.fail_closed.items():
        if entry.get(key) != value:
            faults.append(f"without `{key}` a hook that fails lets the call through")
    if entry.get("async") is True:
        faults.append("with `async` the call does not wait for the hook")
    if entry.get("if"):
        faults.append("with `if` the hook is shown only some calls")
    if windows_shells.is_call(line):
        argv = [windows_shells.powershell(), "-NoProfile", "-Command", line]
        found = Found(argv, windows_shells.words_of_call(line), faults, place)
        if any(entry.get(key) != value for key, value in harness.hooks.windows_entry.items()):
            faults.append("without `shell` the hook may be started in another shell than PowerShell, and fail")
    else:
        shell = windows_shells.git_bash() if sys.platform == "win32" else None
        found = Found([shell or "sh", "-c", line], _words(line), faults, place)
    timeout = _timeout(harness, entry)
    if found.option("--timeout") and not harness.hooks.fail_closed and timeout < TIMEOUT:
        faults.append("its timeout was lowered, so the call may go ahead before the hook has answered")
    return found._replace(timeout=timeout)


def _timeout(harness: Harness, entry: Mapping[str, Any]) -> float:
    """In seconds. The descriptor's own entry, which gives TIMEOUT, shows the harness's key and unit."""
    for key, usual in harness.hooks.entry.items():
        if key.startswith("timeout") and isinstance(given := entry.get(key), int | float):
            return float(given * TIMEOUT / usual)
    return harness.hooks.default_timeout


def command_of(entry: object) -> str:
    found = (entry.get(key) for key in ("command", "bash", "powershell")) if isinstance(entry, dict) else ()
    return next((command for command in found if isinstance(command, str)), "")


def sees_every_tool(harness: Harness, matcher: object) -> bool:
    return not matcher or matcher in (harness.hooks.matcher, ".*")


def as_json(value: object) -> str:
    """Also a value of YAML, TOML and JavaScript, if it holds no mapping."""
    return json.dumps(value, ensure_ascii=False)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:  # an unclosed quote, which running it will show
        return []


def _in_double_quotes(text: str) -> str:
    return '"{}"'.format(text.translate({ord(special): f"\\{special}" for special in '\\"$`'}))
