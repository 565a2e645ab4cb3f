"""The cmdlets that are described as data, in `rules/libraries/pwsh.yaml`."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from netguard import shipped
from netguard.model import REGISTRY_PREFIX, GapKind
from netguard.scan.alternatives import options
from netguard.scan.languages.pwsh import binding, cmdlets, files, flow, strings, values
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.destinations import Given, in_role, report, write_outputs
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Script, Variable
from netguard.scan.languages.pwsh.values import Flag, Table, Value, items, texts
from netguard.scan.values import UNKNOWN, is_known

_VERBS = frozenset(
    """add approve assert backup block build checkpoint clear close compare complete compress confirm connect convert
    convertfrom convertto copy debug deny deploy disable disconnect dismount edit enable enter exit expand export find
    format get grant group hide import initialize install invoke join limit lock measure merge mount move new open
    optimize out ping pop protect publish push read receive redo register remove rename repair request reset resize
    resolve restart restore resume revoke save search select send set show skip split start step stop submit suspend
    switch sync test trace unblock undo uninstall unlock unprotect unpublish unregister update use wait watch
    write""".split()
)


class Rule(NamedTuple):
    signature: binding.Signature
    roles: Mapping[str, str]  # by parameter
    raw: Mapping[str, Any]


def _rules() -> Mapping[str, Any]:
    return shipped.table("libraries/pwsh", lower_case=True)


@functools.cache
def _wildcards() -> re.Pattern[str]:
    patterns = [name for name in _rules() if "*" in name]
    return re.compile("|".join(f"({name.replace('*', '.*')})" for name in patterns))


@functools.lru_cache(1024)
def _rule(name: str) -> Rule:
    rules = _rules()
    if name not in rules:
        found = _wildcards().fullmatch(name)
        assert found and found.lastindex  # the last rule is for every name
        name = [pattern for pattern in rules if "*" in pattern][found.lastindex - 1]
    raw = rules[name]
    raw = {**rules[raw["like"].lower()], **raw} if "like" in raw else raw
    roles = {names: role for key, role in raw.get("roles", {}).items() for names in key.lower().split()}
    named = " ".join([*roles, raw.get("values", "")])
    switches = f"{raw.get('switches', '')} {' '.join(raw.get('ports', ()))}"
    known = binding.signature(raw.get("positional", ""), switches, named, raw.get("others", "value"))
    return Rule(known, {names.partition("|")[0]: role for names, role in roles.items()}, raw)


def knows(name: str) -> bool:
    return name in _rules()


def unaliased(name: str) -> str:
    return str(_rules().get(name.lower(), {}).get("aliases", {}).get(name.lower(), name))


def has_verb(name: str) -> bool:
    """`apt-get` and `docker-compose` are programs."""
    return name.partition("-")[0] in _VERBS


def suits_web_cmdlet(arguments: Sequence[Value]) -> bool:
    """`curl` is Invoke-WebRequest in Windows PowerShell, and the real one elsewhere."""
    names = [*_rule("invoke-webrequest").signature.names]
    written = [argument.name.lower() for argument in arguments if type(argument) is Flag]
    fits = all(any(name.startswith(flag) for name in names) for flag in written)
    return fits and any(len(flag) > 2 and flag != "ssl" for flag in written)  # `-sSL` is no `-SslProtocol`


def run_cmdlet(shell: Machine, name: str, arguments: Sequence[Value], piped: Output | None) -> Output:
    rule = _rule(name)
    bound = binding.bind(rule.signature, [*_defaults(shell, name), *arguments])
    output: Output = []
    if piped is None or "piped" not in rule.raw:
        output = _apply(shell, rule, bound, piped)
    else:

        def one(item: Value) -> None:
            output.extend(_apply(shell, rule, _piped(shell, rule, bound, item), [item]))

        flow.each(shell, piped or [None], one)
    return cmdlets.kept(shell, bound, output)


def _defaults(shell: Machine, name: str) -> list[Value]:
    found = [flag for flag in binding.splatted(shell.state.find("psdefaultparametervalues")) if type(flag) is Flag]
    return [
        Flag(parts[2], flag.value) for flag in found if strings.is_like(name, (parts := flag.name.partition(":"))[0])
    ]


def _piped(shell: Machine, rule: Rule, bound: Bound, item: Value) -> Bound:
    """An object gives the parameters that are named like its properties; a block gives one from `$_`."""
    named = {
        name: values.collapsed(shell.apply(value, item)) if type(value) is Script and name != "scriptblock" else value
        for name, value in bound.named.items()
    }
    if type(item) is Table and item.type == "pscustomobject":
        found = {rule.signature.names.get(key, key): value for key, value in item.entries.items()}
    else:
        found = {rule.raw["piped"].lower(): item}
    return Bound(found | named, bound.rest)


def _apply(shell: Machine, rule: Rule, bound: Bound, piped: Output | None) -> Output:
    named, raw = bound.named, rule.raw
    given = _by_role(shell, rule, bound)
    _follow_repositories(shell, given)
    given.setdefault("port", _ports(raw, named, given.pop("service", [])))
    with shell.scan.watch() as watch:
        report(shell, given, raw.get("scheme"), uses_proxy="proxies" in raw and "noproxy" not in named)
        if "default" in raw and not _names_a_place(given):
            _report_default(shell, raw["default"])
    result = watch.output(values.derived(piped, *named.values()))
    write_outputs(shell, given, result)
    is_silent = ("silent" in raw or "output" in given) and "passthru" not in named
    return _run_blocks(shell, given, bound, piped) or ([] if is_silent else [result])


def _by_role(shell: Machine, rule: Rule, bound: Bound) -> Given:
    given: Given = {}
    for name, value in bound.named.items():
        role = rule.roles.get(name) or rule.raw.get("rest")
        if role and value is not True:
            given.setdefault("block" if role == "host" and type(value) is Script else role, []).append(value)
    given.setdefault(rule.raw.get("rest", "skip"), []).extend(bound.rest)
    for variable, role in rule.raw.get("variables", {}).items():
        given.setdefault(role, [shell.state.get(Variable("", variable.lower()))])
    return given


def _ports(raw: Mapping[str, Any], named: Mapping[str, Value], services: list[Value]) -> list[Value]:
    """Where no port is given: that of a named service, else the one that a switch selects, else the usual one."""
    if names := texts(services):
        return [raw.get("services", {}).get(name.lower(), UNKNOWN) for name in names]
    chosen = [port for name, port in raw.get("ports", {}).items() if values.truth(named.get(name.lower())) is not False]
    chosen += [port for name, port in raw.get("portsByParameter", {}).items() if name.lower() in named]
    return chosen[:1] or [raw.get("port")]


def _follow_repositories(shell: Machine, given: Given) -> None:
    """A name stands for the place that it was registered with, which is not known if that was done elsewhere."""
    registered = shell.statics.setdefault("repositories", Table())
    for name in in_role(given, "registers"):
        shell.put(registered, name, values.join(given.get("source", []) + given.get("kept", [])))
    for name in in_role(given, "repository"):
        if name.lower() not in ("psgallery", "nuget", "nuget.org") or name.lower() in registered.entries:
            place = name if re.search(r"[/\\]", name) else registered.entries.get(name.lower(), UNKNOWN)
            given.setdefault("source", []).append(place)


def _names_a_place(given: Given) -> bool:
    return "host" in given or any(re.search(r"[/\\]", one) or not is_known(one) for one in in_role(given, "source"))


def _report_default(shell: Machine, default: str) -> None:
    if default.startswith(REGISTRY_PREFIX):
        shell.scan.registry(default.removeprefix(REGISTRY_PREFIX))
    elif default == "unknown":
        shell.scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    else:
        shell.scan.url(default)


def _run_blocks(shell: Machine, given: Given, bound: Bound, piped: Output | None) -> Output:
    """A command may run any block that it is given."""
    arguments = items(bound.named.get("argumentlist"))
    output: Output = []
    for value in (*bound.named.values(), *bound.rest):
        for block in options(value):
            if type(block) is Script:
                output += shell.call(block, arguments, piped, variables={"_": values.derived(piped)})
    for block in given.get("block", ()):
        for source in [option for option in options(block) if type(option) is str]:
            output += shell.evaluate(source)
    for path in in_role(given, "script"):
        output += files.run_script(shell, path, arguments, None, dotted=False)
    return output
