"""The cmdlets that are part of the language: they run blocks, or pass values on."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from netguard.scan import windows
from netguard.scan.alternatives import is_hole, options
from netguard.scan.languages.pwsh import binding, documents, flow, members, operators, values
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Script, Variable
from netguard.scan.languages.pwsh.values import Table, Value, derived, items, lift, text, texts
from netguard.scan.values import OPAQUE, UNKNOWN

Run = Callable[[Machine, Bound, Output | None], Output]


class Cmdlet(NamedTuple):
    signature: binding.Signature
    run: Run


def register(names: str, *parameters: str) -> Callable[[Run], Run]:
    """`parameters` are those of `binding.signature`."""

    def add(run: Run) -> Run:
        CMDLETS.update(dict.fromkeys(names.lower().split(), Cmdlet(binding.signature(*parameters), run)))
        return run

    return add


CMDLETS: dict[str, Cmdlet] = {}
_TESTS = "eq ne gt ge lt le like notlike match notmatch contains notcontains in notin is isnot"


def given(bound: Bound, piped: Output | None, name: str = "inputobject") -> Output:
    return items(bound.named[name]) if name in bound.named else piped or []


def kept(shell: Machine, bound: Bound, output: Output) -> Output:
    """Apply the common parameters that copy a cmdlet's output into a variable."""
    for parameter in bound.named.keys() & {"outvariable", "ov", "pipelinevariable", "pv"}:
        for name in texts(bound.named[parameter]):
            shell.state.set(Variable("", name.lower()), output if parameter[0] == "o" else values.join(output))
    return output


@register("ForEach-Object foreach %", "Process|Parallel|MemberName", "", "Begin End InputObject ArgumentList")
def for_each(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    named, output = bound.named, list[Value]()
    blocks = [*items(named.get("process")), *bound.rest]
    if blocks and type(blocks[0]) is str and not is_hole(blocks[0]):
        name, arguments = blocks[0].lower(), [*blocks[1:], *items(named.get("argumentlist"))]
        sent = given(bound, piped)
        is_method = arguments or name.startswith(("to", "trim")) or any(shell.has_code(one, name) for one in sent[:1])
        return [one for item in sent for one in items(shell.member(item, name, arguments if is_method else None))]
    first = items(named.get("begin")) or ([blocks.pop(0)] if len(blocks) > 1 else [])
    last = items(named.get("end")) or ([blocks.pop()] if len(blocks) > 1 else [])
    for block in first:
        output += shell.apply(block, None)
    sent = given(bound, [None] if piped is None else piped)
    flow.each(shell, sent, lambda item: output.extend(one for block in blocks for one in shell.apply(block, item)))
    return output + [item for block in last for item in shell.apply(block, None)]


@register("Where-Object where ?", "Property|FilterScript Value", f"{_TESTS} Not", "InputObject", "switch")
def where(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    named, passed = bound.named, list[tuple[Value, bool | None]]()
    test = named.get("property")
    names = named.keys() - {"property", "value", "inputobject"}

    def keep(item: Value) -> None:
        if type(test) is Script:
            result = values.collapsed(shell.apply(test, item))
        elif names <= set(_TESTS.split()):
            result = lift(members.member, item, text(test).lower())
            for name in names:
                result = lift(operators.binary, f"-{name}", result, named.get("value"), shell.scan.budget)
        else:
            result = UNKNOWN
        if (known := values.truth(result)) is not False:
            passed.append((item, known))

    flow.each(shell, given(bound, piped), keep)
    found = [item for item, _ in passed]
    return found if all(known for _, known in passed) else values.shuffled(found)


@register("Select-Object select", "Property", "Unique", "ExpandProperty ExcludeProperty First Last Skip Index")
def _select(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    named, output = bound.named, list[Value]()

    def project(item: Value) -> None:
        if "expandproperty" in named:
            output.extend(items(lift(members.member, item, text(named["expandproperty"]).lower())))
            return
        columns = [
            Table("hashtable", [("e", one)]) if type(one) is Script else one for one in items(named.get("property"))
        ]
        added = [_calculated(shell, one, item) for one in columns if type(one) is Table]
        old = item.pairs() if type(item) is Table else [(UNKNOWN, derived(item))]
        is_blank = item == "" and bool(columns)  # `'' | Select-Object A, B` makes an empty object
        output.append(Table("pscustomobject", old + added) if added or is_blank else item)

    sent = _chosen(given(bound, piped), named)
    flow.each(shell, sent, project)
    return output


def _chosen(sent: Output, named: dict[str, Value]) -> Output:
    counts = {name: named[name] for name in ("first", "last", "skip", "index") if name in named}
    if any(type(count) is not int or count < 0 for count in counts.values()) or any(map(is_hole, sent)):
        return values.shuffled(sent) if counts else sent
    if "last" in counts:
        return sent[-counts["last"] :] if len(counts) == 1 else values.shuffled(sent)
    if "index" in counts:
        return sent[counts["index"] :][:1]
    return sent[counts.get("skip", 0) :][: counts.get("first")]


def _calculated(shell: Machine, column: Table, item: Value) -> tuple[str, Value]:
    name = next((text(value) for key, value in column.entries.items() if key[:1] in ("n", "l")), UNKNOWN)
    source = next((value for key, value in column.entries.items() if key[:1] == "e"), None)
    if type(source) is Script:
        return name, values.collapsed(shell.apply(source, item))
    return name, lift(members.member, item, text(source).lower())


@register("Sort-Object sort Get-Unique gu", "Property", "Descending Unique Stable CaseSensitive")
def _sort(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    sent = given(bound, piped)
    run_blocks(shell, bound, sent)
    return values.shuffled(sent)


@register("Format-Table ft Format-List fl Format-Wide fw Measure-Object measure", "Property")
def _summarise(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    run_blocks(shell, bound, given(bound, piped))
    return [derived(piped)]


@register("Group-Object group", "Property", "NoElement AsHashTable|AHT AsString CaseSensitive")
def _group(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    """Each item is taken for a group of its own."""
    key, output = bound.named.get("property"), list[Value]()

    def one(item: Value) -> None:
        _, name = _calculated(shell, Table("hashtable", [("e", key)]), item) if key else ("", item)
        output.append(Table("groupinfo", [("Name", name), ("Group", [item])]))

    flow.each(shell, given(bound, piped), one)
    return [derived(piped)] if "ashashtable" in bound.named else values.shuffled(output)


@register("New-Module nmo", "ScriptBlock", "AsCustomObject ReturnResult", "Name ArgumentList")
def _new_module(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    for block in (*bound.named.values(), *bound.rest):
        if type(block) is Script:
            shell.call(block, items(bound.named.get("argumentlist")), dotted=True)
    return [UNKNOWN]


def run_blocks(shell: Machine, bound: Bound, sent: Output) -> None:
    """Run each block among the arguments, those of calculated properties too, on each item."""
    arguments = [item for value in (*bound.named.values(), *bound.rest) for item in items(value)]
    inner = [value for one in arguments if type(one) is Table for value in one.entries.values()]
    if blocks := [one for one in arguments + inner if type(one) is Script]:
        flow.each(shell, sent, lambda item: [shell.apply(block, item) for block in blocks])


@register("Write-Output echo write", "InputObject", "NoEnumerate", "", "text")
def _echo(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [*given(bound, piped), *bound.rest]


@register(
    "Out-Null Out-Host oh Write-Host Write-Verbose Write-Warning Write-Error Write-Debug Write-Progress "
    "Write-Information Start-Sleep sleep Set-StrictMode Set-PSDebug Set-ExecutionPolicy Export-ModuleMember"
)
def _show(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return []


@register("Out-String", "", "Stream NoNewline")
def _out_string(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [values.lines(given(bound, piped))]


@register("Join-String", "Property Separator", "", "OutputPrefix|op OutputSuffix|os")
def _join_string(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    before, separator, after = (text(bound.named.get(name)) for name in ("outputprefix", "separator", "outputsuffix"))
    run_blocks(shell, bound, given(bound, piped))
    sent = [derived(piped)] if "property" in bound.named else given(bound, piped)
    return [before + values.joined_text(separator, sent) + after]


@register("Get-Date Get-Random New-Guid", "", "", "InputObject")
def _varying(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    choices = given(bound, piped) or [item for value in bound.rest if type(value) is list for item in value]
    return [values.join(choices) if choices else OPAQUE]


@register("Invoke-Expression iex", "Command")
def _invoke_expression(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [item for source in texts(given(bound, piped, "command")) for item in shell.evaluate(source)]


@register("Set-Alias sal New-Alias nal", "Name Value", "", "Scope")
def _set_alias(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    name, level = (text(bound.named.get(key)).lower() for key in ("name", "scope"))
    shell.state.set(Variable("alias", name), bound.named.get("value"), level)
    return []


@register("Set-Variable sv set New-Variable nv", "Name Value", "", "Scope")
def _set_variable(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    for name in texts(bound.named.get("name")):
        variable = Variable(text(bound.named.get("scope")).lower(), name.lower())
        shell.state.set(variable, bound.named.get("value", values.collapsed(piped or [])))
    return []


@register("Get-Variable gv", "Name", "ValueOnly")
def _get_variable(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    value = shell.state.get(Variable("", text(bound.named.get("name")).lower()))
    return items(value) if "valueonly" in bound.named else [Table("psvariable", [("Value", value)])]


@register("Get-Command gcm Get-Alias gal", "Name", "All Syntax ListImported")
def _get_command(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    """A command is held as its name, which is also what `.Source` and `.Path` then give."""
    return [UNKNOWN if "*" in name or "?" in name else name for name in texts(bound.named.get("name", UNKNOWN))]


@register("Add-Member", "MemberType|Type Name|NotePropertyName Value|NotePropertyValue", "", "InputObject")
def _add_member(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    named = bound.named
    keys = (
        ("name", "value") if "value" in named else ("membertype", "name")
    )  # without a type, both come one place early
    name, value = map(named.get, keys)
    for owner in given(bound, piped):
        if type(value) is Script and text(named.get("membertype")).lower() == "scriptproperty":  # read at any time
            shell.put(owner, name, values.collapsed(shell.call(value, variables={"this": owner})))
        else:
            shell.put(owner, name, value)
    return given(bound, piped) if "passthru" in named else []


@register("ConvertFrom-Json", "InputObject", "AsHashtable NoEnumerate")
def _from_json(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return items(documents.from_json(values.lines(given(bound, piped))))


@register("ConvertTo-Json", "InputObject", "Compress AsArray EnumsAsStrings")
def _to_json(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [documents.to_json(values.collapsed(given(bound, piped)), shell.scan.budget)]


@register("ConvertFrom-Csv", "InputObject Delimiter", "UseCulture", "Header")
def from_csv(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    delimiter, header = text(bound.named.get("delimiter", ",")), texts(bound.named.get("header"))
    return documents.from_csv(values.lines(given(bound, piped)), delimiter, header)


@register("ConvertFrom-StringData", "StringData")
def _from_string_data(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    return [documents.from_settings(values.lines(given(bound, piped, "stringdata")))]


@register(
    "Start-Process saps start Invoke-Item ii",
    "FilePath|Path|LiteralPath ArgumentList|Args",
    "",
    "WorkingDirectory Verb WindowStyle RedirectStandardOutput|RSO RedirectStandardError|RSE RedirectStandardInput|RSI "
    "Environment",
    "switch",
)
def _start_process(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    named = bound.named
    with shell.scan.watch() as watch:
        start(shell, given(bound, piped, "filepath"), named.get("argumentlist"), named.get("workingdirectory"))
    for path in texts(named.get("redirectstandardoutput")):
        windows.write(shell.scan, path, shell.state.cwd, watch.output())
    return [UNKNOWN] if "passthru" in bound.named else []


def start(shell: Machine, programs: Value, arguments: Value, folder: Value = None) -> None:
    """The arguments are joined into one line, which the program splits again."""
    line = lift(lambda one: lift(lambda *words: values.joined_text(" ", words), *items(one)), arguments)
    cwd = shell.scan.workspace.resolve(windows.slashed(text(folder)), shell.state.cwd) if folder else shell.state.cwd
    for program in texts(programs):
        for written in options(line):
            for invocation in shell.invocations(program, *windows.split_arguments(written)):
                windows.open_with_shell(shell.scan, replace(invocation, cwd=cwd))
