"""Starting another program or a shell, and changing the folder and variables that it starts with."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from netguard.scan import drives, formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import inputs, settings
from netguard.scan.values import UNKNOWN

# Output that is routinely given to `eval`, and only defines functions and variables.
SHELL_SETUP = "\n"
_OTHERWISE_IN_CMD = re.compile(r"[\\%^]|'[^'&|]*[&|]")  # than in sh: `sub\a.js`, `%URL%`, `echo ' & curl x & '`


def program(scan: Scan, invocation: Invocation, argv: Sequence[str], via: str | None = None) -> str:
    """`via` names the file that asks for it."""
    if not argv:
        return UNKNOWN
    if via is None:
        return scan.run(invocation.running(*argv))
    return scan.nested("", lambda: scan.run(invocation.running(*argv)), via=via)


def command(scan: Scan, invocation: Invocation, words: Sequence[str]) -> str:
    """Start `words` as `env` and `sudo` do: leading `NAME=VALUE` words set variables."""
    start = next((at for at, word in enumerate(words) if "=" not in word[1:]), len(words))
    return program(scan, with_assignments(invocation, words[:start]), words[start:])


def shell(scan: Scan, invocation: Invocation, source: str, words: Sequence[str] = (), via: str | None = None) -> str:
    """`sh -c SOURCE`, with `words` added as further arguments of its last command."""
    if words:
        source = f'{source.rstrip()} "$@"'
    return scan.code("bash", source, invocation.running("sh", *words), via=via)


def also_as_cmd(scan: Scan, invocation: Invocation, source: str, file: str | None = None) -> None:
    """On Windows npm, Python and Node give a command to cmd, unless a setting names another shell. `file` holds it."""
    if not drives.ON_WINDOWS or not _OTHERWISE_IN_CMD.search(source):
        return
    if file:
        scan.in_file(file, invocation.cwd, lambda: scan.code("cmd", source, invocation.running("cmd")))
    else:
        scan.code("cmd", source, invocation.running("cmd"))


def recipe(scan: Scan, invocation: Invocation, file: str, source: str, words: Sequence[str] = ()) -> str:
    """A shell command that a project's file holds. It is the project's own code if that file is committed as it is."""
    return scan.in_file(file, invocation.cwd, lambda: shell(scan, invocation, source, words))


def in_folder(scan: Scan, invocation: Invocation, *folders: str | None) -> Invocation:
    """The same invocation after a `cd` to each folder that is given."""
    for folder in filter(None, folders):
        invocation = replace(invocation, cwd=scan.workspace.resolve(folder, invocation.cwd))
    return invocation


def with_variables(invocation: Invocation, variables: Mapping[str, str | None]) -> Invocation:
    """A value of None unsets its variable."""
    return replace(invocation, env=invocation.env.changed(variables)) if variables else invocation


def with_assignments(invocation: Invocation, assignments: Iterable[str]) -> Invocation:
    return with_variables(invocation, inputs.pairs(assignments))


def with_env_files(scan: Scan, invocation: Invocation, paths: Iterable[str], *, overrides: bool = False) -> Invocation:
    """A later file beats an earlier one. With most loaders, a variable that is already set beats them all."""
    saved: dict[str, str] = {}
    for path in paths:
        saved |= formats.as_dotenv(settings.with_secrets(scan, path, invocation.cwd))
    loaded = {name: value for name, value in saved.items() if overrides or invocation.env.get(name) is None}
    return with_variables(invocation, loaded)
