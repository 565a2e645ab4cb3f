"""What the hook's client and a resident say to each other: lists of byte strings, each behind its length.

The client imports this on every call, so it uses plain classes: `typing` would double the hook's time.
"""

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Mapping

MAX_PAYLOAD = 16_000_000
DO_IT_YOURSELF = -1  # in place of a status: the caller's own process must do this
_MAX_MESSAGE = 2 * MAX_PAYLOAD
_LONGEST_HEAD = 200
_VERSION = b"netguard 2"


class Request:
    """One invocation of the hook, or of a command. `cwd` and `env` are those of the caller's process."""

    def __init__(self, payload: bytes, cwd: str, env: "Mapping[str, str]", harness: str = "", policy: str = "") -> None:
        self.payload = payload
        self.cwd = cwd
        self.env = env
        self.harness = harness
        self.policy = policy  # that the hook's command names
        self.operation = "hook"  # or after, overdue, fetch, search, command, check or preview
        self.words: list[str] = []  # the options or arguments that the caller was started with
        self.id = new_id()
        self.retry = False  # an earlier attempt may have recorded it
        self.made = time.monotonic()

    def option(self, name: str) -> str:
        return dict(zip(self.words[::2], self.words[1::2], strict=False)).get(name, "")

    def fields(self) -> list[bytes]:
        env = "\0".join([f"{name}={value}" for name, value in self.env.items()])
        texts = (self.operation, self.id, "retry" if self.retry else "", self.cwd, self.harness, self.policy, env)
        return [*map(os.fsencode, (*texts, "".join([f"{word}\0" for word in self.words]))), self.payload]

    @classmethod
    def parse(cls, fields: list[bytes]) -> "Request":
        operation, name, retry, cwd, harness, policy, env, words = map(os.fsdecode, fields[:-1])
        variables = dict([pair.partition("=")[::2] for pair in env.split("\0") if pair])
        request = cls(fields[-1], cwd, variables, harness, policy)
        request.operation, request.id, request.retry = operation, bytes.fromhex(name)[:8].hex(), bool(retry)
        request.words = words.split("\0")[:-1]
        return request


def new_id() -> str:
    return os.urandom(8).hex()


def new_request(payload: bytes, options: dict[str, str]) -> Request:
    """Paths are made absolute here, as whoever answers stands in another folder."""
    try:
        cwd = os.getcwd()
    except OSError:  # the agent removed it; the payload names its own
        cwd = os.sep
    env = dict(os.environ)
    if home := options.get("--home") or env.get("NETGUARD_HOME"):
        env["NETGUARD_HOME"] = os.path.normpath(os.path.join(cwd, os.path.expanduser(home)))
    if env.get("NETGUARD_POLICY", "").strip():
        env["NETGUARD_POLICY"] = os.path.join(cwd, os.path.expanduser(env["NETGUARD_POLICY"]))
    if policy := options.get("--policy", ""):
        policy = os.path.join(cwd, os.path.expanduser(policy))
    request = Request(payload, cwd, env, options.get("--harness", "").lower(), policy)
    request.words = [word for pair in options.items() for word in pair]
    if options.get("--event") == "after":
        request.operation = "after"
    return request


class Reply:
    """What the hook prints, and its exit status."""

    def __init__(self, out: bytes, err: bytes = b"", status: int = 0) -> None:
        self.out = out
        self.err = err
        self.status = status

    def fields(self) -> list[bytes]:
        return [self.out, self.err, b"%d" % self.status]

    @classmethod
    def parse(cls, fields: list[bytes]) -> "Reply":
        out, err, status = fields
        return cls(out, err, int(status))

    @classmethod
    def refusal(cls, problem: str) -> "Reply":
        """For when no reply in the harness's own words can be formed: every harness stops at this one."""
        return cls(b"", f"netguard refused the call: {problem}\n".encode(errors="replace"), 2)


def send(connection: "socket", fields: list[bytes]) -> None:
    head = b",".join([_VERSION, *[b"%d" % len(field) for field in fields]])
    connection.sendall(b"".join([head, b"\n", *fields]))


def receive(connection: "socket") -> list[bytes]:
    """Raises OSError if the peer leaves or falls silent, and ValueError if it speaks another protocol."""
    data = bytearray(_more(connection))
    while data.find(b"\n", 0, _LONGEST_HEAD) < 0 and len(data) < _LONGEST_HEAD:
        data += _more(connection)
    start = data.find(b"\n", 0, _LONGEST_HEAD) + 1  # the head is a line such as `netguard 2,5,0,1`
    version, *numbers = data[:start].split(b",")
    sizes = [abs(int(number)) for number in numbers]
    if version != _VERSION or sum(sizes) > _MAX_MESSAGE:
        raise ValueError("not a message of this version of netguard")
    while len(data) < start + sum(sizes):
        data += _more(connection)
    fields = []
    for size in sizes:
        fields.append(bytes(data[start : start + size]))
        start += size
    return fields


def _more(connection: "socket") -> bytes:
    if chunk := connection.recv(65536):
        return chunk
    raise ConnectionResetError("the connection closed")
