"""Reading the log: summaries, suggestions, replay, the dashboard and exports."""

from typing import Any


def json_schema() -> dict[str, Any]:
    """The JSON Schema of what `netguard report --json` prints."""
    import msgspec

    from netguard.report.summary import Summary

    _, components = msgspec.json.schema_components([Summary])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **components.pop("Summary"), "$defs": components}
