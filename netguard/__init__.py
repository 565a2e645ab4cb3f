"""netguard: a network egress policy engine for AI agents."""

__version__ = "0.2.0"

# The hook's client imports this package on every tool call, so nothing loads until it is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from netguard.errors import AuditUnavailable as AuditUnavailable
    from netguard.errors import EgressDenied as EgressDenied
    from netguard.errors import InvalidPolicy as InvalidPolicy
    from netguard.errors import NetguardError as NetguardError
    from netguard.guard import Guard as Guard
    from netguard.model import Decision as Decision
    from netguard.web.results import FetchResult as FetchResult
    from netguard.web.results import SearchResult as SearchResult
    from netguard.web.results import WebError as WebError
    from netguard.web.results import WebRefused as WebRefused
    from netguard.web.transport import AsyncGuardedTransport as AsyncGuardedTransport
    from netguard.web.transport import GuardedTransport as GuardedTransport
    from netguard.web.web import Web as Web

_EXPORTS = {
    **dict.fromkeys(("AuditUnavailable", "EgressDenied", "InvalidPolicy", "NetguardError"), "errors"),
    **dict.fromkeys(("FetchResult", "SearchResult", "WebError", "WebRefused"), "web.results"),
    **dict.fromkeys(("AsyncGuardedTransport", "GuardedTransport"), "web.transport"),
    "Decision": "model",
    "Guard": "guard",
    "Web": "web.web",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'netguard' has no attribute {name!r}")
    return getattr(__import__(f"netguard.{_EXPORTS[name]}", fromlist=[name]), name)
