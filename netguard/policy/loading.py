"""Find and read the policy, and say where it is wrong."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from netguard import paths, yamlfile
from netguard.errors import InvalidPolicy, why_unavailable
from netguard.policy.evaluator import Policy
from netguard.policy.lists import InvalidEntry, index_list, suggest
from netguard.policy.registries import registry_hosts
from netguard.policy.schema import Config
from netguard.policy.schema.base import Section
from netguard.yamlfile import InvalidYaml, Node

ROW_IDS = ("dsh-netguard", "netguard")

S = TypeVar("S", bound=Section)

_EXPECTED = {
    "tuple_type": "must be a list, such as `[a, b]`",
    "string_type": "must be text; put it in quotes, and leave no empty `-` line",
    "model_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "bool_parsing": "must be `true` or `false`",
    "int_parsing": "must be a whole number",
    "missing": "is missing",
}


def load_policy(path: str | os.PathLike[str] | None = None, env: Mapping[str, str] = os.environ) -> Policy:
    """The policy at `path`, else `$NETGUARD_POLICY`, else the user's; with none, audit mode and empty lists."""
    file = paths.policy_path(path, env)
    if not paths.named_policy_path(path, env) and not os.path.lexists(file):
        return parse_policy(b"", Path("default"), env)
    return parse_policy(read_file(file), file, env)


def parse_policy(source: bytes, file: Path, env: Mapping[str, str] = os.environ) -> Policy:
    node = config_node(source, file)
    config = validate(Config, node, file)
    registries = registry_hosts(paths.state_dir(env), env)
    try:
        return Policy(
            config,
            config.mode,
            allow=index_list("allow", config.allow, registries),
            ask=index_list("ask", config.ask, registries),
            deny=(index_list("deny", config.deny, registries),),
            opened=index_list("allowPrivateAddresses", config.allow_private_addresses, registries),
            registries=registries,
            name=file.name,
            uid=f"sha256:{hashlib.sha256(source).hexdigest()[:32]}",
        )
    except InvalidEntry as error:
        raise located(file, node, error.location, str(error)) from None


def read_file(file: Path) -> bytes:
    try:
        if file.exists() and not file.is_file():
            raise InvalidPolicy(f"{file}: not a regular file")
        with file.open("rb") as stream:
            return stream.read(yamlfile.MAX_BYTES + 1)
    except OSError as error:
        raise InvalidPolicy(f"{file}: {why_unavailable(error)}") from None


def parse_document(source: bytes | str, file: Path) -> Node | None:
    try:
        return yamlfile.parse(source)
    except InvalidYaml as error:
        raise InvalidPolicy(f"{file}:{error.line}: {error.problem}") from None


def config_node(source: bytes | str, file: Path) -> Node | None:
    """The file's mapping, or the `config` of netguard's row in a dsh `cordis.patch.yml`."""
    node = parse_document(source, file)
    if node and isinstance(node.value, list):
        rows = [row for name in ROW_IDS for row in find_rows(node, name) if row.get("config")]
        if not rows:
            raise InvalidPolicy(
                f"{file}:{node.line}: a policy is a mapping such as `allow: [example.com]`, "
                "or a list with an `- id: dsh-netguard` row that has a `config`"
            )
        node = rows[0].get("config")
    for part in node.walk() if node else ():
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


def validate(section: type[S], node: Node | None, file: Path) -> S:
    for key in ("mode", "enforce"):  # read as absent, a half-typed one would switch enforcement off unseen
        if node and (given := node.get(key)) and given.value is None:
            raise located(file, node, (key,), "has no value; give it one, or remove the line")
    try:
        return section.model_validate((node and node.plain()) or {})
    except pydantic.ValidationError as errors:
        error = errors.errors(include_input=False)[0]
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        problem = f"unknown key; {suggest(str(location[-1]), _keys_at(section, location[:-1]))}"
    else:
        problem = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input ", "", 1)
    raise located(file, node, location, problem)


def located(file: Path, node: Node | None, location: Sequence[str | int], problem: str) -> InvalidPolicy:
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    return InvalidPolicy(f"{file}:{node.line_of(location) if node else 1}: {key or 'the file'}: {problem}")


def _keys_at(section: type[Section], location: Sequence[str | int]) -> list[str]:
    """The valid keys at a place in the file, from the JSON Schema, which has lists and unions resolved."""
    root = section.model_json_schema()

    def resolve(schema: dict[str, Any]) -> dict[str, Any]:
        if "anyOf" in schema:
            return max(map(resolve, schema["anyOf"]), key=lambda choice: len(choice.get("properties", ())))
        return dict(root["$defs"][schema["$ref"].rpartition("/")[2]]) if "$ref" in schema else schema

    schema = root
    for step in location:
        schema = resolve(schema.get("properties", {}).get(step) or schema.get("items") or schema)
    return list(schema.get("properties", ()))
