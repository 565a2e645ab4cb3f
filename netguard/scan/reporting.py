"""Collecting a scan's findings, and marking each with where it came from."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from netguard.model import REGISTRY_PREFIX, Access, Channel, Destination, Gap, GapKind, Origin, Span, Subject
from netguard.scan import endpoints
from netguard.scan.budget import MAX_DESTINATIONS, BudgetSpent
from netguard.scan.endpoints import UrlReader
from netguard.scan.origins import Origins
from netguard.scan.values import DOWNLOADED, derived, is_known

# In the project's own code these say that it was not read to its end, which is true of any installed program too.
_ROUTINE_GAPS = frozenset({GapKind.COMPUTED_COMMAND, GapKind.PARSE_ERROR, GapKind.UNKNOWN_LANGUAGE, GapKind.BUDGET})


class Context(Struct, frozen=True):
    """What holds for everything that is reported for the time being."""

    file: str | None = None
    access: Access | None = None
    method: str | None = None
    confined: bool = False
    in_project_code: bool = False
    is_skimmed: bool = False  # it has a small allowance, so a spent one is no gap
    is_old: bool = False  # a committed function of an edited file, whose computed commands are the project's own
    is_guessed: bool = False  # nothing was seen to run it, so its unknown arguments are no gap
    neighbours: frozenset[str] = frozenset()  # the names of containers on this machine, seen from one of them

    def excuses(self, gap: Gap) -> bool:
        if self.is_guessed:
            return gap.kind is not GapKind.DOWNLOADED_CODE
        if self.in_project_code:
            return gap.kind in _ROUTINE_GAPS or gap.detail == endpoints.COMPUTED_PORT.detail
        if self.is_old and gap.kind is GapKind.COMPUTED_COMMAND:
            return True
        return self.is_skimmed and gap.kind is GapKind.BUDGET


class Reporter:
    def __init__(self, origins: Origins, means_this_machine: Callable[[str], bool]) -> None:
        self.origins = origins
        self._means_this_machine = means_this_machine
        self.trail: list[Subject] = []  # every finding that was reported, in order, repeats included
        self._found: dict[object, Subject] = {}
        self._unread: list[Gap] = []
        self._span: Span | None = None
        self._context = Context()

    @property
    def in_project_code(self) -> bool:
        """What is being read is a committed file or an installed package, or was started by one."""
        return self._context.in_project_code

    def directed(self, access: Access | None, method: str | None = None) -> "_Within":
        """The destinations in this `with` block are reached so, but not those of the programs that it starts."""
        return _Within(self, replace(self._context, access=access, method=method))

    def confined(self) -> "_Within":
        """This `with` block lies inside `netguard run`."""
        return _Within(self, replace(self._context, confined=True))

    def guessing(self, *, is_guessed: bool = True) -> "_Within":
        """The code in this `with` block may be run by code that was not read."""
        return _Within(self, replace(self._context, is_guessed=is_guessed))

    def beside(self, containers: frozenset[str]) -> "_Within":
        """In this `with` block, these names stand for containers on this machine."""
        return _Within(self, replace(self._context, neighbours=containers))

    def watch(self) -> "Watch":
        return Watch(self)

    def url(
        self,
        text: str,
        *,
        scheme: str | None = None,
        port: int | None = None,
        reader: UrlReader = UrlReader.EITHER,
        channel: Channel = Channel.COMMAND,
        via: str | None = None,
    ) -> None:
        """`scheme` is assumed where none is written; without it such text is a local path. `via` names a file."""
        self.report(endpoints.read_url(text, scheme, port, reader, channel), via)

    def host(
        self,
        text: str,
        port: str | int | None = None,
        *,
        scheme: str | None = None,
        path: str | None = None,
        via: str | None = None,
    ) -> None:
        """`text` may carry its own user and port, and may be a list with commas."""
        self.report(endpoints.read_host(text, endpoints.read_port(port), scheme, path), via)

    def registry(self, name: str) -> None:
        self.report([Destination(REGISTRY_PREFIX + name)])

    def gap(self, kind: GapKind, detail: str = "") -> None:
        """`detail` reaches the reply, so it is never text from the call."""
        self.report([Gap(kind, detail)])

    def report(self, subjects: Iterable[Subject], via: str | None = None) -> None:
        context = self._context
        file = via or context.file
        origin = self.origins.origin(file if file is None or is_known(file) else None)
        for subject in subjects:
            if isinstance(subject, Destination):
                self._add_destination(subject, origin)
            elif isinstance(subject, Gap):
                self._add_gap(replace(subject, span=self._span, origin=origin, confined=context.confined))
            else:
                self._add(subject, replace(subject, span=self._span, origin=origin))

    def _add_destination(self, destination: Destination, origin: Origin) -> None:
        context = self._context
        if destination.host in context.neighbours:
            return
        if context.in_project_code and self._means_this_machine(destination.host):
            destination = replace(destination, host="localhost")
        if (context.access or context.method) and not destination.access:
            destination = replace(destination, access=context.access, method=destination.method or context.method)
        destination = self.origins.directed(destination)
        key = (replace(destination, span=None), _command(origin))
        if key not in self._found and len(self._found) >= MAX_DESTINATIONS:
            raise BudgetSpent(f"more than {MAX_DESTINATIONS:,} destinations")
        self._add(key, replace(destination, span=destination.span or self._span, origin=origin))

    def _add_gap(self, gap: Gap) -> None:
        if self._context.excuses(gap):
            self._unread.append(gap)
        else:
            self._add((gap.kind, gap.span, gap.confined, _command(gap.origin)), gap)

    def _add(self, key: object, subject: Subject) -> None:
        self.trail.append(self._found.setdefault(key, subject))


def _command(origin: Origin) -> tuple[str | None, str | None]:
    """Findings of different commands stay apart."""
    return origin.outline, origin.typed


class _Within:
    __slots__ = ("_context", "_reporter")

    def __init__(self, reporter: Reporter, context: Context) -> None:
        self._reporter = reporter
        self._context = context

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *_: Any) -> None:
        self._swap()

    def _swap(self) -> None:
        self._context, self._reporter._context = self._reporter._context, self._context


class Watch:
    """Tells whether anything is reported inside a `with` block, however deep in it."""

    __slots__ = ("_end", "_reporter", "_start")

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._start = len(reporter.trail)
        self._end: int | None = None

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: Any) -> None:
        self._end = len(self._reporter.trail)

    @property
    def reached(self) -> bool:
        return (len(self._reporter.trail) if self._end is None else self._end) > self._start

    @property
    def hosts(self) -> set[str]:
        return {found.host for found in self._reporter.trail[self._start : self._end] if isinstance(found, Destination)}

    def output(self, *inputs: str) -> str:
        """What a program prints, having done this with these inputs."""
        return DOWNLOADED if self.reached else derived(*inputs)
