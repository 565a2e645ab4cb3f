import pytest
from msgspec.structs import replace

from netguard.audit.event import Ending
from netguard.audit.series import Series
from netguard.model import Caller, Channel, Connection, Destination, Process
from tests.support import records

QUESTION = Connection(Destination("a.example", 443, channel=Channel.PROXY), ("93.184.215.14",))
CALLER = Caller("curl%d\0", "run", session="s-1", call_id="call", process=Process(7, "/bin/curl", ("sh",)))


def comparable(record):
    del record["unmapped"]["netguard"]["chain"], record["metadata"]["uid"]
    return record if "end_time" in record else record | {"time": None}


@pytest.mark.parametrize("policy", ["allow: [a.example]", "deny: [a.example]", "allow: []"])
@pytest.mark.parametrize("ending", [Ending(1, 2, 3, None, 100), Ending(100, ended_ms=1), Ending(1, 0, 0, "refused", 2)])
def test_a_filled_form_is_the_record_that_would_have_been_built(guard_with, home, policy, ending):
    guard, ending = guard_with(f"mode: audit\n{policy}"), replace(ending, connection="c-1")
    guard.decide([QUESTION], CALLER)  # the host's first sighting

    series = Series(guard.decide([QUESTION], replace(CALLER, connection="c-1")), CALLER)
    guard.log.record_endings([(series, ending)])
    assert series.forms is None
    guard.log.record_openings([(series, "c-1")])
    guard.log.record_endings([(series, ending)])

    assert len({record["metadata"]["uid"] for record in records(home)}) == 5
    written = [comparable(record) for record in records(home)[1:]]
    assert series.forms and written[2:] == written[:2]


def test_forms_name_the_key_that_seals_them(guard_with, home):
    guard = guard_with("allow: [a.example]")
    series = Series(guard.decide([QUESTION], CALLER), CALLER)
    guard.log.record_openings([(series, "c-1")])
    (home / "hmac.key").unlink()
    guard.log.record_endings([(series, Ending(1, connection="c-1"))])
    guard.log.record_openings([(series, "c-2")])
    first, second, third, fourth = (record["unmapped"]["netguard"]["key_id"] for record in records(home))
    assert first == second != third == fourth
