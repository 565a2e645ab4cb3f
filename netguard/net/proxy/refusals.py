"""Telling a client why it gets no connection, in words that it will show."""

import json

from msgspec.structs import replace

from netguard.errors import EgressDenied
from netguard.model import Caller, Destination, Fault, Reason
from netguard.net.proxy import http
from netguard.net.proxy.clients import Login
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.passage import Unreachable
from netguard.net.proxy.reading import Malformed


class LoginNeeded(Exception):
    """The client gave no login, or a wrong one."""


ANSWERED = (Malformed, EgressDenied, Unreachable, LoginNeeded)


def authenticated(gate: Gate, caller: Caller, login: Login | None, destination: Destination | None) -> Caller:
    """The caller with its name as a client. Raises LoginNeeded or EgressDenied."""
    gate.current()
    clients = gate.clients
    if not clients.names:
        return caller
    if name := clients.identify(caller.client_address, login):
        return replace(caller, client=name)
    if not clients.take_logins:
        gate.judge(Fault(Reason.CREDENTIALS, "no entry of `proxy.clients` has this address.", destination), caller)
    if login:  # git and Java first try without one, and that is no event
        gate.record(Fault(Reason.CREDENTIALS, "the login is not one of `proxy.clients`.", destination), caller)
    raise LoginNeeded


def http_reply(
    gate: Gate, error: Exception, caller: Caller, dialled: Destination | None = None, media_types: str = ""
) -> bytes:
    """For one of ANSWERED. A malformed request is recorded here."""
    reason = None
    if isinstance(error, EgressDenied):
        ruling = error.decision.rulings[-1]
        status, text = 403, str(error)
        reason = ", ".join(str(part) for part in ("netguard", ruling.reason, ruling.rule) if part)
    elif isinstance(error, Unreachable):
        status, text, reason = 504 if isinstance(error.cause, TimeoutError) else 502, str(error), None
    elif isinstance(error, LoginNeeded):
        status, text = 407, "netguard: this proxy needs the name and password of one of its clients."
    else:
        gate.record(Fault(Reason.INVALID_URL, f"{error}.", dialled), caller)
        status, text = 400, f"netguard: {error}."
    if "json" in media_types or "vnd.github" in media_types:  # gh and Git LFS show `message`, npm shows `error`
        return http.reply(status, json.dumps({"message": text, "error": text}), reason, "application/json")
    return http.reply(status, text, reason)


def ssh_goodbye(text: str) -> bytes:
    """A greeting, then SSH_MSG_DISCONNECT with "host not allowed to connect" (RFC 4253, 6 and 11.1)."""
    words = text.encode()[:900]
    payload = b"\1" + (1).to_bytes(4) + len(words).to_bytes(4) + words + bytes(4)
    padding = 4 + -(len(payload) + 9) % 8
    packet = bytes([padding]) + payload + bytes(padding)
    return b"SSH-2.0-netguard\r\n" + len(packet).to_bytes(4) + packet


def http2_goodbye(text: str) -> bytes:
    """Empty SETTINGS, then GOAWAY with HTTP_1_1_REQUIRED (RFC 9113, 6.5 and 6.8)."""
    payload = bytes(4) + (13).to_bytes(4) + text.encode()
    return b"\0\0\0\4\0\0\0\0\0" + len(payload).to_bytes(3) + b"\7\0\0\0\0\0" + payload
