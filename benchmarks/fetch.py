"""What the guard adds to a fetch: netguard against unguarded httpx, on a loopback server.

Run: python benchmarks/fetch.py. Each figure is the median over rounds that alternate between
the two. Enforce mode, a record for every request, connections kept alive on both sides.
"""

import asyncio
import contextlib
import multiprocessing
import os
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from netguard import Guard
from netguard.web.transport import AsyncGuardedTransport, GuardedTransport
from netguard.web.web import Web

ROUNDS = 21
PAGES = {"2 kB": (2_000, 160), "5 MB": (5_000_000, 16)}  # bytes, and requests a round

Batch = Callable[[str, int, int], list[int]]  # URL, requests and how many at once, to the length of each page


def serve(listener: socket.socket) -> None:
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
    replies = {b"/%d" % size: head % size + b"<p>abc</p>" * (size // 10) for size, _ in PAGES.values()}

    def answer(connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            while request := connection.recv(65_536):
                connection.sendall(replies[request.split()[1]])

    while True:
        threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()


def threaded(get: Callable[[str], str]) -> Batch:
    def batch(url: str, count: int, at_once: int) -> list[int]:
        if at_once == 1:
            return [len(get(url)) for _ in range(count)]
        with ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(lambda _: len(get(url)), range(count)))

    return batch


def in_tasks(client: httpx.AsyncClient, runner: asyncio.Runner) -> Batch:
    async def worker(url: str, count: int) -> list[int]:
        return [len((await client.get(url)).text) for _ in range(count)]

    async def batch(url: str, count: int, at_once: int) -> list[int]:
        parts = await asyncio.gather(*(worker(url, count // at_once) for _ in range(at_once)))
        return [length for part in parts for length in part]

    return lambda *arguments: runner.run(batch(*arguments))


def pairs(guard: Guard, runner: asyncio.Runner) -> Iterator[tuple[str, Batch, Batch]]:
    plain, guarded, web = httpx.Client(), httpx.Client(transport=GuardedTransport(guard)), Web(guard)
    unguarded = threaded(lambda url: plain.get(url).text)
    yield "Web.fetch", threaded(lambda url: web.fetch(url).content), unguarded
    yield "GuardedTransport", threaded(lambda url: guarded.get(url).text), unguarded
    guarded_async = httpx.AsyncClient(transport=AsyncGuardedTransport(guard))
    yield "AsyncGuardedTransport", in_tasks(guarded_async, runner), in_tasks(httpx.AsyncClient(), runner)


def seconds(batch: Batch, url: str, size: int, count: int, at_once: int) -> tuple[float, float]:
    """By the wall clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    lengths = batch(f"{url}/{size}", count, at_once)
    spent = time.perf_counter() - wall, time.process_time() - cpu
    if lengths != [size] * count:
        raise SystemExit("a page came back incomplete")
    return spent


def figures(ours: Batch, theirs: Batch, url: str, size: int, count: int, at_once: int) -> str:
    job = (url, size, count, at_once)
    rounds = [(seconds(ours, *job), seconds(theirs, *job)) for _ in range(ROUNDS + 1)][1:]
    one, other = (statistics.median(wall for wall, _ in side) * 1000 / count for side in zip(*rounds, strict=True))
    wall, cpu = (statistics.median(a[clock] / b[clock] for a, b in rounds) for clock in (0, 1))
    return f"{one:11.2f} {other:9.2f} {wall:10.2f} {cpu:9.2f}"


def compare(guard: Guard, url: str) -> None:
    print(f"{'':22} page  at once  guarded ms  httpx ms wall ratio CPU ratio")
    sent = 0
    with asyncio.Runner() as runner:
        for name, ours, theirs in pairs(guard, runner):
            for label, (size, count) in PAGES.items():
                for at_once in (1, 16):
                    print(f"{name:22} {label:5} {at_once:7} {figures(ours, theirs, url, size, count, at_once)}")
                    sent += count * (ROUNDS + 1)
    lines = sum(file.read_bytes().count(b"\n") for file in guard.log.path.parent.glob("*.jsonl*"))
    print(f"{sent:,} guarded requests, {lines:,} records")


def main() -> None:
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("NETGUARD_")]:
        del os.environ[name]
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as home:
        server = multiprocessing.Process(target=serve, args=(listener,), daemon=True)
        server.start()
        os.environ["HOME"] = os.environ["NETGUARD_HOME"] = home
        target = f"localhost:{listener.getsockname()[1]}"
        policy = f"mode: enforce\nallow: ['{target}']\nfetch: {{maxBodyChars: 10000000}}\n"
        Path(home, "policy.yaml").write_text(policy)
        try:
            compare(Guard.load(), f"http://{target}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
