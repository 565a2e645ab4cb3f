"""The names that a project gives to its own modules, in `tsconfig.json` and in the `imports` of `package.json`.

With `"paths": {"@/*": ["./src/*"]}`, bun and tsx load `@/lib/db` from `src/lib/db`.
"""

import os
from collections.abc import Iterator
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.toolkit import settings

_MOST_FILES = 5  # that extend one another


def places(scan: Scan, name: str, folder: str) -> list[str]:
    """Where a module in `folder` may find `name`. The paths may lack their endings."""
    if name.startswith("#") and (manifest := settings.nearest(scan, folder, "package.json")):
        targets = _matching(scan, name, settings.table(_read(scan, manifest), "imports"))
        if found := _below(os.path.dirname(manifest), [one for one in targets if one.startswith("./")]):
            return found
    nearest = settings.nearest(scan, folder, "tsconfig.json", "jsconfig.json")
    if nearest is None:
        return []
    base, _ = _option(scan, nearest, "baseUrl")
    paths, paths_folder = _option(scan, nearest, "paths")
    targets = _matching(scan, name, settings.table(paths))
    return _below(base, [*targets, name]) if isinstance(base, str) else _below(paths_folder, targets)


def main_file(scan: Scan, folder: str) -> str | None:
    """What the folder's own `package.json` names as its `main`."""
    manifest = os.path.join(folder, "package.json")
    main = settings.dig(_read(scan, manifest), "main") if scan.workspace.is_file(manifest, folder) else None
    return _below(folder, [main])[0] if isinstance(main, str) else None


def _option(scan: Scan, path: str, key: str) -> tuple[Any, str]:
    """A compiler option, and the folder of the file that sets it. A path is made absolute."""
    waiting = [path]
    for _ in range(_MOST_FILES):
        if not waiting:
            break
        path = waiting.pop()
        folder, content = os.path.dirname(path), _read(scan, path)
        if (value := settings.dig(content, "compilerOptions", key)) is not None:
            return scan.workspace.resolve(value, folder) if isinstance(value, str) else value, folder
        extended = [one for one in settings.strings(content, "extends") if one.startswith(".")]
        waiting += _below(folder, [f"{one.removesuffix('.json')}.json" for one in extended])
    return None, ""


def _matching(scan: Scan, name: str, patterns: dict[str, Any]) -> list[str]:
    """The targets of the very name, or else of the pattern with the longest start that fits."""
    if name in patterns:
        return list(_texts(patterns[name]))
    scan.budget.charge_items(len(patterns))
    fitting = {}
    for pattern, targets in patterns.items():
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name.removeprefix(start).endswith(end):
            fitting[start] = name.removeprefix(start).removesuffix(end), targets
    if not fitting:
        return []
    middle, targets = fitting[max(fitting, key=len)]
    return [target.replace("*", middle, 1) for target in _texts(targets)]


def _texts(targets: Any) -> Iterator[str]:
    """One target, a list of them, or one for each condition."""
    for target in settings.items(targets):
        if isinstance(target, str):
            yield target
        elif isinstance(target, dict | list):
            yield from _texts(target)


def _below(folder: str, paths: list[str]) -> list[str]:
    return [os.path.normpath(os.path.join(folder, path)) for path in paths]


def _read(scan: Scan, path: str) -> Any:
    """None if it is missing or malformed, as the name is then a package's."""
    text = scan.workspace.read_large(path, os.sep) or "{}"
    try:
        return settings.kept(scan, text, formats.as_json)
    except ValueError:
        scan.budget.charge_copying(len(text))  # a failure is not kept
        return None
