"""PowerShell: a parser, and an interpreter that follows values as far as they can be known without running anything."""

import re

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.pwsh import values
from netguard.scan.languages.pwsh.interpreter import Interpreter
from netguard.scan.languages.pwsh.values import Flag, Value


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    arguments = [_argument(word) for word in invocation.argv[1:]]
    output = Interpreter(scan, invocation).main(source, arguments)
    return values.lines(output) if invocation.captured else ""


def _argument(word: str) -> Value:
    found = re.fullmatch(r"-([a-z]\w*)(?::(.+))?", word, re.I | re.S)
    return Flag(found[1], found[2] or values.ABSENT) if found else word
