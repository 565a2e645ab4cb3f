"""Shell variables: reading, assigning, arrays, namerefs, and what child processes see of them."""

import functools
import re
from collections.abc import Iterator

from netguard.scan import drives, shell_variables
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.languages.bash.state import Changes, State
from netguard.scan.languages.bash.syntax import Function
from netguard.scan.languages.bash.values import Array, Value, array_of, join, options
from netguard.scan.secrets import conceal, is_secret_name
from netguard.scan.toolkit import this_machine
from netguard.scan.values import OPAQUE, UNKNOWN, is_known, known_prefix

# Names in the state that are not variables.
ARGUMENTS = "@"
FOLDER = "folder "
OUTPUT = "output "
ENDED = "ended "  # set after `exit`, `return`, `break` or `continue`
EXPORTED = "exported "  # these four are followed by a name
FUNCTION = "function "
REFERENCE = "reference "
ATTRIBUTES = "attributes "

DEFAULT_IFS = " \t\n"
_NUMBERS = frozenset("? $ ! RANDOM SRANDOM SECONDS LINENO PPID BASHPID UID EUID EPOCHSECONDS PIPESTATUS".split())
_NAMES_NO_SECRET = re.compile(
    r"(?:url|uri|host|endpoint|server|file|path|dir|cmd|args|opts)$|^(?:key|pass|auth)$", re.I
)


class Variables(State):
    def __init__(self, scan: Scan, invocation: Invocation, *, is_zsh: bool) -> None:
        name, *arguments = invocation.argv or ("bash",)
        folder = drives.as_in_bash(invocation.cwd)
        initial: Changes = {"0": name, "BASH_SOURCE": name, "IFS": DEFAULT_IFS, "PWD": folder}
        # The call's own text runs in the harness's shell, whose arguments we do not see.
        initial |= {FOLDER: invocation.cwd, ARGUMENTS: None if scan.in_call_text else array_of(arguments)}
        if is_zsh:
            initial |= {"ZSH_NAME": "zsh", shell_variables.IS_ZSH: None}  # no child inherits it
        super().__init__(scan.workspace, functools.partial(_inherit, invocation.env), initial)
        self.is_zsh = is_zsh  # arrays count from one, and a variable is not split into words
        self._scan = scan
        self._parent = invocation.env
        self.exports_all = False
        self.frames: list[Changes] = []  # for each running function, what its local names hid

    @property
    def cwd(self) -> str:
        folder = self.values.get(FOLDER)
        return (folder if isinstance(folder, str) else self.text(FOLDER)) or UNKNOWN

    @property
    def arguments(self) -> list[str]:
        value = self.get(ARGUMENTS)
        return list(value.values()) if isinstance(value, dict) else [UNKNOWN]

    def text(self, name: str) -> str | None:
        """None if it is not set. An array gives its first element."""
        if name.isdigit() and name != "0":
            return self._argument(int(name[:9]))
        value = self.get(self._target(name))
        if isinstance(value, str):
            return value
        if isinstance(value, dict):
            return value.get("0")
        return OPAQUE if name in _NUMBERS else None

    def unset_text(self, name: str) -> str:
        """What `$name` gives when it is not set as far as we can see: the agent's shell may have more variables."""
        if name in self.values or (name.isdigit() and self.get(ARGUMENTS) is not None):
            return ""
        if name == "HOME":
            return self._scan.workspace.home
        if name == "OSTYPE" and self._scan.in_project_code and this_machine.kernel(self._scan) == "Linux":
            return "linux-gnu"
        return OPAQUE if _holds_secret(name) else shell_variables.unset_value(name)

    def array(self, name: str) -> Array:
        value = self.get(self._target(name))
        return value if isinstance(value, dict) else {"0": value} if isinstance(value, str) else {}

    def attributes(self, name: str) -> str:
        """The letters that `declare` gave it."""
        letters = self.values.get(ATTRIBUTES + name)
        return letters if isinstance(letters, str) else ""

    def assign(self, name: str, value: str | Array) -> None:
        if not is_known(name):
            self.assign_unknown(known_prefix(name))
            return
        name = self._target(name)
        if isinstance(value, str):
            value = self._converted(name, self._scan.budget.text(value))
            if isinstance(earlier := self.values.get(name), dict):
                value = {**earlier, "0": value}
        if isinstance(value, dict):
            self._scan.budget.charge_copying(2 * len(value))
        self.write(name, value)
        if self.exports_all:
            self.write(EXPORTED + name, "yes")

    def assign_unknown(self, prefix: str = "") -> None:
        """Some variable that starts with `prefix` gets some value, as after `export $(a-program)`."""
        self._scan.budget.charge_items(2 * len(self.values))
        for name in [name for name in self.values if name.startswith(prefix) and name.isidentifier()]:
            if name not in ("IFS", "PWD", "BASH_SOURCE"):
                self.write(name, join([*options(self.values[name]), UNKNOWN]))

    def make_local(self, name: str) -> None:
        if self.frames and name not in self.frames[-1]:
            for hidden in (name, EXPORTED + name, REFERENCE + name, ATTRIBUTES + name):
                self.frames[-1][hidden] = self.read(hidden)
            self.write(name, None)

    def exported(self, name: str) -> str | None:
        if name.startswith("BASH_FUNC_") and EXPORTED + name in self.values:
            function = self.get(FUNCTION + name.removeprefix("BASH_FUNC_").removesuffix("%%"))
            return function.source if isinstance(function, Function) else None
        inherited = self._parent.get(name)
        if name not in self.values:
            return inherited
        flag: Value = self.values.get(EXPORTED + name, inherited)
        return None if flag is None else self.text(name)

    def exported_names(self) -> set[str]:
        own = (name.removeprefix(EXPORTED) for name in self.values if name.startswith(EXPORTED))
        return {*self._parent.possible_names(), *own}

    def exported_by_the_call(self) -> list[str]:
        self._scan.budget.charge_items(len(self.values))
        own = [name.removeprefix(EXPORTED) for name in self.values if name.startswith(EXPORTED)]
        return [*self._parent.names_set_by_the_call(), *own]

    def _argument(self, position: int) -> str | None:
        arguments = self.get(ARGUMENTS)
        if not isinstance(arguments, dict):
            return arguments if isinstance(arguments, str) else None
        if position > len(arguments) > 0 and not is_known((last := arguments[str(len(arguments) - 1)])[:1]):
            return None if len(last) > 1 or last == OPAQUE else last  # an unknown word may have been several
        return arguments.get(str(position - 1))

    def _target(self, name: str) -> str:
        if REFERENCE + name not in self.values:
            return name
        target = self.get(REFERENCE + name)
        return target if isinstance(target, str) else name

    def _converted(self, name: str, value: str) -> str:
        attributes = self.attributes(name)
        if "l" in attributes or "u" in attributes:
            value = value.lower() if "l" in attributes else value.upper()
        if _holds_secret(name) and not value.startswith("-") and conceal(value) == OPAQUE:
            return OPAQUE
        return value


class Exported:
    """The environment of a child, looked up only as it is asked for."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.get = variables.exported

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._variables.exported_names()))


def _inherit(parent: Environment, name: str) -> str | None:
    return None if " " in name else parent.get(name)


def _holds_secret(name: str) -> bool:
    return is_secret_name(name) and not _NAMES_NO_SECRET.search(name)
