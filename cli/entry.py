"""The console script. What scripts and agents run often goes round click, whose import takes longer than their work."""

import gc
import os
import sys

SERVED = ("check", "scan", "why")


def main() -> None:
    command, arguments = sys.argv[1:2], sys.argv[1:]
    if sys.platform == "win32":  # a pipe or a file would get the machine's code page, which lacks most characters
        for stream in filter(None, (sys.stdin, sys.stdout, sys.stderr)):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if not {"-h", "--help", "--batch"} & set(arguments):
        if command == ["hook"]:
            from netguard.resident import client

            client.main(arguments[1:])
        elif command and command[0] in SERVED and not os.environ.get("NETGUARD_SUPERVISOR"):
            from netguard.resident import commands

            commands.try_resident(arguments)
    # Imports and policies make many objects and few cycles, so the collector's defaults would cost a fifth of the time.
    gc.set_threshold(100_000)
    if command == ["run"]:
        _try_run_without_options(arguments[1:])
    from .main import run

    try:
        run()
    finally:
        gc.freeze()  # nor is a last collection worth its time


def _try_run_without_options(words: list[str]) -> None:
    command = words[1:] if words[:1] == ["--"] else words
    if not command or not command[0] or command[0].startswith("-"):
        return
    try:
        from . import confined

        confined.start(confined.request_for(command))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from .main import report_failure

        sys.exit(report_failure(error))
