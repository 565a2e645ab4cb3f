"""Settings of the audit log."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from netguard.policy.schema.base import AnyCase, Section


class Alerts(Section):
    distinct_urls_per_host: int = Field(32, ge=0, description="Per agent session; 0 turns the alert off.")


class HmacKey(Section):
    source: Annotated[Literal["file", "env", "literal", "ephemeral"], AnyCase] = "file"
    variable: str = "NETGUARD_KEY"
    value: str | None = Field(None, exclude=True, repr=False)

    @model_validator(mode="after")
    def _literal_has_value(self) -> Self:
        if self.source == "literal" and not self.value:
            raise ValueError("`source: literal` needs a `value`")
        return self


class Fleet(Section):
    tenant_uid: str | None = None
    labels: tuple[str, ...] = ()
    tags: dict[str, str] = Field(default_factory=dict)
    install_uid: str | None = None
    install_uid_path: str | None = None


class Log(Section):
    """Rotation and retention."""

    max_segment_bytes: int = Field(64 * 2**20, ge=4096, description="The spool is rotated once it is this large.")
    retain_days: int | None = Field(None, ge=1, description="Older segments are deleted. By default none ever is.")
