"""The console script. `netguard hook` runs before every tool call, so it goes round click."""

import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from netguard.resident import client

        client.main(sys.argv[2:])
    # Imports and policies make many objects and few cycles, so the collector's defaults would cost a fifth of the time.
    gc.set_threshold(100_000)
    from .main import run

    try:
        run()
    finally:
        gc.freeze()  # nor is a last collection worth its time
