"""A policy from the rows that other dsh plugins have in a `cordis.patch.yml`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from netguard import hosts
from netguard.errors import InvalidPolicy
from netguard.model import Destination, Layer
from netguard.policy.documents import ROW_IDS, parse_document, validate
from netguard.policy.files import read_whole
from netguard.policy.lists import ListBuilder, items, opened_blocks
from netguard.policy.loading import named_sets, parse_policy
from netguard.policy.patterns import InvalidPattern, parse_entry
from netguard.policy.schema import Config
from netguard.policy.schema.base import Section
from netguard.policy.schema.web import Fetch, Provider
from netguard.yamlfile import Node

_LIMITS = "maxUrlLength maxResponseBytes maxBodyChars timeoutMs maxRedirects maxConcurrentRequests userAgent".split()
_ENV_VARIABLE = re.compile(r"\s*process\.env\.(\w+)")


class CarriedOver(NamedTuple):
    text: str  # the policy, as YAML
    notes: tuple[str, ...]  # what behaves differently from now on


class _SafeFetchRow(Fetch, frozen=True):
    allow_hosts: tuple[str, ...] = ()
    deny_hosts: tuple[str, ...] = ()


class _CrwRow(Section, frozen=True):
    search: bool = True
    fetch: bool = True
    answer: bool = False


def carry_over(path: str | os.PathLike[str]) -> CarriedOver:
    """Raises InvalidPolicy. The text is sure to load."""
    file = Path(path)
    document = parse_document(read_whole(file), file)
    own, safe_fetch, crw = (
        _row(document, names) for names in (ROW_IDS, ("safe-web-fetch", "dsh-safe-web-fetch"), ("crw", "dsh-crw"))
    )
    if not (own or safe_fetch or crw):
        raise InvalidPolicy(f"{file}: it has no enabled row of dsh-netguard, dsh-safe-web-fetch or dsh-crw")
    draft = _Draft(file)
    if own:
        draft.add_netguard(own)
    if safe_fetch:
        draft.add_safe_fetch(safe_fetch.get("config"))
    if crw:
        draft.add_crw(crw.get("config"), (web := _row(document, ("web",))) and web.get("config"))
    text = "# Carried over from dsh's cordis.patch.yml.\n" + yaml.dump(draft.policy, Dumper=_Dumper, sort_keys=False)
    parse_policy(text.encode(), Path(f"{file} (as a policy)"))
    return CarriedOver(text, tuple(draft.notes))


class _Draft:
    def __init__(self, file: Path) -> None:
        self.policy: dict[str, Any] = {"mode": "audit"}
        self.notes: list[str] = []
        self._file = file

    def add_netguard(self, row: Node) -> None:
        node = row.get("config")
        if node is None or node.value is None:
            return
        search = node.get("search")
        if search and isinstance(search.value, dict) and search.value.pop("delegate", None):  # it may hold a key
            self.notes.append("`search.delegate` is left out: name the provider in `search.providers`.")
        self._refuse_scripts(node)
        config = validate(Config, node, self._file)
        ListBuilder(self._file, Layer.USER, named_sets(os.environ, {}), os.environ, {}).add_all(node)
        opened_blocks(items(node, "allowPrivateAddresses"), self._file, Layer.USER)
        self.policy |= node.plain()
        if idle := config.keys_without_effect():
            self.notes.append(f"These keys of dsh-netguard load, and have no effect: {', '.join(idle)}.")
        self.notes.append("dsh-netguard's lists now hold for shell commands and code too, not only for the web tools.")

    def add_safe_fetch(self, node: Node | None) -> None:
        self._refuse_scripts(node)
        row = validate(_SafeFetchRow, node, self._file)
        allowed = list(self._entries(row.allow_hosts, "allowHosts"))
        if not row.allow_hosts and self._has_no_lists():
            allowed = ["*"]
            self.notes.append("An empty `allowHosts` allowed every public host; here that is written `allow: ['*']`.")
        self._extend("allow", allowed)
        self._extend("deny", list(self._entries(row.deny_hosts, "denyHosts")))
        self._set_fetch(
            {key: value for key, value in msgspec.to_builtins(row).items() if _value(node, key) is not None}
        )
        self.policy["mode"] = "enforce"
        self.notes += [
            "dsh-safe-web-fetch always enforced its lists, so the mode is `enforce`.",
            "Its lists held for web_fetch alone. They now hold for search results, shell commands and code too, and a "
            "command whose destination cannot be told is refused. To try that first, set `mode: audit`.",
        ]

    def add_crw(self, node: Node | None, web: Node | None) -> None:
        given = dict(node.value) if node and isinstance(node.value, dict) else {}
        provider = self._crw_provider(given.pop("baseURL", None), given.pop("apiKey", None))
        limit = given.pop("maxBodyChars", None)
        rest = node._replace(value=given) if node and isinstance(node.value, dict) else node
        self._refuse_scripts(rest)
        row = validate(_CrwRow, rest, self._file)
        if row.fetch and self._uses_crw(web, "fetchProvider", "fetch.provider"):
            self._refuse_scripts(limit)
            self._set_fetch({"maxBodyChars": limit.value} if limit and limit.value else {})
            self.policy.setdefault("fetch", {})["provider"] = provider
            self.notes.append("fastCRW still fetches pages; the URL, and a redirect that it reports, are now decided.")
        if row.search and self._uses_crw(web, "searchProvider", "search.providers"):
            self.policy.setdefault("search", {}).setdefault("providers", []).append(provider)
        if row.answer:
            self.notes.append("`answer: true` is left out: netguard does not ask fastCRW to write an answer.")
        if self._has_no_lists():
            self.notes.append("dsh-crw had no lists, so the mode is `audit`; `netguard report --suggest` drafts one.")

    def _uses_crw(self, web: Node | None, key: str, setting: str) -> bool:
        if _value(web, key) in (None, "crw"):
            return True
        self.notes.append(f"The `web` row's `{key}` is not fastCRW, so `{setting}` does not name it either.")
        return False

    def _crw_provider(self, base: Node | None, key: Node | None) -> str | dict[str, Any]:
        self._refuse_scripts(base)
        provider: dict[str, Any] = {"name": "crw"}
        if base and base.value:
            provider["baseUrl"] = base.plain()
            validate(Provider, base._replace(value={"name": base._replace(value="crw"), "baseUrl": base}), self._file)
        if key and key.value:
            named = _ENV_VARIABLE.match(str(key.value)) if _is_script(key) else None
            if not named:
                self.notes.append("fastCRW's `apiKey` is not copied: put the key in $CRW_API_KEY.")
            elif named[1] != "CRW_API_KEY":
                provider["apiKeyEnv"] = named[1]
        return provider if len(provider) > 1 else "crw"

    def _entries(self, written: tuple[str, ...], key: str) -> Iterator[str]:
        """There an entry is a host or `*.` and a host. Any other matched nothing, and must not start to."""
        for entry in written:
            name = entry.strip().removeprefix("*.")
            host = hosts.canonical_address(name)
            if host is None:
                self.notes.append(f"{key}: {entry!r} is no host name, so it matched nothing, and is left out.")
                continue
            pattern = ("*." if name != entry.strip() else "") + Destination(host).target
            if key == "allowHosts" and hosts.classify(host) is not hosts.AddressClass.PUBLIC and pattern[0] != "*":
                self.notes.append(f"{key}: `{pattern}` is not public and was refused all the same, so it is left out.")
                continue
            try:
                parse_entry(pattern, grants=key == "allowHosts")
            except InvalidPattern as problem:
                self.notes.append(f"{key}: `{pattern}` is left out: {problem}.")
            else:
                yield pattern

    def _has_no_lists(self) -> bool:
        return "allow" not in self.policy and self.policy["mode"].lower() == "audit"

    def _extend(self, key: str, entries: list[str]) -> None:
        if entries or key == "allow":
            self.policy[key] = list(dict.fromkeys([*self.policy.get(key, ()), *entries]))

    def _set_fetch(self, values: dict[str, Any]) -> None:
        if limits := {key: value for key, value in values.items() if key in _LIMITS}:
            self.policy["fetch"] = self.policy.get("fetch", {}) | limits

    def _refuse_scripts(self, node: Node | None) -> None:
        for part in node.walk() if node else ():
            if _is_script(part):
                raise InvalidPolicy(f"{self._file}:{part.line}: netguard does not run `!!js`; write the value out")


class _Dumper(yaml.SafeDumper):
    """netguard reads every scalar as text, so `5000` and `true` need no quotes to stay what they were."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        kind = "bool" if text in ("true", "false") else "int" if re.fullmatch(r"0|[1-9][0-9]*", text) else "str"
        return self.represent_scalar(f"tag:yaml.org,2002:{kind}", text)


_Dumper.add_representer(str, _Dumper.represent_text)


def _is_script(node: Node) -> bool:
    return bool(node.tag and node.tag.endswith(":js"))


def _value(node: Node | None, key: str) -> object:
    found = node and node.get(key)
    return found.value if found else None


def _row(document: Node | None, names: tuple[str, ...]) -> Node | None:
    """A plugin's row as dsh patches it: a later row with its id replaces whole keys, `config` among them."""
    if document is None:
        return None
    mappings = [node for node in document.walk() if isinstance(node.value, dict)]
    packages = [name for name in names if name.startswith("dsh-")]
    by_package = [node for node in mappings if _value(node, "name") in packages]
    ids = [*names, *filter(None, (_value(node, "id") for node in by_package))]
    row: Node | None = None
    merged: dict[str, Node] = {}
    for node in mappings:
        if _value(node, "id") in ids or _value(node, "name") in packages:
            assert isinstance(node.value, dict)
            merged |= node.value
            row = node._replace(value=merged)
    return None if str(_value(row, "disabled")).lower() == "true" else row
