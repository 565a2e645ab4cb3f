"""A file of the policy as YAML, checked against its schema, with errors that give the line."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from netguard import yamlfile
from netguard.errors import InvalidPolicy, suggest
from netguard.paths import ENVIRONMENT
from netguard.policy.schema.base import Section
from netguard.yamlfile import InvalidYaml, Node

ROW_IDS = ("dsh-netguard", "netguard")

S = TypeVar("S", bound=Section)
Location = Sequence[str | int]

_EXPECTED = {
    "tuple_type": "must be a list, such as `[a, b]`",
    "string_type": "must be text; put it in quotes, and leave no empty `-` line",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "model_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "bool_parsing": "must be `true` or `false`",
    "int_parsing": "must be a whole number",
    "missing": "is missing",
}


def parse_document(source: bytes | str, file: Path) -> Node | None:
    try:
        return yamlfile.parse(source)
    except InvalidYaml as error:
        raise InvalidPolicy(f"{file}:{error.line}: {error.problem}") from None


def config_node(source: bytes | str, file: Path) -> Node:
    """The file's mapping, or the `config` of netguard's row in a dsh `cordis.patch.yml`."""
    node = parse_document(source, file)
    if node is None:
        raise InvalidPolicy(f"{file}: it is empty, so its mode is not known; write `mode: audit` or `mode: enforce`")
    if isinstance(node.value, list):
        configs = [config for name in ROW_IDS for row in find_rows(node, name) if (config := row.get("config"))]
        if not configs:
            raise InvalidPolicy(
                f"{file}:{node.line}: a policy is a mapping such as `allow: [example.com]`, "
                "or a list with an `- id: dsh-netguard` row that has a `config`"
            )
        node = configs[0]
    for part in node.walk():
        if part.tag and part.tag.endswith(":js"):
            raise InvalidPolicy(f"{file}:{part.line}: netguard does not run `!!js`; write the value out")
    return node


def find_rows(document: Node, row_id: str) -> list[Node]:
    """The rows of a `cordis.patch.yml` with this id, the one that takes effect (the last) first."""
    return [row for row in _rows(document) if (name := row.get("id")) and name.value == row_id][::-1]


def _rows(node: Node | None) -> Iterator[Node]:
    """Rows stand at the top, under `insert`, and in the `config` list of a group; never in a plugin's own settings."""
    for row in node.value if node and isinstance(node.value, list) else ():
        yield row
        yield from _rows(row.get("insert"))
        yield from _rows(row.get("config"))


def validate(
    section: type[S], node: Node | None, file: Path, env: Mapping[str, str] = ENVIRONMENT, within: Location = ()
) -> S:
    """`within` is where the node stands in its file."""
    try:
        return section.model_validate((node and node.plain()) or {}, context=env)
    except pydantic.ValidationError as errors:
        error = errors.errors(include_input=False)[0]
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        problem = f"unknown key; {suggest(str(location[-1]), _keys_at(section, location[:-1]))}"
    else:
        problem = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input ", "", 1)
    raise located(file, node.line_of(location) if node else 1, (*within, *location), problem)


def require_values(node: Node, keys: Sequence[str], file: Path, within: Location = ()) -> None:
    """Read as absent, a half-typed `mode:` or `until:` would allow more than was meant."""
    for key in keys:
        if (given := node.get(key)) and given.value is None:
            raise located(file, given.line, (*within, key), "has no value; give it one, or remove it")


def located(file: Path, line: int, location: Location, problem: str) -> InvalidPolicy:
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    return InvalidPolicy(f"{file}:{line}: {key or 'the file'}: {problem}")


def _keys_at(section: type[Section], location: Location) -> list[str]:
    """The valid keys at a place in the file, found by following the fields' types."""
    for step in location:
        fields = {field.alias or name: field for name, field in section.model_fields.items()}
        if step in fields:
            section = next(_sections_in(fields[str(step)].annotation), section)
    return [field.alias or name for name, field in section.model_fields.items()]


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if inner := getattr(annotation, "__args__", ()):
        for each in inner:
            yield from _sections_in(each)
    elif isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
