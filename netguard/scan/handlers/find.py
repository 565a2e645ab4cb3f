"""find and other programs that list files. The tree is not walked: each root and name gives one partly known path."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from netguard.scan import options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.toolkit import inputs
from netguard.scan.toolkit.files import ANY_FOLDERS, SETTINGS
from netguard.scan.values import UNKNOWN

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_PLAIN_GLOB = re.compile(r"[\w.*-]+")
_NEGATIONS = ("!", "-not")
# With no other word than these, every file below the roots is found.
_FINDS_ALL = frozenset("-type f -print -print0 -delete -depth -xdev -mindepth 1".split())
_WILDCARD = re.compile(r"(?:[*?]|\[[^\]]*\])+")
_MOST_PATHS = 20


_FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")
_FD_OPTIONS = OptionTable(dict.fromkeys("-e --extension -t --type -d --max-depth -E --exclude -S --size -j".split(), 1))
_HIDDEN_PART = re.compile(r"(?:^|/)\.[^/.]")
_PLAIN_IN_PATTERN = re.compile(r"(?<!\\)[\w-]+")
_FD_PLACEHOLDER = re.compile(r"\{(?:/?\.?|//)\}")


def _names_in(test: str, pattern: str) -> list[str]:
    """The globs that a file's own name must match to pass this test. None where that cannot be told."""
    if test == "-name":
        return [pattern]
    if test == "-iname":
        return list(dict.fromkeys((pattern, pattern.lower())))
    if test in ("-regex", "-iregex"):
        pattern = pattern.replace(".*", "*").replace("\\.", ".").removesuffix("$")
    elif test not in ("-path", "-ipath", "-wholename"):
        return []
    name = pattern.rpartition("/")[2]
    return [name] if _PLAIN_GLOB.fullmatch(name) and name.strip("*") else []


class _Search(NamedTuple):
    roots: list[str]
    tests: list[str]  # the expression, without its commands
    commands: list[list[str]]

    @property
    def names(self) -> list[str]:
        """The patterns that a found file may match: not those that exclude, as `! -name a` and `-name a -prune` do."""
        last_prune = max((at for at, word in enumerate(self.tests) if word == "-prune"), default=0)
        tests = ["", *self.tests[last_prune:]]
        triples = zip(tests, tests[1:], tests[2:], strict=False)
        return [name for before, *test in triples if before not in _NEGATIONS for name in _names_in(*test)]

    def paths(self) -> list[str]:
        """`find src -name '*.c'` gives `src/ANY_FOLDERS/UNKNOWN.c`."""
        names = self.names
        is_shallow = ("-maxdepth", "1") in itertools.pairwise(self.tests)
        if names and not is_shallow and len(names) * len(self.roots) <= _MOST_PATHS:
            shapes = [_WILDCARD.sub(UNKNOWN, name) for name in names]
            return [os.path.join(root, ANY_FOLDERS, shape) for root in self.roots for shape in shapes]
        below = f"{ANY_FOLDERS}/{UNKNOWN}" if _FINDS_ALL.issuperset(self.tests) else UNKNOWN
        return [os.path.join(root, below) for root in self.roots]


def find(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    search = _read(invocation.argv[1:])
    paths = search.paths()
    if "-delete" in search.tests:
        for path in paths + _nearby(scan, invocation, search, depths=("",)):
            scan.workspace.remove(path, invocation.cwd)
    for test, path in itertools.pairwise(search.tests):
        if test in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            scan.workspace.write(path, invocation.cwd, UNKNOWN)
    for command in search.commands:
        changes = len(scan.workspace.changes)
        with scan.watch() as watch:
            _run_on(scan, invocation, command, paths)
        if watch.reached:
            _run_on(scan, invocation, command, _nearby(scan, invocation, search, depths=("", "*")))
        elif len(scan.workspace.changes) > changes and ANY_FOLDERS not in paths[0]:
            _run_on(scan, invocation, command, _nearby(scan, invocation, search, depths=("",)))
    if search.commands or "-printf" in search.tests or "-ls" in search.tests:
        return UNKNOWN
    end = "\0" if "-print0" in search.tests else "\n"
    return "".join(path + end for path in paths)


def _read(words: Sequence[str]) -> _Search:
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P", "-E"), words))
    roots = list(itertools.takewhile(lambda word: word[:1] not in "-(!", words))
    search, rest = _Search(roots or ["."], [], []), iter(words[len(roots) :])
    for word in rest:
        if word not in _RUNS:
            search.tests.append(word)
        elif command := _until_end(rest):
            search.commands.append(command)
    return search


def _until_end(words: Iterator[str]) -> list[str]:
    return list(itertools.takewhile(lambda word: word not in (";", "+"), words))


def _run_on(scan: Scan, invocation: Invocation, command: list[str], paths: list[str]) -> None:
    for path in paths:
        scan.budget.charge_items(len(command))
        words = [inputs.inserted(scan, word.replace("{}", path)) for word in command]
        scan.run(invocation.running(*words))


def _nearby(scan: Scan, invocation: Invocation, search: _Search, depths: tuple[str, ...]) -> list[str]:
    """Some of the files that match, so that a script among them is read. The rest stay unknown."""
    if len(search.names) != 1 or not set(_NEGATIONS).isdisjoint(search.tests):
        return []
    patterns = [os.path.join(root, depth, search.names[0]) for root in search.roots[:4] for depth in depths]
    return [path for pattern in patterns for path in (scan.workspace.glob(pattern, invocation.cwd) or [])[:16]]


def fd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`fd PATTERN ROOT... -x COMMAND`, where the command gets each path last unless it has a placeholder."""
    words = invocation.argv[1:]
    start = next((at for at, word in enumerate(words) if word in _FD_RUNS), len(words))
    search = options.parse(words[:start], _FD_OPTIONS)
    roots = search.operands[1:_MOST_PATHS] or ["."]
    paths = [os.path.join(root, below) for root in roots for below in _found_by_fd(search, root)]
    command = [_FD_PLACEHOLDER.sub("{}", word) for word in itertools.takewhile(";".__ne__, words[start + 1 :])]
    if not command:
        return "".join(f"{path}\n" for path in paths) if paths != [f"./{UNKNOWN}"] else UNKNOWN
    _run_on(scan, invocation, command if any("{}" in word for word in command) else [*command, "{}"], paths)
    return UNKNOWN


def _found_by_fd(search: Arguments, root: str) -> list[str]:
    """Its names are worked out only where it meets hidden files, as settings are."""
    if not (search.has("-H", "--hidden", "-u", "--unrestricted") or _HIDDEN_PART.search(root)):
        return [UNKNOWN]
    pattern = next(iter(search.operands), ".")
    words = _PLAIN_IN_PATTERN.findall(pattern) if set(pattern).isdisjoint("|[{") else []
    start = UNKNOWN.join(["", *words, ""])
    endings = [f".{value.lstrip('.')}" for name, value in search.options if name in ("-e", "--extension")]
    if not (words or endings or pattern in (".", "")):
        return [UNKNOWN]
    return [f"{ANY_FOLDERS}/{start}{ending}" for ending in endings[:_MOST_PATHS] or [""]]


def listed(scan: Scan, invocation: Invocation, roots: list[str]) -> str:
    """Some of these files, and any in these folders."""
    scan.budget.charge_items(len(roots))
    paths = [os.path.join(root, UNKNOWN) if scan.workspace.is_folder(root, invocation.cwd) else root for root in roots]
    return "".join(f"{path}\n" for path in paths) + UNKNOWN


def settings_in(scan: Scan, invocation: Invocation, root: str) -> Iterator[str]:
    """The files of netguard and of agents that a search of this folder meets, however deep, as paths from it."""
    workspace, cwd, env = scan.workspace, invocation.cwd, invocation.env
    if not workspace.is_folder(root, cwd):
        return
    top = os.path.join(workspace.resolve(root, cwd), "")
    own = (env.first("NETGUARD_HOME"), f"{env.first('XDG_CONFIG_HOME') or '~/.config'}/netguard", "/etc/netguard")
    places = [(top, SETTINGS), (workspace.home, SETTINGS), *((folder, ("*.y*ml",)) for folder in own if folder)]
    for folder, globs in dict.fromkeys((os.path.join(workspace.resolve(one, cwd), ""), globs) for one, globs in places):
        if folder.startswith(top):
            yield from (path.removeprefix(top) for one in globs for path in workspace.glob(folder + one, cwd) or ())


def ls(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A file that is named is printed as it is. A folder's files are printed without it, so they stay unknown."""
    if not invocation.captured or not all(name in ("-1", "-a", "-A", "-d") for name, _ in arguments.options):
        return UNKNOWN
    exists, is_folder = scan.workspace.exists, scan.workspace.is_folder
    named = [one for one in arguments.operands if exists(one, invocation.cwd) and not is_folder(one, invocation.cwd)]
    return listed(scan, invocation, named)
