"""Program rules: the YAML in `rules/programs` and the user's own files, checked and turned into tables."""

import functools
import importlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from netguard import yamlfile
from netguard.errors import InvalidPolicy
from netguard.model import SERVICE_PREFIX, Access
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import ATTACHED, REST, Arguments, OptionTable
from netguard.shipped import Entry, Table, load, parse, services, table

Handler = Callable[[Scan, Invocation, Arguments], str]

ROLES = frozenset(
    """url urls input source host port proxy command line shell script folder variable output changed method quit
    skip""".split()
)
_KEYS = {
    **dict.fromkeys("handler like style abbreviations optionsEnd values pairs flags attached rest".split(), str),
    **dict.fromkeys("operands scheme port default proxies stdin only otherUrls".split(), str),
    **dict.fromkeys("words access reads writes".split(), str),
    **dict.fromkeys(("options", "env", "subcommands", "examples"), dict),
}
_CHOICES = {
    "style": ("getopt", "pflag", "words"),
    "abbreviations": ("true", "false"),
    "proxies": ("true", "false"),
    "stdin": ("shell", "urls"),
    "access": ("read", "write"),
    "otherUrls": ("count", "fallback", "text"),
}
_UNREAD_BY_HANDLERS = frozenset({"operands", "env", "scheme", "port", "default", "only", "proxies", "stdin"})
_READS_OPERANDS = frozenset({"handler", "operands", "env", "default", "subcommands", "stdin"})
_ARITIES = {"flags": 0, "values": 1, "pairs": 2, "attached": ATTACHED, "rest": REST}
_USUAL_TASKS = "(tasks)"
_VERSIONED = re.compile(r"(.*?[a-z])-?[0-9.]+")


class Rule(NamedTuple):
    table: OptionTable
    option_roles: Mapping[str, str]
    operand_roles: Sequence[str]  # by position; the last one repeats if it ends in `...`
    env_roles: Mapping[str, str]
    scheme: str | None
    port: str | None
    default: Sequence[str]  # where it connects when nothing says: hosts, `registry:NAME`, `service:NAME` or `unknown`
    subcommands: Mapping[str, "Rule"]
    handler: Handler | None
    proxies: bool = False  # it obeys `https_proxy` and the like
    stdin: str | None = None  # the role of standard input when no argument has one
    only: Sequence[str] = ()  # the default applies only with one of these options
    other_urls: str = "count"  # what a URL means in an argument that has no role
    words: frozenset[str] = frozenset()  # operands that may stand in an outline, beside the subcommands
    access: Access | None = None  # the direction, unless a word or option in `reads` or `writes` gives another
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()


_NO_PARENT = Rule(OptionTable({}), {}, (), {}, None, None, (), {}, None)
_used: dict[str, Rule] = {}  # the shipped rules that calls have used, by name


class Rules:
    """Every program by name. A rule is compiled when a call first uses it; the user's are checked at once."""

    def __init__(self, own_files: Sequence[str] = ()) -> None:
        self._own = {name: rule for file in own_files for name, rule in _own_rules(Path(file)).items()}

    def find(self, program: str) -> Rule | None:
        if rule := self._own.get(program) or _used.get(program):
            return rule
        name = self.name_of(program)
        return None if name is None else self._own.get(name) or shipped_rule(name)

    def name_of(self, program: str) -> str | None:
        """`/usr/bin/Python3.12.exe` is `python` unless a rule names it more closely. None if it has no rule."""
        if program in _used:
            return program
        name = plain_name(program)
        if name in self._own or name in shipped().entries:
            return name
        found = _VERSIONED.fullmatch(name[:100])
        return found[1] if found and (found[1] in self._own or found[1] in shipped().entries) else None


def plain_name(program: str) -> str:
    name = program.replace("\\", "/").rpartition("/")[2].lower().replace(" ", "-")
    return name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat") if "." in name else name


def _own_rules(file: Path) -> dict[str, Rule]:
    own: dict[str, Rule] = {}
    for name, raw, where in read_file(file):
        if name in own:
            raise InvalidPolicy(f"{where}: this program has a rule already; keep one")
        own[name] = _compile(raw, where)
        if own[name].handler and (idle := _UNREAD_BY_HANDLERS & raw.keys()):
            raise InvalidPolicy(f"{where}: `{min(idle)}` has no effect on a rule whose arguments are read by code")
    return own


def shipped() -> Table:
    return table("programs/*", lower_case=True)


def shipped_rule(name: str) -> Rule | None:
    if name not in _used and (entry := shipped().entries.get(name)):
        _used[name] = _compile_shipped(entry)
    return _used.get(name)


@functools.cache
def _compile_shipped(entry: Entry) -> Rule:
    return _compile(parse(entry), str(entry.file))


def read_file(file: Path) -> Iterator[tuple[str, Any, str]]:
    """Name, rule and place. A key lists the names of one program, with spaces between."""
    try:
        document = yamlfile.parse(file.read_bytes())
    except OSError as error:
        raise InvalidPolicy(f"{file}: cannot read this rule file: {error.strerror}") from None
    except yamlfile.InvalidYaml as error:
        raise InvalidPolicy(f"{file}:{error.line}: {error.problem}") from None
    if document and not isinstance(document.value, dict):
        raise InvalidPolicy(f"{file}:{document.line}: a rule file maps program names to their rules")
    for names, node in document.value.items() if document and isinstance(document.value, dict) else ():
        raw = node.plain() or {}
        yield from ((name.lower(), raw, f"{file}:{node.line}: {name}") for name in names.split())


def _compile(raw: Any, where: str, parent: Rule = _NO_PARENT) -> Rule:
    try:
        return _build(_completed(raw), where, parent)
    except ValueError as error:
        raise InvalidPolicy(f"{where}: {error}") from None


def _completed(raw: Any) -> dict[str, Any]:
    """Checked, and laid over the shipped rule that it is `like`: option lists and mappings add up."""
    _check(raw)
    if "like" not in raw:
        return dict(raw)
    base = _completed(shipped()[_one_of(raw["like"], shipped(), "shipped rule")])
    lists = {
        key: f"{base[key]} {raw[key]}" for key in (*_ARITIES, "words", "reads", "writes") if key in base and key in raw
    }
    mappings = {key: base[key] | raw[key] for key in base if key in raw and _KEYS[key] is dict}
    return {**base, **raw, **lists, **mappings}


def _check(raw: Any) -> None:
    if not isinstance(raw, dict):
        raise ValueError("a rule is a mapping, such as `{operands: url}`; write `{}` for an inert program")
    for key, value in raw.items():
        if not isinstance(value, _KEYS[_one_of(key, _KEYS, "key")]):
            shape = "a mapping" if _KEYS[key] is dict else "text, with spaces between several words"
            raise ValueError(f"`{key}` must be {shape}")
        if key in _CHOICES:
            _one_of(value, _CHOICES[key], f"`{key}` value")
    for place in raw.get("default", "").split():
        if place.startswith(SERVICE_PREFIX):
            _one_of(place.removeprefix(SERVICE_PREFIX), services(), "service")
    if not raw.get("optionsEnd", "0").isdecimal():
        raise ValueError("`optionsEnd` must be a whole number")
    if not raw.get("port", "0").isdecimal() or int(raw.get("port", 0)) > 65535:
        raise ValueError("`port` must be a number up to 65535")


def _build(raw: Any, where: str, parent: Rule) -> Rule:
    """A subcommand inherits its parent's options, variables, scheme, port, words and direction."""
    own_roles = _roles(raw.get("options", {}))
    own_arity = _arities(raw, own_roles)
    inherited_roles = {name: role for name, role in parent.option_roles.items() if name not in own_arity}
    operand_roles = raw.get("operands", "").split()
    for role in operand_roles:
        _one_of(role.removesuffix("..."), ROLES, "role")
    subcommands: dict[str, Rule] = {}
    rule = Rule(
        table=OptionTable(
            arity={**parent.table.arity, **own_arity},
            style=raw.get("style", parent.table.style),
            abbreviations=_is_set(raw, "abbreviations", parent.table.abbreviations),
            operands_end_options=_options_end(raw, operand_roles),
        ),
        option_roles=inherited_roles | own_roles,
        operand_roles=operand_roles,
        env_roles={**parent.env_roles, **_roles(raw.get("env", {}))},
        scheme=raw.get("scheme", parent.scheme),
        port=raw.get("port", parent.port),
        default=raw.get("default", "").split(),
        subcommands=subcommands,
        handler=_handler(raw["handler"]) if "handler" in raw else None,
        proxies=_is_set(raw, "proxies", parent.proxies),
        stdin=raw.get("stdin"),
        only=raw.get("only", "").split(),
        other_urls=raw.get("otherUrls", "text" if _is_inert(raw, own_roles) else "count"),
    )
    rule = _with_words(rule, raw, parent)
    for names, inner in raw.get("subcommands", {}).items():
        subcommands.update(dict.fromkeys(names.split(), _compile(inner, f"{where} {names}", rule)))
    return rule


def _arities(raw: Any, roles: Mapping[str, str]) -> dict[str, int]:
    arity = {name: 0 if role == "quit" else 1 for name, role in roles.items()}
    for key, count in _ARITIES.items():
        arity.update(dict.fromkeys(raw.get(key, "").split(), count))
    for name in (*arity, *raw.get("only", "").split()):
        if name[0] not in "-+/":
            raise ValueError(f"write the option `{name}` with its dashes")
    return arity


def _options_end(raw: Any, operand_roles: Sequence[str]) -> int:
    if "optionsEnd" in raw:
        return int(raw["optionsEnd"])
    if "subcommands" in raw:
        return 1
    return next((at for at, role in enumerate(operand_roles, 1) if role in ("command", "line")), 0)


def _is_set(raw: Any, key: str, inherited: bool) -> bool:
    return bool(raw[key] == "true") if key in raw else inherited


def _is_inert(raw: Any, roles: Mapping[str, str]) -> bool:
    """A rule that gives nothing a role says that all arguments are only text."""
    return _READS_OPERANDS.isdisjoint(raw) and set(roles.values()) <= {"quit", "skip"}


def _with_words(rule: Rule, raw: Any, parent: Rule) -> Rule:
    words, reads, writes = (frozenset(raw.get(key, "").split()) for key in ("words", "reads", "writes"))
    if _USUAL_TASKS in words:
        words = words.union(load("tasks")["words"].split()) - {_USUAL_TASKS}
    # `publish` marks npm's subcommand, and is no word of `npm install publish`.
    words |= (reads | writes).difference(*map(str.split, raw.get("subcommands", ())))
    return rule._replace(
        words=words | parent.words,
        access=Access(raw["access"]) if "access" in raw else parent.access,
        reads=reads | parent.reads,
        writes=writes | parent.writes,
    )


def _roles(written: Mapping[str, Any]) -> dict[str, str]:
    return {name: _one_of(str(role), ROLES, "role") for names, role in written.items() for name in names.split()}


def _one_of(word: str, choices: Collection[str], kind: str) -> str:
    if word in choices:
        return word
    import difflib

    nearest = difflib.get_close_matches(word, choices, 1)
    listed = f"; choose from {', '.join(sorted(choices))}" if len(choices) < 30 else ""
    raise ValueError(f"unknown {kind} `{word}`" + (f"; did you mean `{nearest[0]}`?" if nearest else listed))


def _handler(name: str) -> Handler:
    module, _, function = name.rpartition(".")
    try:
        handler: Handler = getattr(importlib.import_module(f"netguard.scan.handlers.{module}"), function)
    except (ModuleNotFoundError, AttributeError):
        raise ValueError(f"unknown handler `{name}`; use `like` to borrow a shipped program's rule") from None
    return handler
