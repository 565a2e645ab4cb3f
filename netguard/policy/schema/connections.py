"""Settings of the proxy and of confined processes."""

from netguard.policy.schema.base import Section


class Proxy(Section):
    """Timeouts and limits of `netguard proxy` and `netguard run`."""
