"""Change a policy file by splicing text into it, so that its comments and layout stay as they are."""

import codecs
import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from netguard import paths
from netguard.errors import InvalidPolicy
from netguard.model import Mode
from netguard.policy.evaluator import Policy
from netguard.policy.lists import InvalidEntry, index_list
from netguard.policy.loading import config_node, parse_policy, read_file
from netguard.yamlfile import Node, quoted

FIRST_POLICY = """\
# netguard's policy. `netguard policy check` checks it, and `netguard scan COMMAND` tries it.

# audit decides and records, and refuses nothing. enforce refuses whatever is not allowed.
mode: {mode}

# example.com is that host only; '**.example.com' adds all below it. Also example.com:443,
# example.com/org/repo, registry:pypi and pack:github. `netguard report --suggest` writes this list for you.
allow:

# Wins over allow. pack:drop-sites covers paste, tunnel and webhook services.
deny:

# The verdict where a call does not say where it connects: deny, ask or allow.
unresolved: deny
"""


def add_entries(file: Path, key: str, entries: Sequence[str]) -> tuple[list[str], Policy]:
    """Gives the entries that were new, and the policy that results. A missing file is made."""
    added: list[str] = []

    def change(text: str, root: Node | None, policy: Policy) -> str:
        try:
            index_list(key, entries, policy.registries)
        except InvalidEntry as error:
            raise InvalidPolicy(f"`{entries[error.location[1]]}`: {error}") from None
        present = set(getattr(policy.config, key))
        added.extend(entry for entry in dict.fromkeys(map(str.strip, entries)) if entry not in present)
        return _extend_list(text, root, key, [quoted(entry) for entry in added]) if added else text

    return added, _rewrite(file, change, lambda policy: set(added) <= set(getattr(policy.config, key)))


def set_mode(file: Path, mode: Mode) -> Policy:
    def change(text: str, root: Node | None, _policy: Policy) -> str:
        if root and (node := root.get("mode")):
            return _splice(text, node.start.index, node.end.index, mode)
        return _add_key(text, root, f"mode: {mode}")

    return _rewrite(file, change, lambda policy: policy.mode is mode)


def _rewrite(file: Path, change: Callable[[str, Node | None, Policy], str], worked: Callable[[Policy], bool]) -> Policy:
    with _alone_in(file.parent):
        source = read_file(file) if os.path.lexists(file) else FIRST_POLICY.format(mode=Mode.AUDIT).encode()
        before = parse_policy(source, file)
        encoding = "utf-16" if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
        encoding = "utf-8-sig" if source.startswith(codecs.BOM_UTF8) else encoding
        text = source.decode(encoding)
        changed = change(text, config_node(text, file), before).encode(encoding)
        with contextlib.suppress(InvalidPolicy):
            if worked(policy := parse_policy(changed, file)):
                paths.write_atomically(file, changed)
                return policy
    raise InvalidPolicy(f"{file}: its layout cannot be edited safely, so it is unchanged; edit it by hand")


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two edits at once would lose one of them."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _extend_list(text: str, root: Node | None, key: str, items: list[str]) -> str:
    node = root and root.get(key)
    if not root or not node:
        return _add_key(text, root, f"{key}: [{', '.join(items)}]")
    if node.anchor:
        raise InvalidPolicy(f"`{key}` has a YAML anchor or alias, so another key may share it; edit it by hand")
    present = node.value if isinstance(node.value, list) else []
    if node.flow and present:
        return _splice(text, present[-1].end.index, present[-1].end.index, "".join(f", {item}" for item in items))
    if root.flow or (node.flow and node.start.line != node.end.line):
        return _splice(
            text, node.start.index, node.start.index + node.flow, f"[{', '.join(items)}{']' * (not node.flow)}"
        )
    if not present:
        text = _splice(text, len(text[: node.start.index].rstrip(" ")), node.end.index, "")
    indent = " " * (_line_indent(text, present[0].start.index) if present else root.start.column + 2)
    after = present[-1].end.index if present else len(text[: node.start.index].rpartition(":")[0])
    return _add_lines(text, after, [f"{indent}- {item}" for item in items])


def _add_key(text: str, root: Node | None, written: str) -> str:
    if root is None:
        return _add_lines(text, len(text.rstrip()), [written])
    if root.flow:
        return _splice(text, root.start.index + 1, root.start.index + 1, f"{written}, " if root.value else written)
    last = max(node.end.index for node in root.walk() if node.flow or not isinstance(node.value, list | dict))
    return _add_lines(text, len(text[:last].rstrip()), [" " * root.start.column + written])


def _line_indent(text: str, position: int) -> int:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return len(line) - len(line.lstrip(" "))


def _add_lines(text: str, position: int, lines: list[str]) -> str:
    """After the line that holds `position`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    end = found if (found := text.find(newline, position)) >= 0 else len(text)
    return _splice(text, end, end, "".join(newline + line for line in lines) + newline * (found < 0))


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
