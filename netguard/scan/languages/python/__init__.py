"""The Python front end."""

from netguard.scan import cpython
from netguard.scan.abstract.objects import Unit
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.python import parsing
from netguard.scan.languages.python.interpreter import Python


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    unit = Unit(Python.script_path(scan, invocation), parsing.Spans(source).of, scan.file)
    return cpython.collect_after(lambda: Python(scan, invocation, unit, len(source)).run_main(source))
