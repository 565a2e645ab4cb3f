"""The shape of the policy file. Keys are written in camelCase."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from netguard.model import Mode
from netguard.policy.schema.base import AbsolutePath, NeedsValue, Section, about
from netguard.policy.schema.connections import Credential, Proxy
from netguard.policy.schema.entries import EntryMapping
from netguard.policy.schema.log import Alerts, Fleet, HmacKey, Log
from netguard.policy.schema.web import Fetch, Provider, RemoteScraper, Scraper, Search

Language = Literal["bash", "pwsh", "python", "javascript", "search", "url", "text"]

# Each entry is checked as its list is indexed.
Entries = tuple[Any, ...]


class Shell(Section, frozen=True):
    enabled: Annotated[bool, about("False leaves shell and code calls unscanned.")] = True
    read_text_hosts: Annotated[bool, about("True counts hosts that are only mentioned too.")] = False


class Config(Section, frozen=True):
    """A netguard policy."""

    mode: Annotated[Mode, about("Audit decides and records, and refuses nothing."), NeedsValue()] = Mode.AUDIT
    allow: Annotated[Entries, about("An empty list denies everything.")] = ()
    deny: Annotated[Entries, about("Wins over everything.")] = ()
    ask: Annotated[Entries, about("A person decides where the harness can ask; elsewhere a denial.")] = ()
    unresolved: Annotated[Literal["deny", "ask", "allow"], about("The verdict on a gap.")] = "deny"
    locked: Annotated[bool, about("True: no lower layer may allow anything."), NeedsValue()] = False
    message: Annotated[
        Annotated[str, Meta(max_length=1000)] | None, about("Added to each refusal, such as whom to ask.")
    ] = None
    allow_private_addresses: Annotated[tuple[str, ...], about("Blocks that an allowed name may resolve to.")] = ()
    spool_path: Annotated[AbsolutePath | None, about("The audit log. `{user}` is the account's name.")] = None
    policy_file: Annotated[str | None, about("One more workspace file.")] = None
    rule_files: Annotated[tuple[AbsolutePath, ...], about("Program rules of your own.")] = ()
    tools: Annotated[
        dict[str, dict[str, Language]], about("Tool name (or glob), then argument, then the language of that argument.")
    ] = field(default_factory=dict)
    upstream_proxy: Annotated[str | None, about("A company proxy for the connections that netguard opens.")] = None
    shell: Shell = field(default_factory=Shell)
    fetch: Fetch = field(default_factory=Fetch)
    search: Search = field(default_factory=Search)
    credentials: Annotated[tuple[Credential, ...], about("Secrets that a command uses and never holds.")] = ()
    proxy: Proxy = field(default_factory=Proxy)
    log: Log = field(default_factory=Log)
    alerts: Alerts = field(default_factory=Alerts)
    hmac_key: HmacKey = field(default_factory=HmacKey)
    fleet: Fleet = field(default_factory=Fleet)
    vendor_name: str = "netguard"

    # dsh-netguard's keys, which have no effect here.
    host_memory_path: str | None = None
    extension: dict[str, Any] | None = None
    fetch_provider_id: str | None = None
    search_provider_id: str | None = None

    def keys_without_effect(self) -> list[str]:
        given = {
            "hostMemoryPath": self.host_memory_path,
            "extension": self.extension,
            "fetchProviderId": self.fetch_provider_id,
            "searchProviderId": self.search_provider_id,
            "search.delegate": self.search.delegate,
            "fleet.installUidPath": self.fleet.install_uid_path,
        }
        return [key for key, value in given.items() if value is not None]


def json_schema() -> dict[str, Any]:
    _, parts = msgspec.json.schema_components([Config, EntryMapping])
    for section in (Provider, Scraper, RemoteScraper):
        whole = parts[section.__name__]
        parts[section.__name__] = {"anyOf": [whole["properties"][section.shorthand], whole]}
    _widen(parts)
    return {**parts.pop("Config"), "$defs": parts}


def _widen(parts: dict[str, Any]) -> None:
    """An editor should accept what netguard does: a key with nothing under it, and one name without brackets."""
    entry = {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/EntryMapping"}]}
    for key in ("allow", "ask", "deny"):
        parts["Config"]["properties"][key] |= {"type": ["array", "null"], "items": entry}
    for part in parts.values():
        for schema in part.get("properties", {}).values():
            if schema.get("minItems") == 1:
                schema["type"] = ["array", "string"]
