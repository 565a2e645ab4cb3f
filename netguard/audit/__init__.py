"""The audit log: OCSF records in an append-only spool.

A decision becomes a `NetworkEvent` (event.py), then a `Record` (ocsf.py), then a sealed line (chain.py, spool.py).
Changes to the policy and signed checkpoints go to a second file (journal.py). `counts` reads both.
"""

from typing import Any


def json_schema() -> dict[str, Any]:
    """The JSON Schema of one record."""
    import msgspec

    from netguard.audit.record import Record

    _, components = msgspec.json.schema_components([Record])
    for component in components.values():
        for field in component.get("properties", {}).values():
            if "default" in field:  # a field without a value is left out, never null
                del field["default"]
                field.update(next(kind for kind in field.pop("anyOf", [{}]) if kind != {"type": "null"}))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **components.pop("Record"), "$defs": components}
