"""Faults, by who must act. A denial is a value (`Decision`), raised only where a caller asks for that."""


class NetguardError(Exception):
    """Its message says where, what and the fix, and is fit to show without a traceback."""


class InvalidPolicy(NetguardError):
    """The policy, or a rule file that it names, must be corrected."""


class InvalidPayload(NetguardError):
    """The caller sent something that is not a tool call."""


class AuditUnavailable(NetguardError):
    """The record, or the key that it needs, cannot be written or read."""


class DeadlinePassed(NetguardError):
    """netguard ran out of its own time for one call."""


class EgressDenied(NetguardError):
    """The policy refused the call; `decision` says why."""

    def __init__(self, decision: "Decision") -> None:
        super().__init__(decision.message)
        self.decision = decision

    def __reduce__(self) -> tuple[type["EgressDenied"], tuple["Decision"]]:
        return type(self), (self.decision,)  # so that it can cross from a worker process


def why_unavailable(error: OSError) -> str:
    """The system's words about a file, and the likely reason when a confined command meets one of netguard's."""
    import errno
    import os

    if error.errno in (errno.EACCES, errno.EROFS) and os.environ.get("NETGUARD_SUPERVISOR"):
        return f"{error.strerror} (`netguard run` keeps the policy and the log from its command; do this outside it)"
    return str(error.strerror)


def cause(error: BaseException) -> str:
    """Fit for a reply or a record. Any other exception's text may quote the call, secrets included."""
    return str(error) if isinstance(error, NetguardError) else f"internal error ({type(error).__name__})"


def suggest(wrong: str, known: "Collection[str]") -> str:
    """What to say about a misspelt name."""
    import difflib

    by_lower_case = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(wrong.lower(), by_lower_case, 1):
        return f"did you mean `{by_lower_case[close[0]]}`?"
    return f"choose from {', '.join(sorted(known))}"


TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from netguard.model import Decision
