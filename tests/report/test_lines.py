"""The quick reader must agree with parsing each line by itself."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.audit import chain
from netguard.audit.counts import cuts, lines, shapes
from netguard.audit.counts.events import Event
from netguard.audit.event import Alert, End, Ending, NetworkEvent, Occurrence, Who
from netguard.audit.keys import Key
from netguard.audit.ocsf import Mapper, Sender, as_line
from netguard.audit.record import Own
from netguard.model import Channel, Origin, Outcome, Process, Reason
from netguard.policy.loading import parse_policy
from tests.audit.support import SPOOL, T0

RELEASES = Path(__file__).parents[1] / "releases"
READER = lines.Reader(with_sessions=True)  # one for all tests, so that it has much to confuse
MAPPER = Mapper(Sender.of(parse_policy(b"mode: audit", Path("p.yaml")), "uid", "00000000"))


def written(stage=Outcome.LOGGED, text="x", host="a.example", connection="c1"):
    """A record with nearly every field."""
    who = Who("hook", text, text, None, text, None, None, text, text)
    process = Process(1, f"/bin/{text}", (text,))
    origin, alerts = Origin(text, text), (Alert.MANY_URLS,)
    facts = ("denied", "audit", Reason.ALLOWLIST, None, text, alerts, False, None)
    event = NetworkEvent(stage, who, host, origin, *facts, channel=Channel.PROXY, port=443)
    ending = Ending(T0, 5, 6, failure="refused" if stage is End.UNREACHABLE else None)
    occurrence = Occurrence(text, process, text, connection, text, ending=ending if isinstance(stage, End) else None)
    return chain.seal(as_line(MAPPER.map(event, occurrence)), chain.origin(0), Key(b"k"))[0]


def assert_read_right(*block):
    rows = READER.read(b"".join(block))
    records = [record for line in block for record in lines.decode(line).records]
    assert [kind.what and Event(kind.what, kind.who) for kind in rows.kinds] == list(map(shapes.counted, records))
    assert rows.times == [record.time for record in records]
    assert rows.sessions == [record.session for record in records]
    assert (rows.traffic or [None] * len(records)) == [record.traffic for record in records]
    assert rows.ids == [lines.identity(record) if record.unmapped.netguard else lines.NO_ID for record in records]
    assert rows.unreadable.lines == len(block) - len(records)


def compact(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def places(value, path=()):
    for key, inner in value.items():
        yield (*path, key)
        if isinstance(inner, dict):
            yield from places(inner, (*path, key))


def parent_of(record, path):
    for key in path[:-1]:
        record = record[key]
    return record


@pytest.mark.parametrize("stage", [Outcome.ALLOWED, Outcome.BLOCKED, End.CLOSED])
@pytest.mark.parametrize("host", ["a.example", "192.0.2.1", "registry:go"])
@pytest.mark.parametrize("respell", [bytes, lambda line: json.dumps(json.loads(line)).encode() + b"\r\n"])
def test_records_of_one_event_share_their_text(stage, host, respell):
    block = b"".join(respell(written(stage, host=host, connection=connection)) for connection in ("c1", "c22"))
    cut = cuts.Cut(block)
    assert len(set(zip(cut.preambles, cut.events, strict=True))) == 1
    assert cut.halves(cut.events[0])
    assert shapes.describe(cuts.record(cut.preambles[0], cut.events[0])) == shapes.describe(
        lines.decode(block).records[0]
    )


def test_the_shortest_record_is_read_the_quick_way():
    who = Who("api", None, None, None, None, None, None, None, None)
    event = NetworkEvent(Outcome.ALLOWED, who, "a", Origin(), "allowed", "audit", None, None, None, (), False, None)
    line, _ = chain.seal(as_line(MAPPER.map(event, Occurrence(None, None, None, None))), chain.origin(0), Key(b"k"))
    cut = cuts.Cut(line)
    assert cuts.record(cut.preambles[0], cut.events[0]).dst_endpoint.name == "a"


@given(st.text('",:{}[]\\ actorkey_idsn\n', min_size=1), st.sampled_from([Outcome.LOGGED, *End]))
def test_no_text_in_a_record_misleads(text, stage):
    assert_read_right(written(stage), written(stage, text), written(stage, f'{text}"actor":{{"key_id":'))


@pytest.mark.parametrize("stage", [Outcome.LOGGED, End.CLOSED])
def test_a_field_counts_wherever_a_shipper_moved_it(stage):
    """The line before lacks that field, so that a reader which overlooked it would take the two for one event."""
    line = written(stage)
    for path in places(json.loads(line)):
        without = json.loads(line)
        value = parent_of(without, path).pop(path[-1])
        for position in range(len(parent_of(without, path)) + 1):
            moved = json.loads(compact(without))
            fields = list(parent_of(moved, path).items())
            parent_of(moved, path).clear()
            parent_of(moved, path).update([*fields[:position], (path[-1], value), *fields[position:]])
            assert_read_right(line, compact(moved))
            assert_read_right(compact(without), compact(moved))


def test_records_of_several_releases_in_one_block():
    old, new = ((RELEASES / release / SPOOL).read_bytes().splitlines(keepends=True) for release in ("0.1.0", "0.2.0"))
    assert_read_right(*new, *old, *new)


def test_a_torn_line_is_unreadable_wherever_it_ends():
    line = written()
    for length in range(1, len(line) - 1):
        assert_read_right(line, line[:length] + b"\n", line)


def test_a_block_may_hold_no_record():
    assert_read_right(b"torn")


@pytest.mark.parametrize("respell", [compact, lambda record: json.dumps(record, sort_keys=True).encode() + b"\n"])
@pytest.mark.parametrize("stage", [Outcome.LOGGED, End.CLOSED])
def test_known_halves_are_paired_only_if_every_field_agrees(respell, stage):
    rare = {"access": "read", "rule_layer": "user", "rule_file": "f", "rule_line": 1, "remedy": "r"}
    line = json.loads(written(stage))
    own = {**rare, **line["unmapped"]["netguard"]}
    line["unmapped"]["netguard"] = {name: own[name] for name in Own.__struct_fields__ if name in own}
    assert cuts.Cut(compact(line)).halves(cuts.Cut(compact(line)).events[0])
    others = {"audit": "enforce", "denied": "ask"}
    for path in places(line):
        changed = json.loads(compact(line))
        value = parent_of(changed, path)[path[-1]]
        if isinstance(value, str | int):
            other = value + 1 if isinstance(value, int) else others.get(value, f"{value[:-1]}~")
            parent_of(changed, path)[path[-1]] = other
            assert_read_right(respell(line), respell(changed))
