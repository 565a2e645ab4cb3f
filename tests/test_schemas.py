import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from netguard.policy.editing import FIRST_POLICY
from schemas.generate import schemas
from tests.support import netguard, records


def schema(name):
    return json.loads((Path(__file__).parents[1] / f"schemas/{name}.schema.json").read_text())


def test_the_files_are_current():
    stale = [file.name for file, text in schemas().items() if file.read_text() != text]
    assert stale == [], "run python schemas/generate.py"


def test_the_policy_schema_takes_a_real_policy_and_refuses_an_unknown_key():
    jsonschema.validate(yaml.safe_load(FIRST_POLICY.format(mode="audit")), schema("policy"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"alow": []}, schema("policy"))


def test_real_records_and_reports_fit_their_schemas(home):
    netguard("check", "curl a.example 10.0.0.1 $X; pip install x")
    assert len(records(home)) == 4
    for record in records(home):
        jsonschema.validate(record, schema("record"))
    jsonschema.validate(json.loads(netguard("report", "--json").stdout), schema("report"))
