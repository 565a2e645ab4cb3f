"""The process behind the dsh plugin: requests as lines on stdin, replies as lines on stdout. See netguard.mjs."""

import gc
import json
import os
import sys
import threading
import time
from typing import BinaryIO

import netguard
from netguard import paths
from netguard.resident import client, deadlines, transport, wire
from netguard.resident.service import Service
from netguard.resident.wire import MAX_PAYLOAD, Reply, Request

_LINE_LIMIT = MAX_PAYLOAD + 100  # room for the words before the payload


class Relay:
    def __init__(self, arguments: list[str], out: BinaryIO) -> None:
        self._model = wire.new_request(b"", client.read_options(arguments))
        self._supervisor = os.environ.get("NETGUARD_SUPERVISOR")
        self._service = Service()
        self._out = out
        self._writing = threading.Lock()
        self._is_checking = False
        threading.Thread(target=self._say_while_busy, daemon=True).start()

    def take(self, line: bytes) -> None:
        name, operation, attempt, payload = line.split(b" ", 3)
        request = Request(payload, self._model.cwd, self._model.env, "dsh", self._model.policy)
        request.words = self._model.words
        request.id, request.operation, request.retry = name.decode(), operation.decode(), attempt != b"first"
        if request.operation == "hook":
            self._is_checking = True
            self._answer(request, attempt == b"failed")
            self._is_checking = False
        else:
            threading.Thread(target=self._answer, args=(request,), daemon=True).start()

    def write(self, name: str, body: bytes) -> None:
        with self._writing:
            self._out.write(b"%s %s\n" % (name.encode(), body.rstrip()))
            self._out.flush()

    def _say_while_busy(self) -> None:
        """The plugin ends a process that falls silent, and a large policy or a loaded machine takes time."""
        while True:
            time.sleep(1)
            if self._is_checking:
                self.write("busy", b"{}")

    def _answer(self, request: Request, failed: bool = False) -> None:
        if self._supervisor:
            reply = transport.ask_supervisor(self._supervisor, request, deadlines.WEB_PATIENCE)
        elif failed:
            reply = self._service.give_up(request, "netguard crashed or its deadline passed")
        else:
            reply = self._service.answer(request)
        self.write(request.id, _body(reply))


def main(arguments: list[str]) -> None:
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may spoil a reply
    out.write(b"\n")
    version = paths.signature(netguard.__file__)
    relay = Relay(arguments, out)
    gc.freeze()
    relay.write("ready", b"{}")
    while line := sys.stdin.buffer.readline(_LINE_LIMIT):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(_LINE_LIMIT)
        if b" hook " in line[:24] and paths.signature(netguard.__file__) != version:
            return  # upgraded: the plugin starts the new version and asks again
        relay.take(line)


def _body(reply: Reply) -> bytes:
    if reply.status:
        return json.dumps({"error": {"message": reply.err.decode().strip()}}).encode()
    if reply.err:
        os.write(2, reply.err)
    return reply.out
