"""The JavaScript and TypeScript front end."""

from netguard.scan import cpython
from netguard.scan.abstract.objects import Unit
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.javascript import parsing
from netguard.scan.languages.javascript.interpreter import JavaScript


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    unit = Unit(JavaScript.script_path(scan, invocation), parsing.Spans(source).of, scan.file)
    return cpython.collect_after(lambda: JavaScript(scan, invocation, unit, len(source)).run_main(source))
