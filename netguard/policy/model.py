"""The policy as data: every layer's lists and the settings that result. `evaluator` answers questions with it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from netguard.model import NAMED_SETS, Mode, Rule
from netguard.policy.index import PatternIndex
from netguard.policy.patterns import Pattern

if TYPE_CHECKING:
    from pathlib import Path

    from netguard.policy.schema import Config

Indexes = tuple[PatternIndex, ...]
NamedSets = Mapping[str, Sequence[str]]  # `registry:NAME` to its hosts, and `service:NAME` to its patterns


class Lists(Struct, frozen=True):
    """Each field has one index for each file that fills it, the highest layer first."""

    allow: Indexes = ()
    ask: Indexes = ()
    deny: Indexes = ()
    firm_deny: Indexes = ()  # deny entries that hold in audit mode too
    granted: Indexes = ()  # allow entries that outrank `ask`
    curbs: Indexes = ()  # ask entries below a lock, or not trusted: they ask about what is allowed, and open nothing
    untrusted: Indexes = ()  # a project's allow and ask entries that would open a host after `netguard trust`

    def __add__(self, lower: "Lists") -> "Lists":
        return Lists(*[getattr(self, name) + getattr(lower, name) for name in self.__struct_fields__])

    def tightening(self) -> "Lists":
        """What is left of them below a lock."""
        return Lists(deny=self.deny, firm_deny=self.firm_deny, curbs=self.curbs + self.ask)

    @property
    def in_force(self) -> Indexes:
        return self.firm_deny + self.deny + self.granted + self.ask + self.curbs + self.allow


class Policy(Struct, frozen=True):
    config: "Config"
    mode: Mode
    lists: Lists
    opened: PatternIndex  # allowPrivateAddresses
    registries: NamedSets
    origins: Mapping[str, Rule]  # where each setting that a file makes is written, by its dotted key
    file: "Path | None" = None  # the user's policy, whether or not it exists; None for one that is no file
    name: str = "default"
    uid: str = ""
    is_managed: bool = False  # a managed file is part of it
    lock: Rule | None = None  # where `locked: true` is written
    trusts_endpoints: bool = True  # False where a locked-out layer names a search or fetch provider
    option: str = ""  # what a command needs in order to change this very policy, as in ` --policy FILE`
    is_in_code: bool = False  # a program gave it, so no command can change it
    broken: str | None = None  # why it did not load; it then refuses everything
    warnings: tuple[str, ...] = ()  # for the person, with each decision
    notes: tuple[str, ...] = ()  # for `policy check`: the lines that list files skip, and settings without effect

    def with_lower(self, lists: Lists) -> "Policy":
        """With the lists of a lower layer."""
        return replace(self, lists=self.lists + (lists.tightening() if self.lock else lists))

    def patterns_decided_by_request(self) -> list[Pattern]:
        """The hosts of every entry with a path, `methods` or `access`. A list file's are given as `*`."""
        patterns = [pattern for index in self.lists.in_force for pattern in index.decided_by_request]
        return [pattern for pattern in patterns if not pattern.host.startswith(NAMED_SETS)]

    def warning(self, *warnings: str) -> "Policy":
        return replace(self, warnings=self.warnings + warnings) if warnings else self

    def failed(self, why: str) -> "Policy":
        """Some part is not known, and it may have said `enforce` and denied anything."""
        return replace(self, mode=Mode.ENFORCE, broken=self.broken or why)
