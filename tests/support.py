"""Helpers that tests of every layer share."""

import json
import subprocess
import sys
from pathlib import Path

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from netguard.scan.tools import name_arguments

NETGUARD = str(Path(sys.executable).with_name("netguard"))
SCANNER = Scanner()


def netguard(*arguments, stdin="", **options):
    """Runs the installed command as a user would."""
    command = [NETGUARD, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60, **options)


def records(home):
    spool = home / "decisions.ocsf.jsonl"
    return [json.loads(line) for line in spool.read_text().splitlines()] if spool.exists() else []


def scan(source, cwd, lang="bash", files=None, env=None):
    for name, text in (files or {}).items():
        (cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (cwd / name).write_text(text)
    arguments = name_arguments(lang, {"": source}, SCANNER.settings)
    return SCANNER.scan(ToolCall(Caller(lang), arguments, str(cwd), {"HOME": str(cwd / "home"), **(env or {})}))


def found(findings):
    """Targets as a set, with `gap` if there is one."""
    return {subject.target for subject in findings.destinations + findings.faults} | {"gap" for _ in findings.gaps}
