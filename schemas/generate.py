"""Writes the JSON Schemas in this folder from the code: python schemas/generate.py"""

import json
from pathlib import Path

from netguard import audit, report
from netguard.policy import schema

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas():
    """Each file with the text that it should have."""
    made = {"policy": schema.json_schema(), "record": audit.json_schema(), "report": report.json_schema()}
    folder = Path(__file__).parent
    return {folder / f"{name}.schema.json": json.dumps(DIALECT | made[name], indent=2) + "\n" for name in made}


if __name__ == "__main__":
    for file, text in schemas().items():
        file.write_text(text)
