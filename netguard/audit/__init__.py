"""The audit log: OCSF records in an append-only spool."""

from typing import Any


def json_schema() -> dict[str, Any]:
    """The JSON Schema of one record."""
    from netguard.audit.record import Record

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Record.model_json_schema()}
