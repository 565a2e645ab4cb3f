"""Variables by scope, and the environment. These and the properties of objects change through the journal."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from netguard.scan import windows
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.journal import Journal
from netguard.scan.languages.pwsh import values
from netguard.scan.languages.pwsh.nodes import Variable
from netguard.scan.languages.pwsh.values import Store, Value
from netguard.scan.values import OPAQUE, UNKNOWN

Place = tuple[Store, str]
Changes = dict[Place, Value]

_DRIVES = ("function", "alias")
_CONSTANTS = {"true": True, "false": False, "null": None, "pid": OPAQUE, "lastexitcode": OPAQUE}


class State(Journal[Place]):
    def __init__(self, scan: Scan, invocation: Invocation) -> None:
        super().__init__(scan.workspace)
        self.cwd = invocation.cwd
        self.scopes = [Store(psdefaultparametervalues=values.Table())]
        self.script_scope = self.scopes[0]
        self._scan = scan
        self._inherited = invocation.env
        self._env = Store()  # None stands for a variable that was never set
        self._env_names: dict[str, str] = {}

    def read(self, place: Place) -> Value:
        store, key = place
        return store.get(key, ABSENT)

    def put(self, place: Place, value: Value) -> None:
        store, key = place
        if value is ABSENT:
            store.pop(key, None)
        else:
            store[key] = value

    def get(self, variable: Variable) -> Value:
        scope, name = variable
        if scope == "env":
            if name.lower() not in self._env:
                if name.lower() == "computername" and self._inherited.get("COMPUTERNAME") is None:
                    return values.THIS_COMPUTER
                return windows.variable(self._inherited, name)
            return values.join(UNKNOWN if one is None else one for one in options(self._env[name.lower()]))
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        value = self.script_scope.get(name, ABSENT) if scope == "script" else ABSENT
        if value is ABSENT:
            value = self.find(f"{scope}:{name}" if scope in _DRIVES else name)
        if value is not ABSENT:
            return value
        home = self._scan.workspace.home
        return {"pwd": self.cwd, "home": home, "profile": f"{home}/.config/powershell/profile.ps1"}.get(name, UNKNOWN)

    def has_set_variable(self, name: str) -> bool:
        """Of the environment."""
        return name.lower() in self._env

    def expanded(self, text: str) -> str:
        """With each `%NAME%` replaced."""
        parts = re.split(r"%(\w+)%", text)
        return values.joined_text(
            "", [self.get(Variable("env", part)) if at % 2 else part for at, part in enumerate(parts)]
        )

    def find(self, name: str) -> Value:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return ABSENT

    def set(self, variable: Variable, value: Value, level: str = "") -> None:
        """`level` is the scope of a function or an alias, whose `variable` names its drive in that place."""
        scope, name = variable
        if scope == "env":
            self._env_names[name.lower()] = name
            self._env.setdefault(name.lower(), self._inherited.get(name))
            self.write((self._env, name.lower()), values.lift(values.text, value))
            return
        if scope in _DRIVES and name.startswith(("global:", "script:")):
            level, _, name = name.partition(":")
        name = f"{scope}:{name}" if scope in _DRIVES else name
        level = level or scope
        store = self.script_scope if level == "script" else self.scopes[0 if level == "global" else -1]
        if self.depth and name not in store:
            # If this branch does not run, the name keeps its outer meaning: for a function, the real command.
            outer = self.find(name)
            if outer is not ABSENT or (scope in _DRIVES and self._scan.workspace.uncertain):
                store[name] = None if outer is ABSENT else outer
        self.write((store, name), value)

    def environments(self) -> list[Environment]:
        """Enough environments for each variable to take each of its possible values once."""
        self._scan.budget.charge_items(len(self._env))
        choices = {self._env_names[key]: options(value) for key, value in self._env.items()}
        return [
            self._inherited.changed({name: found[turn % len(found)] or None for name, found in choices.items()})
            for turn in range(max(map(len, choices.values()), default=1))
        ]

    @contextmanager
    def scope(self, variables: Store | None = None) -> Iterator[None]:
        """Run in an open scope, or else in a new one."""
        self.scopes.append(own := Store() if variables is None else variables)
        try:
            yield
        finally:
            self.scopes.pop()
            if variables is None:
                for name in own:
                    self.forget((own, name))

    def changes_of(self, run: Callable[[], object], *, certain: bool = False) -> Changes:
        """The changes of one branch."""
        _, changes = self.branch(run, certain=certain)
        self._scan.budget.charge_items(len(changes))
        return changes

    def merge_all(self, outcomes: Sequence[Changes]) -> None:
        self._scan.budget.charge_parsing(max(map(len, outcomes), default=0) * len(outcomes))
        self.merge(outcomes, _join_present)


def _join_present(place: Place, found: list[Value]) -> Value:
    """A variable that only some branches set is taken to be set."""
    present = [value for value in found if value is not ABSENT]
    if len(present) > 1:
        return values.join(present)
    return present[0] if present else ABSENT
