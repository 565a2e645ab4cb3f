"""The console script. `netguard hook` runs before every tool call, so it goes round click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from netguard.harness import client

        client.main(sys.argv[2:])
    from .main import run

    run()
