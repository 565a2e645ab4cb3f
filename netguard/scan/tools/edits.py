"""Tools that edit files: which they change, and what a harness's settings would hold afterwards."""

import os
import re
from collections.abc import Iterator, Mapping

from netguard import harness_settings
from netguard.scan.driver import Scan

_PATH_ARGUMENTS = ("file_path", "path", "notebook_path", "filePath", "target_file")
_PATCH_ARGUMENTS = ("command", "input", "patch", "patchText")
_CONTENT_ARGUMENTS = ("content", "contents", "file_text")
_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
)
_PATCH_HEADING = re.compile(r"^[ \t]*\*\*\* ((?:Add|Update|Delete) File|Move to):(.+)", re.M)
_JAVASCRIPT_PATTERN = re.compile(r"\$[&`'$]")  # some editors expand these in the new text


def scan_edit(scan: Scan, arguments: Mapping[str, object], cwd: str) -> None:
    for key, value in arguments.items():
        if isinstance(value, str) and key in _PATH_ARGUMENTS:
            _change(scan, scan.workspace.resolve(value, cwd), arguments)
        elif isinstance(value, str) and key in _PATCH_ARGUMENTS:
            for path, edit in _patched_files(value):
                _change(scan, scan.workspace.resolve(path, cwd), edit)


def _change(scan: Scan, path: str, edit: Mapping[str, object]) -> None:
    content = next((text for key in _CONTENT_ARGUMENTS if isinstance(text := edit.get(key), str)), None)
    if path not in scan.workspace.changes and _leaves_hooks_alone(path, content, edit):
        return
    if content is None:
        scan.workspace.change(path, os.sep)
    else:
        scan.workspace.write(path, os.sep, content)


def _leaves_hooks_alone(path: str, content: str | None, edit: Mapping[str, object]) -> bool:
    settings = harness_settings.EditableSettings.at(path)
    if not settings or edit.get("mode") == "append":
        return False
    # A call that gives both may be read either way.
    outcomes = [] if content is None else [content]
    if replacements := list(_replacements(edit)):
        return all(map(settings.keeps_hooks, [*outcomes, _replaced(settings.text, replacements)]))
    return bool(outcomes) and settings.keeps_hooks(outcomes[0])


def _replacements(edit: Mapping[str, object]) -> Iterator[tuple[object, object]]:
    edits = edit.get("edits")
    for each in [edit, *edits] if isinstance(edits, list) else [edit]:
        fields = each if isinstance(each, Mapping) else {}
        pairs = [(fields[old], fields.get(new)) for old, new in _REPLACEMENTS if old in fields]
        yield from pairs or ([] if each is edit else [(None, None)])


def _replaced(text: str, replacements: list[tuple[object, object]]) -> str | None:
    """None unless each old text stands there exactly once: editors differ in how they guess at anything else."""
    text = text.replace("\r\n", "\n")  # editors match the model's text against a file with either line ending
    for old, new in replacements:
        if not isinstance(old, str) or not isinstance(new, str) or _JAVASCRIPT_PATTERN.search(new):
            return None
        if text.count(old := old.replace("\r\n", "\n")) != 1:
            return None
        text = text.replace(old, new.replace("\r\n", "\n"))
    return text


def _patched_files(patch: str) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Each file of an `apply_patch` patch, with its change as an editing tool's arguments."""
    parts = _PATCH_HEADING.split(patch)[1:]
    actions, paths, bodies = parts[0::3], [path.strip() for path in parts[1::3]], parts[2::3]
    is_simple = "Move to" not in actions and len(set(map(os.path.basename, paths))) == len(paths)
    for action, path, body in zip(actions, paths, bodies, strict=True):
        lines = [line for line in body.split("\n")[1:] if line and not line.startswith("***")]
        if is_simple and action == "Add File":
            yield path, {"content": _side(lines, "+")}
        elif is_simple and action == "Update File":
            hunks = [hunk.split("\n") for hunk in re.split(r"(?m)^@@.*$", "\n".join(lines)) if hunk.strip()]
            yield path, {"edits": [{"oldText": _side(hunk, " -"), "newText": _side(hunk, " +")} for hunk in hunks]}
        else:
            yield path, {}


def _side(lines: list[str], marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line and line[0] in marks)
