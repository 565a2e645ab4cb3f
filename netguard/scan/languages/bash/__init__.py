"""bash, and the shells that are close to it."""

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.bash.shell import Shell


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    return Shell(scan, invocation).run_script(source)
