"""PowerShell: a parser, and an interpreter that follows values as far as they can be known without running anything.

Each module imports only those before it, so they can be read in this order:

    nodes, reader, expression_parser, parser                text to a tree
    values, strings, documents, operators, members, binding values, and what can be computed from them
    state, machine, flow                                    a running shell, which can try each branch
    cmdlets, files, destinations, cmdlet_rules, commands    what a command does
    dotnet_rules, dotnet, methods                           what an object does
    interpreter                                             which of those a node of the tree is
"""

import re

from netguard.scan.alternatives import ABSENT
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.pwsh.interpreter import Interpreter
from netguard.scan.languages.pwsh.values import Flag, Value, lines


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    arguments = [_argument(word) for word in invocation.argv[1:]]
    output = Interpreter(scan, invocation).main(source, arguments)
    return lines(output) if invocation.captured else ""


def _argument(word: str) -> Value:
    found = re.fullmatch(r"-([a-z]\w*)(?::(.+))?", word, re.I | re.S)
    return Flag(found[1], found[2] or ABSENT) if found else word
