"""The .NET and COM types that are described as data, in `rules/libraries/pwsh-dotnet.yaml`."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from netguard import shipped
from netguard.scan import endpoints, windows
from netguard.scan.languages.pwsh import (
    destinations,
    members,
    values,
)
from netguard.scan.languages.pwsh.machine import Machine
from netguard.scan.languages.pwsh.values import Table, Value, collapsed, derived, lift, text, texts
from netguard.scan.values import UNKNOWN


@functools.lru_cache(1024)
def rule_of(type_name: str) -> Mapping[str, Any]:
    """By the last part of the name, as `using namespace` makes the rest optional. Its methods are by name."""
    raw = shipped.table("libraries/pwsh-dotnet", lower_case=True).get(
        re.sub(r"(?:\.[0-9]+)+$", "", type_name).rpartition(".")[2], {}
    )
    calls = {name: roles for names, roles in raw.get("calls", {}).items() for name in names.lower().split()}
    return {**raw, "calls": calls}


def apply_rule(shell: Machine, target: Value, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    """Apply a call's rule: see the head of `pwsh-dotnet.yaml`."""
    rule = rule_of(owner)
    words = rule["calls"].get(name, "").lower().split()
    made = next((Table(word[1:]) for word in words if word[0] == ">"), None)
    holder = made or (target if type(target) is Table else Table())
    given = _by_role(shell, words, holder, arguments)
    with shell.scan.watch() as watch:
        _report(shell, given, holder, rule)
    result = watch.output(derived(target, *arguments))
    content = values.lines(given["content"][0]) if "content" in given else result
    destinations.write_outputs(shell, given, content)
    read = _files_and_code(shell, given, name, content)
    return made or read or result


def _by_role(shell: Machine, words: list[str], holder: Table, arguments: Sequence[Value]) -> destinations.Given:
    """A word is the next argument's role, `.name` to keep it in the object, or `role=name` to use what is kept."""
    given: destinations.Given = {}
    for word, argument in zip([word for word in words if word[0] != ">" and "=" not in word], arguments, strict=False):
        if word[0] == ".":
            shell.put(holder, word[1:], argument)
        else:
            given.setdefault(word, []).append(argument)
    for role, _, key in (word.partition("=") for word in words if "=" in word):
        if key in holder.entries and role not in given:
            given[role] = [holder.entries[key]]
        elif role in ("url", "host", "connection") and role not in given:
            given[role] = [UNKNOWN]
    return given


def _report(shell: Machine, given: destinations.Given, holder: Table, rule: Mapping[str, Any]) -> None:
    # Alone, the first argument of a socket is its local end. Of an unknown object, only a number shows a port.
    if "peer" in given and "port" in given and (rule is not rule_of("*") or type(given["port"][0]) is int):
        given["host"] = given["peer"]
    for role in given.keys() & {"url", "host", "proxy"}:
        given[role] = [destinations.address(value) for value in given[role]]
    if base := holder.entries.get("baseaddress"):
        given["url"] = [lift(_on_base, base, url) for url in given.get("url", ())]
    for program in given.get("program", [])[:1]:
        if type(program) is Table:
            given["program"] = [program.entries.get("filename", UNKNOWN)]
            given["arguments"] = [program.entries.get("arguments") or program.entries.get("argumentlist")]
    given = {role: found for role, found in given.items() if found}
    given.setdefault("port", [rule.get("port")])
    destinations.report(shell, given, rule.get("scheme"), uses_proxy="proxies" in rule)


def _on_base(base: Value, url: Value) -> Value:
    return members.combine_uri(base, text(url)) if not endpoints.has_scheme(text(url)) else url


def _files_and_code(shell: Machine, given: destinations.Given, name: str, content: str) -> Value:
    scan, cwd = shell.scan, shell.state.cwd
    for role in given.keys() & {"changed", "removed"}:
        for path in texts(given[role]):
            windows.change(scan, path, cwd, removes=role == "removed")
    for path in texts(given.get("appended", [])):
        windows.write(scan, path, cwd, content, append=True)
    for line in texts(given.get("line", [])):
        scan.code("cmd", line, shell.invocations("cmd")[0])
    for source in texts(given.get("code", [])):
        shell.evaluate(source)
    if templates := texts(given.get("template", [])):
        return values.join(collapsed(shell.evaluate(f'@"\n{template}\n"@')) for template in templates)
    read = [windows.read(scan, path, cwd) for path in texts(given.get("input", []))]
    return collapsed([line for one in read for line in values.from_lines(one)]) if "lines" in name else collapsed(read)
