"""Variables, and the journal by which one branch's changes are undone and then merged with another's."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from netguard.scan import windows
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.languages.pwsh import values
from netguard.scan.languages.pwsh.nodes import Variable
from netguard.scan.languages.pwsh.values import ABSENT, Value
from netguard.scan.values import OPAQUE, UNKNOWN

Store = dict[str, Value]  # a scope, the environment, or an object's properties
Changes = dict[tuple[int, str], tuple[Store, Value]]

_DRIVES = ("function", "alias")
_CONSTANTS = {"true": True, "false": False, "null": None, "pid": OPAQUE, "lastexitcode": OPAQUE}


class State:
    def __init__(self, scan: Scan, invocation: Invocation) -> None:
        self.cwd = invocation.cwd
        self.scopes: list[Store] = [{"psdefaultparametervalues": values.Table()}]
        self.script_scope = self.scopes[0]
        self._scan = scan
        self._inherited = invocation.env
        self._env: Store = {}  # None stands for a variable that was never set
        self._env_names: dict[str, str] = {}
        self._journals: list[Changes] = []  # the value of each place before its first change

    def get(self, variable: Variable) -> Value:
        scope, name = variable
        if scope == "env":
            if name.lower() not in self._env:
                if name.lower() == "computername" and self._inherited.get("COMPUTERNAME") is None:
                    return values.THIS_COMPUTER
                return windows.variable(self._inherited, name)
            return values.either(UNKNOWN if one is None else one for one in values.options(self._env[name.lower()]))
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        value = self.script_scope.get(name, ABSENT) if scope == "script" else ABSENT
        if value is ABSENT:
            value = self.find(f"{scope}:{name}" if scope in _DRIVES else name)
        if value is not ABSENT:
            return value
        home = self._scan.workspace.home
        return {"pwd": self.cwd, "home": home, "profile": f"{home}/.config/powershell/profile.ps1"}.get(name, UNKNOWN)

    def expanded(self, text: str) -> str:
        """With each `%NAME%` replaced."""
        parts = re.split(r"%(\w+)%", text)
        return values.join("", [self.get(Variable("env", part)) if at % 2 else part for at, part in enumerate(parts)])

    def find(self, name: str) -> Value:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return ABSENT

    def set(self, variable: Variable, value: Value) -> None:
        scope, name = variable
        if scope == "env":
            self._env_names[name.lower()] = name
            self._env.setdefault(name.lower(), self._inherited.get(name))
            self.write(self._env, name.lower(), values.lifted(values.text, value))
            return
        name = f"{scope}:{name}" if scope in _DRIVES else name
        store = self.scopes[0] if scope == "global" else self.script_scope if scope == "script" else self.scopes[-1]
        if self._journals and name not in store:
            # If this branch does not run, the name keeps its outer meaning: for a function, the real command.
            outer = self.find(name)
            if outer is not ABSENT or (scope in _DRIVES and self._scan.workspace.uncertain):
                store[name] = None if outer is ABSENT else outer
        self.write(store, name, value)

    def write(self, store: Store, key: str, value: Value) -> None:
        if self._journals:
            self._journals[-1].setdefault((id(store), key), (store, store.get(key, ABSENT)))
        store[key] = value

    def environments(self) -> list[Environment]:
        """Enough environments for each variable to take each of its possible values once."""
        self._scan.budget.step(len(self._env) >> 3)
        choices = {self._env_names[key]: values.options(value) for key, value in self._env.items()}
        return [
            self._inherited.changed({name: found[turn % len(found)] or None for name, found in choices.items()})
            for turn in range(max(map(len, choices.values()), default=1))
        ]

    @contextmanager
    def scope(self, variables: Store) -> Iterator[None]:
        self.scopes.append(variables)
        try:
            yield
        finally:
            self.scopes.pop()
            if self._journals and not any(variables is scope for scope in self.scopes):
                for name in variables:
                    self._journals[-1].pop((id(variables), name), None)

    @property
    def depth(self) -> int:
        return len(self._journals)

    def trial(self, run: Callable[[], object], *, certain: bool = False) -> Changes:
        """Run, undo what that changed, and give the changes."""
        journal: Changes = {}
        self._journals.append(journal)
        self._scan.workspace.uncertain += not certain
        try:
            run()
            changes = self.since(len(self._journals) - 1)
        finally:
            self._scan.workspace.uncertain -= not certain
            self._journals.pop()
        for (_, key), (store, old) in journal.items():
            if old is ABSENT:
                store.pop(key, None)
            else:
                store[key] = old
        return changes

    def since(self, depth: int) -> Changes:
        """The present value of all that has changed since the trial at this depth began."""
        changes = {
            place: (store, store.get(place[1], ABSENT))
            for journal in self._journals[depth:]
            for place, (store, _) in journal.items()
        }
        self._scan.budget.step(len(changes) >> 3)
        return changes

    def merge(self, outcomes: Sequence[Changes]) -> None:
        """Go on from the state after any one of these."""
        places = {place: store for outcome in outcomes for place, (store, _) in outcome.items()}
        self._scan.budget.step(len(places) * len(outcomes) >> 4)
        for place, store in places.items():
            kept = (store, store.get(place[1], ABSENT))
            found = [value for outcome in outcomes if (value := outcome.get(place, kept)[1]) is not ABSENT]
            if found:
                self.write(store, place[1], values.either(found) if len(found) > 1 else found[0])
