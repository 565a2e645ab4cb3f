"""What a command needs so that its requests can be read: trust in the run's authority, and placeholders for secrets.

Nothing here touches the machine's own trust store: the command sees copies, with the one authority added.
"""

import ipaddress
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from netguard import hosts
from netguard.guard import Guard
from netguard.net.proxy.gate import Gate
from netguard.policy.patterns import Pattern

if TYPE_CHECKING:
    from netguard.net.proxy.authority import Scope
    from netguard.net.proxy.roots import Roots

Environment = dict[str, str | None]
Files = dict[str, bytes]

# Set even where the user has not, for clients that bring their own list of authorities.
_ALWAYS_SET = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
    *("AWS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"),
)
_SHORTEST_COPY = 8  # a shorter secret could be part of another variable by chance


def is_needed(guard: Guard, cwd: str | None = None) -> bool:
    return bool(_patterns(guard, cwd or os.getcwd()))


def provide(gate: Gate, folder: str, *, can_overlay: bool = True) -> tuple[Environment, Files]:
    """Give the gate its authority. The files are for `folder`, or with `can_overlay` stand in for the system's."""
    patterns = _patterns(gate.current(), gate.cwd)
    if not patterns:
        return {}, {}
    from netguard.confine import java_trust
    from netguard.net.proxy.authority import Authority
    from netguard.net.proxy.decryptor import Decryptor
    from netguard.net.proxy.roots import SYSTEM_BUNDLES, Roots, read_certificates

    authority, roots = Authority.make(_scope(patterns)), Roots(os.environ)
    gate.decryptor = Decryptor(authority, roots, gate.loop)
    environment, files = _bundles(roots, authority.pem, folder)
    stores = java_trust.stores(os.environ)
    if can_overlay:
        for path in {os.path.realpath(path) for path in SYSTEM_BUNDLES if os.path.isfile(path)}:
            files[path] = b"\n".join([*read_certificates(path), authority.pem])
        files |= {path: java_trust.with_authority(path, authority.certificate) for path in stores}
    elif stores:
        files[path := os.path.join(folder, "cacerts")] = java_trust.with_authority(stores[0], authority.certificate)
        options = os.environ.get("JAVA_TOOL_OPTIONS", "")
        environment["JAVA_TOOL_OPTIONS"] = f'{options} "-Djavax.net.ssl.trustStore={path}"'.strip()
    for problem in gate.credentials.missing():
        gate.warn(problem)
    return environment | _placeholders(gate, os.environ), files


def _patterns(guard: Guard, cwd: str | None) -> list[Pattern]:
    for_credentials = [pattern for credential in guard.config.credentials for pattern in credential.patterns]
    return [*guard.policy_in(cwd).patterns_decided_by_request(), *for_credentials]


def _scope(patterns: Iterable[Pattern]) -> "Scope | None":
    """None if a pattern covers any host."""
    scope: dict[str | hosts.Network, None] = {}
    for pattern in patterns:
        if pattern.block:
            scope[pattern.block] = None
        elif pattern.host in ("*", ""):
            return None
        elif pattern.host in ("localhost", "127.0.0.1", "::1"):  # an entry for one is for all three
            scope |= dict.fromkeys(("localhost", ipaddress.ip_network("127.0.0.1"), ipaddress.ip_network("::1")))
        else:
            scope[pattern.host if hosts.as_address(pattern.host) is None else ipaddress.ip_network(pattern.host)] = None
    return list(scope)


def _bundles(roots: "Roots", authority: bytes, folder: str) -> tuple[Environment, Files]:
    """Each client goes on trusting what it trusted."""
    from netguard.net.proxy.roots import EXTRA_VARIABLES

    usual = list(dict.fromkeys([*roots.system, *roots.by_variable.get("SSL_CERT_FILE", ())]))
    trusted = {name: usual if name in _ALWAYS_SET else [] for name in (*_ALWAYS_SET, *EXTRA_VARIABLES)}
    trusted |= roots.by_variable
    paths: dict[bytes, str] = {}
    environment: Environment = {}
    for name, certificates in trusted.items():
        content = b"\n".join([*certificates, authority])
        environment[name] = paths.setdefault(content, os.path.join(folder, f"authorities-{len(paths) + 1}.pem"))
    return environment, {path: content for content, path in paths.items()}


def _placeholders(gate: Gate, env: Mapping[str, str]) -> Environment:
    """For each secret's variable, and for every other that holds a copy of it."""
    changes: dict[str, str] = {}
    secrets = [secret for secret in gate.credentials.secrets if env.get(secret.variable, "").strip()]
    for secret in secrets:
        value = env[secret.variable].strip()
        for name, text in {**env, **changes}.items():
            if text.strip() == value or (len(value) >= _SHORTEST_COPY and value in text):
                changes[name] = text.replace(value, secret.placeholder)
    return {**changes, **{secret.variable: secret.placeholder for secret in secrets}}
