"""A file of the policy as YAML, checked against its schema, with errors that give the line."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from netguard import yamlfile
from netguard.errors import InvalidPolicy
from netguard.paths import ENVIRONMENT
from netguard.policy.schema.base import Section
from netguard.policy.schema.reading import InvalidValue, Location, read_section
from netguard.yamlfile import InvalidYaml, Node

ROW_IDS = ("dsh-netguard", "netguard")

S = TypeVar("S", bound=Section)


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
    may_have_tags = "!" in source if isinstance(source, str) else b"!" in source
    for part in node.walk() if may_have_tags else ():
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
    if node is None or node.value is None:
        node = Node({}, node.line if node else 1, None, None)
    try:
        return read_section(section, node, within, env)
    except InvalidValue as error:
        raise located(file, error.line, error.location, str(error)) from None


def located(file: Path, line: int, location: Location, problem: str) -> InvalidPolicy:
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    return InvalidPolicy(f"{file}:{line}: {key or 'the file'}: {problem}")
