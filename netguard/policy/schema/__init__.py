"""The shape of the policy file. Keys are written in camelCase."""

from typing import Annotated, Any, Literal

from pydantic import Field

from netguard.model import Mode
from netguard.policy.schema.base import AbsolutePath, AnyCase, Section
from netguard.policy.schema.connections import Credential, Proxy
from netguard.policy.schema.entries import Entries
from netguard.policy.schema.log import Alerts, Fleet, HmacKey, Log
from netguard.policy.schema.web import Fetch, Search

Language = Literal["bash", "pwsh", "python", "javascript", "search", "url", "text"]


class Shell(Section):
    enabled: bool = Field(True, description="False leaves shell and code calls unscanned.")
    read_text_hosts: bool = Field(False, description="True counts hosts that are only mentioned too.")


class Config(Section):
    """A netguard policy."""

    mode: Annotated[Mode, AnyCase] = Field(Mode.AUDIT, description="Audit decides and records, and refuses nothing.")
    allow: Entries = Field((), description="An empty list denies everything.")
    deny: Entries = Field((), description="Wins over everything.")
    ask: Entries = Field((), description="A person decides where the harness can ask; elsewhere a denial.")
    unresolved: Annotated[Literal["deny", "ask", "allow"], AnyCase] = Field("deny", description="The verdict on a gap.")
    locked: bool = Field(False, description="True: no lower layer may allow anything. For the managed policy.")
    message: str | None = Field(None, max_length=1000, description="Added to each refusal, such as whom to ask.")
    allow_private_addresses: tuple[str, ...] = Field((), description="Blocks that an allowed name may resolve to.")
    spool_path: AbsolutePath | None = Field(None, description="The audit log. `{user}` is the account's name.")
    policy_file: str | None = Field(None, description="One more workspace file; it can only tighten.")
    rule_files: tuple[AbsolutePath, ...] = Field((), description="Program rules of your own.")
    tools: dict[str, dict[str, Annotated[Language, AnyCase]]] = Field(
        default_factory=dict, description="Tool name (or glob), then argument, then the language of that argument."
    )
    upstream_proxy: str | None = Field(None, description="A company proxy for the connections that netguard opens.")
    shell: Shell = Field(default_factory=Shell)
    fetch: Fetch = Field(default_factory=Fetch)
    search: Search = Field(default_factory=Search)
    credentials: tuple[Credential, ...] = Field((), description="Secrets that a command uses and never holds.")
    proxy: Proxy = Field(default_factory=Proxy)
    log: Log = Field(default_factory=Log)
    alerts: Alerts = Field(default_factory=Alerts)
    hmac_key: HmacKey = Field(default_factory=HmacKey)
    fleet: Fleet = Field(default_factory=Fleet)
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
