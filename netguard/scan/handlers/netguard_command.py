"""The `netguard` command, when an agent runs it."""

from msgspec.structs import replace

from netguard.model import Channel, Destination, Fault
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_CHANGES_THE_GUARD = frozenset({"allow", "deny", "init", "install", "uninstall"})


def netguard(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    command, *operands = arguments.operands or [""]
    if command == "run" and operands:
        return scan.run(invocation.running(*invocation.argv[invocation.argv.index(operands[0], 2) :]))
    changes = command in _CHANGES_THE_GUARD or (command == "policy" and operands[:1] not in ([], ["check"], ["show"]))
    if (changes and not (command.endswith("install") and arguments.has("--dry-run"))) or not is_known(command):
        scan.report([Fault.tampering("netguard's policy or hooks")])
    for url in operands if command == "fetch" else ():
        found = endpoints.read_url(url, "https", None, endpoints.UrlReader.EITHER, Channel.FETCH)
        scan.report(replace(each, deferred=True) if isinstance(each, Destination) else each for each in found)
    if command == "search":
        scan.tool("web_search", {"query": " ".join(operands)}, invocation)
    for path in arguments.all("--html", "--output", "-o"):
        scan.workspace.change(path, invocation.cwd)
    for url in arguments.all("--opensearch"):
        scan.url(url, scheme="https")
    return DOWNLOADED if command in ("fetch", "search") else UNKNOWN
