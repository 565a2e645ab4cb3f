"""Who asks and when, and whether an entry's conditions hold for that."""

from enum import Enum, auto

from msgspec import Struct

from netguard.model import Access, Destination


class Context(Struct, frozen=True):
    """None stands for what cannot be known."""

    now: float = 0.0  # seconds since 1970
    agent: str | None = None
    session: str | None = None
    program: str | None = None
    client: str | None = None
    folder: str | None = None  # a real path, with a final separator
    is_agent_session: bool = False  # so it outlasts this call or run, and advice may name it
    visited: tuple[str, ...] | None = ()  # the other folders in which the call works, spelled as `folder` is
    main_folder: str | None = None  # if `folder` is in a worktree, the same folder in the main checkout


class Doubt(Enum):
    """Whether an entry matches where something that it names is not known."""

    FAILS = auto()  # as for an allow entry
    MATCHES = auto()  # as for a deny entry
    # For a connection whose requests will each be decided, the request alone gets the benefit of the doubt.
    FAILS_BUT_FOR_REQUEST = auto()
    MATCHES_BUT_FOR_REQUEST = auto()

    def __init__(self, _value: int) -> None:
        self.matches = self.name.startswith("MATCHES")
        self.matches_request = self.matches != self.name.endswith("REQUEST")


class Conditions(Struct, frozen=True):
    """None stands for a condition that the entry does not make."""

    until: float | None = None
    folder: str | None = None  # a real path, with a final separator
    agents: frozenset[str] | None = None  # lower case
    sessions: frozenset[str] | None = None
    programs: frozenset[str] | None = None  # lower case
    clients: frozenset[str] | None = None
    methods: frozenset[str] | None = None
    access: Access | None = None

    def hold_for_caller(self, context: Context, program: str | None, doubt: Doubt) -> bool:
        if self.until is not None and context.now >= self.until:
            return False
        if self.folder is not None and not _works_in(self.folder, context, doubt):
            return False
        program = program or context.program
        return (
            _is_among(context.agent and context.agent.lower(), self.agents, doubt.matches)
            and _is_among(context.session, self.sessions, doubt.matches)
            and _is_among(program and program.lower(), self.programs, doubt.matches)
            and _is_among(context.client, self.clients, doubt.matches)
        )

    def hold_for_request(self, destination: Destination, doubt: Doubt) -> bool:
        if self.access is not None:
            is_same = doubt.matches_request if destination.access is None else destination.access is self.access
            if not is_same:
                return False
        return _is_among(destination.method, self.methods, doubt.matches_request)


def _works_in(project: str, context: Context, doubt: Doubt) -> bool:
    """`cd shop && curl ...` meets the denials for `shop`, and gains none of its allow entries."""
    if context.folder is None:
        return doubt.matches
    if context.folder.startswith(project) or (context.main_folder and context.main_folder.startswith(project)):
        return True
    return doubt.matches and (context.visited is None or any(each.startswith(project) for each in context.visited))


def _is_among(value: str | None, wanted: frozenset[str] | None, if_unknown: bool) -> bool:
    if wanted is None:
        return True
    return if_unknown if value is None else value in wanted
