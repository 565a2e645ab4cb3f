"""The cmdlets that read, write and run files. Any path may be on a network share."""

import os
import re
from collections.abc import Sequence

from netguard.scan import windows
from netguard.scan.alternatives import is_hole
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.pwsh import cmdlets, members, nodes, values
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.cmdlets import given, register
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Variable
from netguard.scan.languages.pwsh.values import Table, Value, derived, text, texts
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_PATH = "Path|LiteralPath|FilePath|PSPath|LP"
_FILTERS = "Filter Include Exclude Stream"  # apart, or the `-r` of `rm -r` would be ReadCount and take the path
_VALUES = f"{_FILTERS} Encoding Delimiter Width InputObject TotalCount|First|Head Tail|Last ReadCount"
_DRIVES = ("env", "variable", "function", "alias")
_LOADED_BY_A_MANIFEST = ("scriptstoprocess", "nestedmodules", "rootmodule", "moduletoprocess")
_BETWEEN_FOLDERS = re.compile(r";|(?<!\b[A-Za-z]):")  # but not the colon of a drive


def run_script(shell: Machine, path: str, arguments: Sequence[Value], piped: Output | None, *, dotted: bool) -> Output:
    scan, cwd = shell.scan, shell.state.cwd
    if not windows.check_not_downloaded(scan, path, cwd):
        return [DOWNLOADED]
    path = windows.slashed(path)
    output: Output = []

    def read_and_run() -> str:
        source = scan.read_script(path, shell.invocations(path)[0])
        if source is None:
            _report_urls(shell, arguments)
            return UNKNOWN

        def run() -> str:
            output.extend(_run_source(shell, path, source, arguments, piped, dotted))
            return ""

        return scan.nested(source, run, via=scan.workspace.short_name(path, cwd))

    # Where there is no such file, any gap is that of the code that names it.
    failure = scan.in_file(path, cwd, read_and_run) if scan.workspace.exists(path, cwd) else read_and_run()
    return [failure] if failure else output


def _report_urls(shell: Machine, arguments: Sequence[Value]) -> None:
    for word in arguments:
        if type(word) is str and "://" in word[:12]:
            shell.scan.url(word)


def _run_source(
    shell: Machine, path: str, source: str, arguments: Sequence[Value], piped: Output | None, dotted: bool
) -> Output:
    state, place = shell.state, shell.place_of(path)
    shell.places[source] = place
    outer_scope, outer_place = state.script_scope, {name: state.get(Variable("", name)) for name in place}
    with state.scope(state.scopes[-1] if dotted else None):
        if not dotted:
            state.script_scope = state.scopes[-1]
        try:
            return shell.call(shell.parse(source), arguments, piped, dotted=True, variables=place)
        finally:
            state.scopes[-1].update(outer_place)
            state.script_scope = outer_scope


def _paths(bound: Bound, piped: Output | None) -> list[str]:
    return texts([*given(bound, piped, "path"), *bound.rest])


def _variable(path: str) -> Variable | None:
    drive, colon, name = path.partition(":")
    drive, name = drive.lower(), name.lstrip("\\/")
    return Variable(drive, name if drive == "env" else name.lower()) if colon and drive in _DRIVES else None


def _read(shell: Machine, path: str) -> str:
    variable = _variable(path)
    return text(shell.state.get(variable)) if variable else windows.read(shell.scan, path, shell.state.cwd)


@register("Import-Module ipmo", "Name|FullyQualifiedName", "Global DisableNameChecking NoClobber")
def _import_module(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    for name in texts(given(bound, piped, "name")):
        for path in _scripts_of(shell, windows.slashed(name)):
            _run_module(shell, path)
        windows.check_not_downloaded(shell.scan, name, shell.state.cwd)
    return []


def _run_module(shell: Machine, path: str) -> None:
    """All modules share one scope here. A function may be private, so one that it hides still counts."""
    scope = shell.state.scopes[0]
    shell.scan.budget.charge_items(len(scope))
    earlier = {key: value for key, value in scope.items() if key.startswith("function:") and value is not None}
    with shell.state.scope(scope):
        run_script(shell, path, [], None, dotted=True)
    for key, value in earlier.items():
        if scope.get(key, value) is not value:
            shell.state.write((scope, key), values.join([value, scope[key]]))


def _scripts_of(shell: Machine, name: str) -> list[str]:
    for place in (name, *_on_module_path(shell, name)):
        if found := _module_file(shell, place, (".psd1", ".psm1")):
            return _named_by_manifest(shell, found) if found.lower().endswith(".psd1") else [found]
    return []


def _on_module_path(shell: Machine, name: str) -> list[str]:
    """Only in the folders that the script has added, as the others hold installed modules."""
    if "/" in name or not shell.state.has_set_variable("PSModulePath"):
        return []
    paths = texts(shell.state.get(Variable("env", "PSModulePath")))
    folders = [folder for path in paths for folder in _BETWEEN_FOLDERS.split(path) if folder and is_known(folder)]
    return [f"{windows.slashed(folder)}/{name}" for folder in folders]


def _module_file(shell: Machine, name: str, endings: tuple[str, ...]) -> str | None:
    stem = name.rstrip("/")
    paths = [start + ending for start in (stem, f"{stem}/{os.path.basename(stem)}") for ending in endings]
    if name.lower().endswith((".ps1", *endings)):
        paths = [name]
    return next((path for path in paths if shell.scan.workspace.exists(path, shell.state.cwd)), None)


def _named_by_manifest(shell: Machine, manifest: str) -> list[str]:
    """The module beside it counts if it names none, as when its text is not known."""
    source = windows.read(shell.scan, manifest, shell.state.cwd)
    body = shell.parse(source).end if is_known(source) else ()
    tables = [shell.value(node) for node in body if type(node) is nodes.Hash]
    names = [
        os.path.join(os.path.dirname(manifest), windows.slashed(name))
        for table in tables
        for key in _LOADED_BY_A_MANIFEST
        if type(table) is Table and key in table.entries
        for name in texts(table.entries[key])
    ]
    found = [_module_file(shell, name, (".psm1",)) for name in names or [os.path.splitext(manifest)[0]]]
    return [path for path in found if path]


@register("Get-Content gc cat type", _PATH, "Raw", _VALUES, "switch")
def _get_content(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    contents = [_read(shell, path) for path in _paths(bound, piped)]
    if "raw" in bound.named:
        return list(contents)
    lines = [line for content in contents for line in values.from_lines(content)]
    return lines[: count if type(count := bound.named.get("totalcount")) is int and count > 0 else None]


@register("Import-Csv ipcsv", f"{_PATH} Delimiter", "UseCulture", "Header")
def _import_csv(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [row for path in _paths(bound, piped) for row in cmdlets.from_csv(shell, bound, [_read(shell, path)])]


@register("Import-PowerShellDataFile", _PATH)
def _import_data(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    sources = [_read(shell, path) for path in _paths(bound, piped)]
    bodies = [[nodes.Const(source)] if is_hole(source) else shell.parse(source).end for source in sources]
    return [shell.value(node) if type(node) is nodes.Hash else derived(sources) for body in bodies for node in body]


@register("Select-String sls", f"Pattern {_PATH}", "", f"Context Culture {_VALUES}", "switch")
def _select_string(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    read = [line for path in texts(bound.named.get("path")) for line in values.from_lines(_read(shell, path))]
    lines = read + texts(given(bound, piped))
    if not bound.named.keys() <= {"pattern", "path", "inputobject"} or len(lines) > MAX_ALTERNATIVES:
        return [derived(*lines)]
    shell.scan.budget.charge_items(2 * len(lines))
    found = [(line, shell.matches(line, bound.named.get("pattern"))) for line in lines]
    return [_match_info(line, groups) for line, groups in found if groups is not None]


def _match_info(line: str, groups: Value) -> Value:
    if type(groups) is not Table:
        return groups
    match = Table("match", [("Value", groups.entries["0"]), ("Groups", groups)])
    return Table("matchinfo", [("Line", line), ("Matches", [match])])


def _writer(append: bool) -> cmdlets.Run:
    def write(shell: Machine, bound: Bound, piped: Output | None) -> Output:
        named = bound.named
        sent = given(bound, given(bound, piped), "value")
        paths = texts(named.get("path"))
        if "name" in named:
            paths = [members.join_path(path, named["name"]) for path in paths or ["."]]
        for path in paths:
            if variable := _variable(path):
                shell.state.set(variable, values.collapsed(sent))
            elif text(named.get("itemtype"))[:1].lower() not in ("", "f"):
                windows.change(shell.scan, path, shell.state.cwd)
            else:
                windows.write(shell.scan, path, shell.state.cwd, values.lines(sent), append=append or "append" in named)
        return list(paths) if "itemtype" in named else []

    return write


register("Set-Content Out-File Set-Item si", f"{_PATH} Value", "Append", _VALUES, "switch")(_writer(False))
register("Add-Content ac", f"{_PATH} Value", "", _VALUES, "switch")(_writer(True))
register("New-Item ni", _PATH, "", "Name ItemType|Type Value|Target", "switch")(_writer(False))


@register("Tee-Object tee", _PATH, "Append", f"Variable {_VALUES}")
def _tee(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    _writer(False)(shell, bound, piped)
    for name in texts(bound.named.get("variable")):
        shell.state.set(Variable("", name.lower()), values.collapsed(given(bound, piped)))
    return given(bound, piped)


def _copier(moves: bool) -> cmdlets.Run:
    def copy(shell: Machine, bound: Bound, piped: Output | None) -> Output:
        for source in texts(given(bound, piped, "path")):
            for target in texts(bound.named.get("destination", ".")):
                windows.copy(shell.scan, source, target, shell.state.cwd)
            if moves:
                windows.change(shell.scan, source, shell.state.cwd, removes=True)
        return []

    return copy


_COPYING = (f"{_PATH} Destination|NewName", "", f"ToSession FromSession {_VALUES}", "switch")
register("Copy-Item cpi copy cp", *_COPYING)(_copier(False))
register("Move-Item mi move mv Rename-Item rni ren", *_COPYING)(_copier(True))


@register("Remove-Item ri rm del erase rd rmdir Clear-Content clc", _PATH, "", _FILTERS, "switch")
def _remove(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    for path in _paths(bound, piped):
        if variable := _variable(path):
            shell.state.set(variable, None)
        else:
            windows.change(shell.scan, path, shell.state.cwd, removes=True)
    return []


@register("mkdir md", _PATH, "", "", "switch")
def _make_folder(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    for path in _paths(bound, piped):
        windows.change(shell.scan, path, shell.state.cwd)
    return list(_paths(bound, piped))


@register("Expand-Archive", f"{_PATH} DestinationPath")
def _expand_archive(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    scan, cwd = shell.scan, shell.state.cwd
    for path in _paths(bound, piped):
        for folder in texts(bound.named.get("destinationpath", os.path.splitext(path)[0])):
            windows.change(scan, folder, cwd)
            if DOWNLOADED in _read(shell, path) and not scan.workspace.is_folder(windows.slashed(folder), cwd):
                scan.workspace.download_into(windows.slashed(folder), cwd)
    return []


def _mover(pushes: bool) -> cmdlets.Run:
    def move(shell: Machine, bound: Bound, piped: Output | None) -> Output:
        cwd = shell.state.cwd
        if pushes:
            shell.folders.append(cwd)
        for path in _paths(bound, piped):
            windows.report_share(shell.scan, path)
            shell.state.cwd = shell.scan.workspace.resolve(windows.slashed(path), cwd)
        return []

    return move


register("Set-Location sl cd chdir", _PATH)(_mover(False))
register("Push-Location pushd", _PATH)(_mover(True))


@register("Pop-Location popd")
def _pop_location(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    shell.state.cwd = shell.folders.pop() if shell.folders else shell.state.cwd
    return []


@register("Get-Location gl pwd")
def _get_location(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [shell.state.cwd]


@register("Resolve-Path rvpa Convert-Path cvpa Get-Item gi", _PATH, "", _VALUES, "switch")
def _resolve_path(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    def resolved(path: str) -> Value:
        if variable := _variable(path):
            return shell.state.get(variable)
        if windows.report_share(shell.scan, path):
            return path
        return UNKNOWN if "*" in path else shell.scan.workspace.resolve(windows.slashed(path), shell.state.cwd)

    return [resolved(path) for path in _paths(bound, piped)]


@register("Get-ChildItem gci ls dir", f"{_PATH} Filter", "File Directory", f"Depth {_FILTERS}", "switch")
def _list(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    """Scripts are listed by name, since a loop over them may run them. Other files are not."""
    output: Output = []
    for path in texts(given(bound, piped, "path")) or ["."]:
        pattern = windows.slashed(members.join_path(path, bound.named.get("filter")))
        is_followed = not windows.report_share(shell.scan, path) and pattern.endswith((".ps1", ".psm1", ".psd1"))
        found = is_followed and "recurse" not in bound.named and shell.scan.workspace.glob(pattern, shell.state.cwd)
        output += [shell.scan.workspace.resolve(name, shell.state.cwd) for name in found] if found else [UNKNOWN]
    return output


@register("Join-Path", "Path ChildPath", "Resolve", "AdditionalChildPath")
def _join_path(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    rest = [bound.named.get("childpath"), *values.items(bound.named.get("additionalchildpath")), *bound.rest]
    return [values.lift(members.join_path, path, *rest) for path in given(bound, piped, "path")]


@register("Split-Path", _PATH, "Parent Leaf", "", "switch")
def _split_path(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    is_followed = bound.named.keys() <= {"path", "parent", "leaf", "resolve"}
    parts = [os.path.split(windows.slashed(path)) for path in _paths(bound, piped)]
    if not is_followed:
        return [derived(*part) for part in parts]
    return [(leaf if "leaf" in bound.named else parent) or derived(parent, leaf) for parent, leaf in parts]
