"""netguard: a network egress policy engine for AI agents."""

__version__ = "0.1.0"

# The hook's client imports this package on every tool call, so nothing loads until it is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from netguard.errors import AuditUnavailable as AuditUnavailable
    from netguard.errors import EgressDenied as EgressDenied
    from netguard.errors import InvalidPolicy as InvalidPolicy
    from netguard.errors import NetguardError as NetguardError
    from netguard.guard import Guard as Guard
    from netguard.model import Decision as Decision

_EXPORTS = {
    "AuditUnavailable": "errors",
    "Decision": "model",
    "EgressDenied": "errors",
    "Guard": "guard",
    "InvalidPolicy": "errors",
    "NetguardError": "errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'netguard' has no attribute {name!r}")
    return getattr(__import__(f"netguard.{_EXPORTS[name]}", fromlist=[name]), name)
