import contextlib
import threading

from netguard.net.proxy.lookups import Lookups
from netguard.net.proxy.loop import NEVER, Loop


def test_names_that_dns_never_answers_hold_up_no_other():
    answered, results = threading.Event(), {}

    def resolve(name):
        if name != "healthy.example":
            answered.wait()
        return ("192.0.2.1",)

    async def ask(name):
        results[name] = await lookups.look_up(name, NEVER)

    with contextlib.closing(Loop()) as loop:
        lookups = Lookups(loop, resolve, print)
        for name in [*(f"{number}.example" for number in range(300)), "healthy.example"]:
            loop.spawn(ask(name))
        loop.turn(20)
        answered.set()
        assert results == {"healthy.example": ("192.0.2.1",)} and lookups.known("healthy.example")
