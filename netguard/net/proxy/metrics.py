"""What the proxy counts, in Prometheus's text format. No label holds a host: a client could make up any number."""

from collections import Counter
from collections.abc import Iterator, Mapping

from netguard import __version__
from netguard.model import Caller, Decision

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_UNHEALTHY_SECONDS = 30.0

Labels = tuple[str | None, ...]


class Metrics:
    def __init__(self) -> None:
        self.decisions: Counter[Labels] = Counter({("allowed", None, None): 0, ("blocked", None, None): 0})
        self.carried: Counter[Labels] = Counter({("out", None): 0, ("in", None): 0})
        self.failures: Counter[Labels] = Counter({(None,): 0})
        self.decrypted = 0
        self._log_fails_until = 0.0

    def is_log_failing(self, now: float) -> bool:
        """For a while only: a proxy that is taken out of service gets no request with which to recover."""
        return now < self._log_fails_until

    def count_decision(self, decision: Decision, caller: Caller, now: float) -> None:
        ruling = decision.rulings[-1]
        # The guard adds a ruling of its own when it cannot record the first.
        self._log_fails_until = now + _UNHEALTHY_SECONDS if len(decision.rulings) > 1 else 0.0
        self.decisions[ruling.outcome, ruling.reason, caller.client] += 1

    def count_ending(self, caller: Caller, sent: int, received: int, has_failed: bool) -> None:
        self.carried["out", caller.client] += sent
        self.carried["in", caller.client] += received
        if has_failed:
            self.failures[(caller.client,)] += 1

    def render(self, *, connections: int, mode: str, is_healthy: bool, reloads: int) -> str:
        families = [
            _family("info", "The version, and the policy's mode.", {(__version__, mode): 1}, "version", "mode"),
            _family("healthy", "1 while /healthz answers 200.", {(): int(is_healthy)}),
            _family("open_connections", "Clients being served.", {(): connections}),
            _family("policy_reloads_total", "Times that another policy came into force.", {(): reloads}),
            _family("decisions_total", "Tunnels and requests decided.", self.decisions, "outcome", "reason", "client"),
            _family("bytes_total", "Bytes of ended tunnels and requests.", self.carried, "direction", "client"),
            _family("failures_total", "Admitted destinations that could not be reached.", self.failures, "client"),
            _family("decrypted_connections_total", "TLS connections that the proxy read.", {(): self.decrypted}),
        ]
        return "".join(f"{line}\n" for family in families for line in family)


def _family(name: str, meaning: str, samples: Mapping[Labels, int], *labels: str) -> Iterator[str]:
    name = f"netguard_proxy_{name}"
    yield f"# HELP {name} {meaning}"
    yield f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"
    for values, number in samples.items():
        # The policy's schema keeps quotes and backslashes out of a client's name.
        written = ",".join(f'{label}="{value}"' for label, value in zip(labels, values, strict=True) if value)
        yield f"{name}{{{written}}} {number}" if written else f"{name} {number}"
