"""grep on known text. With an option or a pattern that is not modelled here, its output is unknown."""

import fnmatch
import os
import re

from netguard.scan import posix_regex
from netguard.scan.driver import Scan
from netguard.scan.handlers import find
from netguard.scan.handlers.filters import as_text, lines_of, text_filter
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_STAND_INS = ("7", "Zq", "")  # what a number or a secret in a line may look like
_MOST_ROOTS = 20
_ANY_POLICY = "mode: enforce\nmode: audit\nallow:\ndeny:\nask:\nunresolved: deny\nunresolved: ask\nnetguard\n"
_LISTS_FILES = ("-l", "--files-with-matches", "-L", "--files-without-match")
_MATCHES_OTHERWISE = ("-L", "--files-without-match", "-v", "--invert-match", "--files")
_SYNTAX_BY_NAME = {"egrep": "-E", "fgrep": "-F"}


def grep(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-q"):
        return ""
    if not invocation.captured:
        return UNKNOWN
    options, paths = list(arguments.options), arguments.operands
    if not arguments.has("-e", "--regexp", "-f", "--file"):
        options.append(("-e", "".join(paths[:1])))
        paths = paths[1:]
    if syntax := _SYNTAX_BY_NAME.get(invocation.argv[0][-5:]):
        options.append((syntax, ""))
    is_recursive = arguments.has("-r", "-R", "--recursive", "--dereference-recursive")
    if arguments.has(*_LISTS_FILES) and is_recursive:
        return _files(scan, invocation, Arguments(options, paths), arguments.all("--include"))
    if arguments.has(*_LISTS_FILES) and paths:
        return find.listed(scan, invocation, paths)
    if is_recursive:
        return derived(invocation.stdin)
    if len(paths) > 1 and not arguments.has("-h"):
        options.append(("-H", ""))  # each line then starts with its file's name
    elif arguments.has("-c", "--count") and len(paths) < 2 and not arguments.has("-H", "-l"):
        return f"{OPAQUE}\n"
    return _matching(scan, invocation, Arguments(options, paths))


def ripgrep(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Also ag and ack. rg and ag pass over hidden files, unless asked."""
    if not invocation.captured or not arguments.has("--files", *_LISTS_FILES):
        return derived(invocation.stdin)
    options, roots = [*arguments.options, ("-E", "")], arguments.operands
    if not arguments.has("-e", "--regexp", "--files"):
        options, roots = [*options, ("-e", "".join(roots[:1]))], roots[1:]
    sees_hidden = arguments.has("--hidden", "-.", "-u") or invocation.argv[0].endswith("ack")
    return _files(scan, invocation, Arguments(options, roots), arguments.all("-g", "--glob"), sees_hidden=sees_hidden)


def _files(
    scan: Scan, invocation: Invocation, arguments: Arguments, globs: list[str], *, sees_hidden: bool = True
) -> str:
    """Most replacements across a tree leave its settings alone, so each such file is searched."""
    roots = arguments.operands or ["."]
    wanted = [one.rpartition("/")[2] for one in globs if not one.startswith("!")] or ["*"]
    paths = [
        os.path.join(root, path)
        for root in roots[:_MOST_ROOTS]
        for path in find.settings_in(scan, invocation, root)
        if sees_hidden or "/." not in f"/{path}"
        if any(fnmatch.fnmatch(os.path.basename(path), one) for one in wanted)
    ]
    found = [path for path in paths if _may_be_listed(scan, invocation, arguments, path)]
    listing = as_text(found) + find.listed(scan, invocation, roots)
    return listing.replace("\n", "\0") if arguments.has("-Z", "-0", "--null") else listing


def _may_be_listed(scan: Scan, invocation: Invocation, arguments: Arguments, path: str) -> bool:
    """The scan may not read the policy. A search from the home folder or above finds it by the words of any policy."""
    workspace, cwd = scan.workspace, invocation.cwd
    text = workspace.read(path, cwd) or ""
    roots = (os.path.join(workspace.resolve(root, cwd), "") for root in arguments.operands[:_MOST_ROOTS] or ["."])
    is_broad = all(map(os.path.join(workspace.home, "").startswith, roots))
    if arguments.has(*_MATCHES_OTHERWISE) or not (is_known(text) or is_broad):
        return True
    lines = lines_of(text if is_known(text) else _ANY_POLICY)
    regex = _regex(lines, arguments) if is_known("".join(arguments.all("-e"))) else None
    return regex is not None and any(_is_match(regex, line) for line in lines)


@text_filter("-e -E -F -v -i -o -h -s -x -w -m -a", joins_files=True)
def _matching(text: str, arguments: Arguments) -> str | None:
    lines = lines_of(text)
    regex = _regex(lines, arguments)
    most = arguments.last("-m") or "999999"
    if regex is None or not re.fullmatch("[0-9]{1,9}", most) or (arguments.has("-m") and len(arguments.operands) > 1):
        return None
    results = [_is_match(regex, line) for line in lines]
    if None in results:
        return None
    kept = [line for line, result in zip(lines, results, strict=True) if result != arguments.has("-v")][: int(most)]
    if not arguments.has("-o"):
        return as_text(kept)
    parts: list[str] = []
    for line in kept:
        if not is_known(line) or (found := posix_regex.matches(regex, line)) is None:
            return None
        parts += [match[0] for match in found if match[0]]
    return as_text(parts)


def _regex(lines: list[str], arguments: Arguments) -> re.Pattern[str] | None:
    syntax, frame = "basic", "{}"
    if arguments.has("-F", "-E"):
        syntax = "fixed" if arguments.has("-F") else "extended"
    if arguments.has("-x", "-w"):
        frame = "^(?:{})$" if arguments.has("-x") else r"(?<!\w)(?:{})(?!\w)"
    return posix_regex.compile_for(lines, arguments.all("-e"), syntax, ignore_case=arguments.has("-i"), frame=frame)


def _is_match(regex: re.Pattern[str], line: str) -> bool | None:
    """None if it depends on a concealed part: `^#` does not on `KEY=<secret>`, and `[0-9]` does."""
    if OPAQUE not in line:
        return bool(regex.search(line))
    results = {bool(regex.search(line.replace(OPAQUE, stand_in))) for stand_in in _STAND_INS}
    return results.pop() if len(results) == 1 else None
