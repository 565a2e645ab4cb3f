"""All that netguard knows about each agent harness, from its one file in `rules/harnesses/`.

A key with dots, such as `features.hooks`, is a place in a harness's own nested settings.
"""

import functools
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from netguard import shipped

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Section(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class Hooks(_Section, frozen=True):
    """How the hook is written into the settings. The suffix of `file` picks the format."""

    file: str  # in the harness's folder
    before: str = ""  # the event before a tool call
    after: tuple[str, ...] = ()
    matcher: str = ""  # where it is set, hooks stand in groups under a matcher, and this one matches every tool
    entry: dict[str, Any] = {}  # beside the command
    default_timeout: int = 30  # seconds that the harness is sure to wait, where the entry does not say
    fail_closed: dict[str, Any] = {}  # without these, a hook that fails lets the call through
    header: dict[str, Any] = {}  # what a new file must hold
    command_key: str = "command"
    windows_command_key: str = "command"
    windows_shell: Literal["powershell", "bash"] = "powershell"  # bash is Git's, and only where that is installed
    windows_entry: dict[str, Any] = {}  # beside a command for PowerShell
    reads_stderr: bool = True
    needs_trust: bool = False
    plugin: str = ""  # JavaScript that calls `before` and `after` of harness/plugin.js


class Managed(_Section, frozen=True):
    """The administrator's settings file on each system."""

    linux: str = ""
    darwin: str = ""
    win32: str = ""
    settings: dict[str, bool] = {}  # what keeps a user from turning hooks off
    exclusive: str = ""  # the key that stops all other hooks
    variable: str = ""  # with which a user moves the file
    sees_all: bool = False  # no option or variable of the harness hides a call from a managed hook
    overruled_by: tuple[str, ...] = ()  # the user's switches that reach a managed hook too


class PayloadShape(_Section, frozen=True):
    """Where a field has several keys, the first that is there counts."""

    marks: tuple[tuple[str, ...], ...] = ()  # any one list tells the harness: `key`, `key=value` or `!key`
    variable: str = ""  # is set in the hook's environment, which tells it where no mark does
    project: str = ""  # the variable that names the folder whose settings count
    unmarked: bool = False  # a payload that nothing else tells is this harness's
    tool: tuple[str, ...] = ("tool_name",)
    arguments: tuple[str, ...] = ("tool_input",)
    session: tuple[str, ...] = ("session_id",)
    call_id: tuple[str, ...] = ("tool_use_id",)
    result: str = ""  # tells an after-tool payload that names no event
    shell_event: str = ""  # its payload has only a `command`
    mcp_event: str = ""  # its payload names the server apart from the tool
    powershell_on_windows: str = ""  # a tool
    comspec_on_windows: str = ""  # a tool that runs in Git Bash if the harness does, and else in %ComSpec%
    unread: dict[str, str] = {}  # a tool, to an argument that other harnesses fetch from and this one does not


class ReplyShape(_Section, frozen=True):
    """`$verb` stands for `deny` or `ask`, `$text` for the message and `$event` for the event's name."""

    objection: dict[str, Any]
    notice: dict[str, Any] = {}  # after a call
    abstention: str = "{}\n"
    asks: bool = False  # told to ask, it waits for a person or else denies


class Protected(_Section, frozen=True):
    """The files that can switch a hook off. A folder stands for all below it."""

    user: tuple[str, ...] = ()  # in the harness's folder; may hold globs
    project: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # what bears on hooks in them; none means all of it
    plain: dict[str, Literal["text", "list"]] = {}  # keys that no value of this type makes invalid
    switches: dict[str, bool | str] = {}  # a key, to the value or list item that turns the hook off
    variables: tuple[str, ...] = ()  # that turn hooks off
    dotenv: tuple[str, ...] = ()  # a project's files whose variables reach the hook


class SandboxProxy(_Section, frozen=True):
    ports: tuple[str, ...]  # the keys that name an outside proxy's port
    tools: tuple[str, ...]  # that run in the sandbox
    escape: str  # the argument by which a call asks to run outside
    openings: tuple[str, ...]  # keys that let some commands or connections out
    process: str  # the variable that holds the harness's process id
    options: tuple[str, ...]  # of the harness, with which it may have settings that are in no file


class HostList(_Section, frozen=True):
    """Either `table`, from a host to `allow` or `deny`, or two lists."""

    table: str = ""
    allow: str = ""
    deny: str = ""
    any_allowed: str = ""  # a key that must be false where no host is allowed
    wildcard_is_below: bool = False  # `*.example.com` is known to leave example.com out


class Sandbox(_Section, frozen=True):
    """The harness's own sandbox, which takes either a proxy or a list of hosts."""

    file: str  # in the harness's folder
    settings: dict[str, bool | str]  # the first turns it on
    next_step: str
    first_settings: dict[str, bool] = {}  # only where it was off, and the user has not chosen
    proxy: SandboxProxy | None = None
    hosts: HostList = HostList()


class Harness(_Section, frozen=True):
    name: str
    title: str
    program: str
    folder: str  # in the home folder
    next_step: str
    unseen: str  # what it never shows to a hook
    hooks: Hooks
    reply: ReplyShape
    protected: Protected
    variable: str = ""  # moves its folder
    below_variable: str = ""  # if the variable names a folder above it
    managed: Managed = Managed()
    sandbox: Sandbox | None = None
    payload: PayloadShape = PayloadShape()
    tools: dict[str, dict[str, str]] = {}  # names, to each argument's language
    editors: str = ""  # tools that change files
    local: str = ""  # tools that neither change files nor reach the network

    def home(self, env: Mapping[str, str]) -> Path:
        if moved := env.get(self.variable, "").strip():
            return Path(moved).expanduser().absolute() / self.below_variable
        return Path(env.get("HOME") or os.path.expanduser("~")).absolute() / self.folder

    def settings(self, env: Mapping[str, str]) -> Path:
        """The user's file that holds the hook."""
        return self.home(env) / self.hooks.file

    def managed_file(self) -> Path | None:
        file = {"darwin": self.managed.darwin, "win32": self.managed.win32}.get(sys.platform, self.managed.linux)
        return Path(file) if file else None


def names() -> list[str]:
    return [file.stem for file in shipped.files("harnesses/*")]


@functools.cache
def harnesses() -> dict[str, Harness]:
    # Not `shipped.load`, which keeps scalars as text: these numbers and truth values are written into settings.
    return {
        file.stem: msgspec.convert({"name": file.stem, **yaml.load(file.read_bytes(), _Loader)}, Harness)
        for file in shipped.files("harnesses/*")
    }


def value_at(settings: object, key: str) -> Any:
    """The value under a key with dots, or None."""
    for step in key.split("."):
        settings = settings.get(step) if isinstance(settings, Mapping) else None
    return settings
