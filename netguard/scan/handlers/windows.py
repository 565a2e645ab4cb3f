"""Windows programs, whose options ignore case and start with `/` or `-`."""

import base64
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan import endpoints, mentions, windows
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known, is_open

# Any prefix of these names will do; where two share one, the earlier wins, as in PowerShell's own parser.
_POWERSHELL_OPTIONS = """command file encodedcommand ec commandwithargs cwa version help ? executionpolicy ep
    windowstyle workingdirectory wd outputformat of inputformat if configurationname configurationfile custompipename
    settingsfile psconsolefile encodedarguments ea""".split()
_POWERSHELL_FLAGS = frozenset({"i", "s"})  # -Interactive and -ServerMode
_WSL_VALUES = frozenset({"-d", "--distribution", "-u", "--user", "--cd", "--shell-type"})
_FEEDS = {"choco": "community.chocolatey.org", "winget": "cdn.winget.microsoft.com", "scoop": "github.com"}
_USES_FEED = frozenset("install upgrade update search find outdated info show download add import push".split())


def powershell(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    words = list(invocation.argv[1:])
    option = ""
    while words and len(words[0]) > 1 and re.fullmatch(r"(?:--?|[/–—―])[\w?]+", words[0]):
        written = words.pop(0).lstrip("-/–—―").lower()
        names = (name for name in _POWERSHELL_OPTIONS if name.startswith(written))
        option = "" if written in _POWERSHELL_FLAGS else next(names, "")
        if option in ("command", "file", "encodedcommand", "ec", "commandwithargs", "cwa"):
            break
        if option in ("help", "?") or (option == "version" and not words):
            return UNKNOWN
        value = words.pop(0) if option and words else "."
        if option in ("workingdirectory", "wd"):
            invocation = replace(invocation, cwd=scan.workspace.resolve(windows.slashed(value), invocation.cwd))
        option = ""
    return _run_powershell(scan, invocation, option, words)


def _run_powershell(scan: Scan, invocation: Invocation, option: str, words: list[str]) -> str:
    if not words or words[0] == "-":
        return scan.code("pwsh", invocation.stdin, replace(invocation, argv=("pwsh",), stdin=UNKNOWN))
    if option in ("encodedcommand", "ec"):
        return scan.code("pwsh", _decoded(words[0]), invocation.running("pwsh"))
    if option in ("commandwithargs", "cwa"):
        return scan.code("pwsh", words[0], invocation.running("pwsh", *words[1:]))
    if option == "file" or (not option and words[0].lower().endswith(".ps1") and " " not in words[0]):
        if not windows.check_not_downloaded(scan, words[0], invocation.cwd):
            return DOWNLOADED
        return scan.script(invocation.running(windows.slashed(words[0]), *words[1:]), "pwsh")
    return scan.code("pwsh", " ".join(words), invocation.running("pwsh"))


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text).decode("utf-16-le", "replace")
    except ValueError:
        return derived(text)


def cmd(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    for position, word in enumerate(invocation.argv[1:], 2):
        if found := re.match(r"(?:/[a-z](?::\w+)?)*?//?[ckr]", word, re.I):
            words = [*filter(None, [word[found.end() :]]), *invocation.argv[position:]]
            line = words[0] if len(words) == 1 else windows.join_arguments(words)
            if line.startswith('""') or re.fullmatch(r'"[^"]* [^"]*"', line):
                line = line[1:-1]
            return scan.code("cmd", line, invocation.running("cmd"))
    return UNKNOWN if "/?" in invocation.argv else scan.code("cmd", invocation.stdin, invocation.running("cmd"))


def wsl(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    words = list(invocation.argv[1:])
    while words and (words[0] in _WSL_VALUES or words[0] == "~"):
        del words[: 1 if words[0] == "~" else 2]
    if words[1:] and words[0] in ("-e", "--exec"):
        return scan.run(invocation.running(*words[1:]))
    if words and words[0] in ("--install", "--update"):
        scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    if not words or (words[0].startswith("-") and words[0] != "--"):
        return UNKNOWN
    if words[0] == "--":
        del words[0]
    line = " ".join("'" + word.replace("'", "'\\''") + "'" if " " in word else word for word in words)
    return scan.code("bash", line, invocation.running("bash"))


def download(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """bitsadmin and certutil: each URL or share, then the file that it is saved as."""
    options = {word[1:].lower() for word in invocation.argv if word.startswith(("/", "-"))}
    if "delete" in invocation.argv or options.isdisjoint({"transfer", "addfile", "urlcache", "verifyctl", "url"}):
        return UNKNOWN
    words = [word for word in invocation.argv[1:] if not re.fullmatch(r"[/-]\w+", word)]
    with scan.watch() as watch:
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if endpoints.has_scheme(word):
                scan.url(word)
                windows.write(scan, following or word.rpartition("/")[2], invocation.cwd, DOWNLOADED)
            else:
                windows.report_share(scan, word)
    if not watch.reached and not all(map(is_known, words)):
        scan.gap(GapKind.COMPUTED_DESTINATION)
    return UNKNOWN


def install(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """msiexec, mshta, regsvr32 and the script hosts run the file or URL that they are given."""
    for word in invocation.argv[1:]:
        target = re.sub(r"^[/-]i:", "", word, flags=re.I)
        if endpoints.has_scheme(target):
            scan.url(target)
            scan.gap(GapKind.DOWNLOADED_CODE)
        elif re.match(r"(?:java|vb)script:", target, re.I):
            scan.gap(GapKind.UNKNOWN_LANGUAGE)
        elif re.search(r"\.(?:msi|msp|hta|dll|sct|vbs|js|wsf)$", target, re.I):
            windows.check_not_downloaded(scan, target, invocation.cwd)
    return UNKNOWN


def shares(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """net, sc, reg, psexec and others name a computer as `\\\\host`."""
    if not any(word.lower() in ("/delete", "/d") for word in invocation.argv[2:]) or invocation.argv[1] != "use":
        for word in invocation.argv[1:]:
            if word.startswith("\\\\"):
                for name in word[2:].split(","):
                    windows.report_share(scan, f"\\\\{name}")
            elif invocation.argv[1] == "use" and endpoints.has_scheme(word):
                scan.url(word)
    return UNKNOWN


def copy(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    paths = [word for word in invocation.argv[1:] if not re.fullmatch(r"/[\w+-]+(?::.*)?", word)]
    if paths:
        windows.copy(scan, paths[0], paths[1] if paths[1:] else ".", invocation.cwd)
    return UNKNOWN


def remote_system(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """tasklist, schtasks, wmic, w32tm and others name a computer with an option."""
    port = 123 if "w32tm" in invocation.argv[0].lower() else None
    names = ("node", "computer", "computers", "manualpeerlist", "server", "r", "remote")
    hosts = _values(invocation.argv, names, spaced=("m",) if "shutdown" in invocation.argv[0].lower() else ("s",))
    for host in re.findall(r"[^\s,\"'\\]+", re.sub(r",0x\w+", "", " ".join(hosts))):
        scan.host(host, port)
    return UNKNOWN


def winrs(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    secure = any(word[1:].lower() in ("ssl", "usessl") for word in invocation.argv)
    for target in _values(invocation.argv, ("r", "remote")):
        if endpoints.has_scheme(target):
            scan.url(target, port=5986 if target.lower().startswith("https") else 5985)
        else:
            scan.host(target, 5986 if secure else 5985)
    return DOWNLOADED


def mstsc(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    for option, port in (("v", 3389), ("g", 443)):
        for host in _values(invocation.argv, (option,), spaced=(option,)):
            scan.host(host, port)
    return UNKNOWN


def explorer(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    for word in invocation.argv[1:]:
        if not windows.report_share(scan, word) and endpoints.has_scheme(word):
            scan.url(word)
    return UNKNOWN


def pscp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in arguments.operands:
        if found := re.match(r"(\[[^\]]*\]|[^:/\\]{2,}):", word):  # one letter is a drive
            scan.host(found[1], arguments.last("-P") or 22)
        elif is_open(word[:1]) and word is arguments.operands[-1]:
            scan.gap(GapKind.COMPUTED_DESTINATION)
    return UNKNOWN


def winscp(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    scripts = [windows.read(scan, path, invocation.cwd) for path in _values(invocation.argv, ("script",))]
    urls = list(mentions.urls_in(" ".join([*invocation.argv[1:], *scripts])))
    for found in urls:
        scan.url(found[0])
    if not urls and invocation.argv[1:]:
        scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    return DOWNLOADED


def last_line(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """runas and forfiles take a command line as one word."""
    is_listing = "forfiles" in invocation.argv[0].lower()
    lines = _values(invocation.argv, (), spaced=("c",)) if is_listing else invocation.argv[2:][-1:]
    words = windows.split_arguments("".join(lines))
    return windows.run(scan, invocation.running(*words)) if words else UNKNOWN


def packages(scan: Scan, invocation: Invocation, _: Arguments) -> str:
    """choco, winget and scoop."""
    program = windows.slashed(invocation.argv[0]).rpartition("/")[2].lower().partition(".")[0]
    words = [word.lower() for word in invocation.argv[1:3]]
    if not words or not (words[0] in _USES_FEED or words == ["bucket", "add"]):
        return UNKNOWN
    sources = _values(invocation.argv, ("s", "source"), spaced=("s", "source")) if program == "choco" else []
    sources += [word for word in invocation.argv[2:] if program == "scoop" and endpoints.has_scheme(word)]
    for source in ";".join(sources).split(";") if sources else [f"https://{_FEEDS[program]}"]:
        if not windows.report_share(scan, source):
            scan.url(source.strip("'\""))
    if program != "choco" and words[0] in ("install", "upgrade", "update", "download", "import"):
        scan.gap(GapKind.COMPUTED_DESTINATION, "each package names its own download site")
    return DOWNLOADED


def _values(argv: Sequence[str], joined: Sequence[str], spaced: Sequence[str] = ()) -> list[str]:
    """The values of `/name:value` for the names in `joined`, and of `/name value` for those in `spaced`."""
    values = []
    for word, following in zip(argv[1:], [*argv[2:], ""], strict=False):
        if found := re.fullmatch(r"(?:/|--?)(\w+)(?:[:=](.+))?", word):
            if found[2] and found[1].lower() in joined:
                values.append(found[2])
            elif not found[2] and found[1].lower() in spaced and following[:1] not in "/-":
                values.append(following)
    return values
