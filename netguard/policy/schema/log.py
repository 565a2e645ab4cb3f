"""Settings of the audit log."""

from typing import Annotated, Literal

from msgspec import Meta, field

from netguard.policy.schema.base import Section, about


class Alerts(Section, frozen=True):
    distinct_urls_per_host: Annotated[int, about("Per agent session; 0 turns the alert off.", ge=0)] = 32


class HmacKey(Section, frozen=True):
    source: Literal["file", "env", "literal", "ephemeral"] = "file"
    variable: str = "NETGUARD_KEY"
    value: str | None = None

    def __post_init__(self) -> None:
        if self.source == "literal" and not self.value:
            raise ValueError("`source: literal` needs a `value`")

    def __repr__(self) -> str:
        return f"HmacKey(source={self.source!r})"


class Fleet(Section, frozen=True):
    tenant_uid: str | None = None
    labels: tuple[str, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    install_uid: str | None = None
    install_uid_path: str | None = None


class Log(Section, frozen=True):
    """Rotation and retention."""

    max_segment_bytes: Annotated[int, about("The spool is rotated once it is this large.", ge=4096)] = 64 * 2**20
    retain_days: Annotated[
        Annotated[int, Meta(ge=1)] | None, about("Older segments are deleted. By default none ever is.")
    ] = None
