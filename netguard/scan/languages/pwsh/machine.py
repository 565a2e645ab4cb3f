"""One running PowerShell: its state, and what cmdlets and .NET calls may ask of it.

Evaluating the tree is left to `interpreter`, so that the modules in between can run blocks without importing it.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from netguard.model import Span
from netguard.scan import windows
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.pwsh import nodes, strings, values
from netguard.scan.languages.pwsh.nodes import Body, Node, Script
from netguard.scan.languages.pwsh.state import Changes, State
from netguard.scan.languages.pwsh.values import Table, Type, Value, text
from netguard.scan.values import UNKNOWN

Output = list[Value]
Variables = dict[str, Value]

_UNROLLED_STATEMENTS = 15_000  # in the later passes of all loops; after that, one pass stands for the rest


class Region(NamedTuple):
    """What a jump leaves: a loop for `break` and `continue`, a function or script for `return` and `exit`."""

    depth: int
    exits: list[Changes]
    output: Output | None  # None for a loop
    returned: list[Value]


class Machine(ABC):
    def __init__(self, scan: Scan, invocation: Invocation) -> None:
        self.scan = scan
        self.state = State(scan, invocation)
        self.regions: list[Region] = []
        self.classes: dict[str, nodes.Class] = {}
        self.statics: dict[str, Table] = {}  # by type
        self.closures: dict[int, tuple[Script, Variables]] = {}  # by the identity of the block, which this keeps alive
        self.places: dict[str, Variables] = {}  # where each file that has run lies, by its text
        self.folders: list[str] = []  # of Push-Location
        self.statements_run = 0
        self.statements_to_unroll = _UNROLLED_STATEMENTS

    @abstractmethod
    def parse(self, source: str) -> Script:
        """A syntax error is a gap."""

    @abstractmethod
    def evaluate(self, source: str) -> Output:
        """Run text in the present scope, as Invoke-Expression does."""

    @abstractmethod
    def run(self, body: Body, output: Output) -> None: ...

    @abstractmethod
    def value(self, node: Node) -> Value: ...

    @abstractmethod
    def call(
        self,
        script: Script,
        arguments: Sequence[Value] = (),
        piped: Output | None = None,
        *,
        dotted: bool = False,
        variables: Variables | None = None,
    ) -> Output:
        """`dotted` runs it in the caller's scope."""

    @abstractmethod
    def apply(self, block: Value, item: Value) -> Output:
        """Run a block with `$_` set, in the present scope."""

    @abstractmethod
    def member(self, target: Value, name: Value, arguments: Sequence[Value] | None) -> Value:
        """A property, or with arguments the result of a method."""

    @abstractmethod
    def at(self, span: Span) -> None:
        """What is reported next comes from here."""

    def has_code(self, target: Value, name: str) -> bool:
        """Calling this method of it runs code of the script's own."""
        if type(target) is Script:
            return name == "invoke"
        if type(target) is not Table:
            return False
        if type(target.entries.get(name)) is Script:
            return True
        return any(one.name == name for owner in self.lineage(target.type) for one in owner.methods)

    def lineage(self, name: str) -> list[nodes.Class]:
        found: dict[str, nodes.Class] = {}
        while name in self.classes and name not in found:
            found[name] = self.classes[name]
            name = found[name].base
        return list(found.values())

    def invocations(self, *argv: str, stdin: str = UNKNOWN) -> list[Invocation]:
        return [Invocation(argv, env, self.state.cwd, stdin) for env in self.state.environments()]

    def place_of(self, path: str) -> Variables:
        """The variables by which a script finds its own folder."""
        path = self.scan.workspace.resolve(windows.slashed(path), self.state.cwd)
        command = Table("commandinfo", [("Path", path), ("Definition", path), ("Source", path)])
        own = Table("invocationinfo", [("MyCommand", command)])
        return {"psscriptroot": os.path.dirname(path), "pscommandpath": path, "myinvocation": own}

    def matches(self, subject: Value, pattern: Value) -> Value:
        """What `$Matches` holds after a match."""
        if values.is_certain(subject) and values.is_certain(pattern):
            compiled = strings.regex(text(pattern), text(subject), self.scan.budget)
            if compiled:
                return (found := compiled.search(text(subject))) and strings.captures(found)
        return values.derived(subject)

    def put(self, owner: Value, key: Value, value: Value) -> None:
        if type(owner) is Type:
            owner = self.statics.setdefault(owner.name, Table(owner.name))
        if type(owner) is Table and owner is not values.THIS_COMPUTER:
            for name in values.texts(key):
                kept = [owner.entries[name]] if name in owner.entries and not values.is_certain(name) else []
                self.state.write((owner.entries, owner.key(name)), values.join([*kept, value]))
        elif type(owner) is list and type(key) is int and -len(owner) <= key < len(owner):
            owner[key] = values.join([owner[key], value]) if self.scan.workspace.uncertain else value
        elif type(owner) is list:
            owner.append(value)
