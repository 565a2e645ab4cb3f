"""The quick reader must agree with parsing each line by itself."""

import collections
import itertools
import json
import random
import re
from pathlib import Path

import pcre2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.audit import chain
from netguard.audit.counts import lines, memo, shapes, varying
from netguard.audit.counts.columns import column
from netguard.audit.counts.events import Event
from netguard.audit.counts.kinds import NOT_COUNTED
from netguard.audit.counts.layouts import Layout
from netguard.audit.counts.reader import NO_ID, Reader, identity
from netguard.audit.event import Alert, End, Ending, NetworkEvent, Occurrence, Who
from netguard.audit.keys import Key
from netguard.audit.ocsf import Mapper, Sender, as_line
from netguard.audit.record import Own
from netguard.model import Channel, Origin, Outcome, Process, Reason
from netguard.policy.loading import parse_policy
from tests.audit.support import SPOOL, T0

RELEASES = Path(__file__).parents[1] / "releases"
OFFSETS = itertools.count(10**6)
MAPPER = Mapper(Sender.of(parse_policy(b"mode: audit", Path("p.yaml")), "uid", "00000000"))


def written(stage=Outcome.LOGGED, text="x", host="a.example", connection="c1", address=None):
    """A record with nearly every field."""
    who = Who("hook", text, text, None, text, None, None, text, text)
    process = Process(1, f"/bin/{text}", (text,))
    origin, alerts = Origin(text, text), (Alert.MANY_URLS,)
    facts = ("denied", "audit", Reason.ALLOWLIST, None, text, alerts, False, address)
    event = NetworkEvent(stage, who, host, origin, *facts, channel=Channel.PROXY, port=443)
    ending = Ending(T0, 5, 6, failure="refused" if stage is End.UNREACHABLE else None)
    occurrence = Occurrence(text, process, text, connection, text, ending=ending if isinstance(stage, End) else None)
    return sealed(event, occurrence)


def sealed(event, occurrence):
    return chain.seal([as_line(MAPPER.map(event, occurrence))], chain.origin(0), Key(b"k"))[0]


def taught(*samples, with_machine=False):
    """A reader that cuts lines like these."""
    reader = Reader(with_sessions=True)
    reader._start_learning(Layout(with_machine=with_machine))
    for sample in samples:
        reader._learn([sample])
    return reader


def assert_read_right(reader, *block):
    (what, who, times, ids, sent, received), sessions, _, unreadable = reader.read(b"".join(block))
    events = map(event_of, itertools.repeat(reader.kinds), what, who)
    found = zip(events, times, sessions, sent, received, ids.view("V8").tolist(), strict=True)
    records = [record for line in block for record in lines.decode(line).records]
    assert collections.Counter(found) == collections.Counter(map(facts, records))
    assert unreadable.lines == len(block) - len(records)


def event_of(kinds, what, who):
    if what == NOT_COUNTED:
        return None
    return Event(*kinds.whats.made(column([what])), *kinds.whos.made(column([who])))


def facts(record):
    traffic, its_id = record.traffic or shapes.Traffic(), identity(record) if record.unmapped.netguard else NO_ID
    return shapes.counted(record), record.time, record.session, traffic.bytes_out, traffic.bytes_in, its_id


def lines_parsed(reader, *block):
    before = reader.kinds.parsed
    assert_read_right(reader, *block)
    return reader.kinds.parsed - before


def compact(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def sorted_by_key(record):
    return json.dumps(record, separators=(",", ":"), sort_keys=True).encode() + b"\n"


def spaced(record):
    return json.dumps(record).encode() + b"\r\n"


def backwards(record):
    return compact(json.loads(compact(record), object_pairs_hook=lambda pairs: dict(pairs[::-1])))


def shipped(record):
    offset = next(OFFSETS)
    return compact({"@timestamp": f"{offset}Z", **record, "log": {"offset": offset}})


SPELLINGS = [compact, sorted_by_key, spaced, backwards, shipped]


def places(value, path=()):
    for key, inner in value.items():
        yield (*path, key)
        if isinstance(inner, dict):
            yield from places(inner, (*path, key))


def parent_of(record, path):
    for key in path[:-1]:
        record = record[key]
    return record


@pytest.mark.parametrize("host", ["a.example", "192.0.2.1", "registry:go"])
@pytest.mark.parametrize("respell", SPELLINGS)
def test_a_mixed_log_in_any_steady_layout_is_soon_not_parsed(host, respell):
    who = Who("api", None, None, None, None, None, None, None, None)
    event = NetworkEvent(Outcome.ALLOWED, who, "a", Origin(), "allowed", "audit", None, None, None, (), False, None)
    choose = random.Random(0)

    def any_line():
        if stage := choose.choice([Outcome.ALLOWED, Outcome.BLOCKED, *End, None]):
            line = written(stage, host=host, connection=f"c{choose.randrange(10**6)}")
        else:
            line = sealed(event, Occurrence(None, None, None, None))
        return respell(json.loads(line))

    reader = taught()
    parsed = [lines_parsed(reader, *(any_line() for _ in range(100))) for _ in range(20)]
    assert (parsed[0], parsed[-1]) == (100, 0)


def test_a_gap_does_not_jump_a_value_that_only_some_lines_have():
    def with_ids(call_id, project="x"):
        record = json.loads(written())
        own = record["unmapped"]["netguard"]
        own |= {"call_id": call_id, "request": call_id, "project": project}
        record["unmapped"]["netguard"] = {name: value for name, value in own.items() if value}
        return compact(record)

    samples = [with_ids(None), with_ids(None, "x" * 200), with_ids("c0")]
    for reader in (taught(*samples), taught(*samples[::-1])):
        assert lines_parsed(reader, *(with_ids(f"c{number}") for number in range(9))) == 1


@pytest.mark.parametrize("addresses", [(None, None), ("192.0.2.1", "192.0.2.22"), ("192.0.2.1", "2001:db8::1")])
@pytest.mark.parametrize("respell", SPELLINGS)
def test_a_new_host_is_not_parsed(respell, addresses):
    first, second = (
        respell(json.loads(written(host=host, address=address)))
        for host, address in zip(("a.example", "bb.example"), addresses, strict=True)
    )
    reader = taught(first, second)
    assert (lines_parsed(reader, first), lines_parsed(reader, second)) == (1, 0)


@pytest.mark.parametrize("respell", SPELLINGS)
def test_a_new_project_is_not_parsed(respell):
    def in_project(name):
        record = json.loads(written())
        record["unmapped"]["netguard"]["project"] = name
        return respell(record)

    block = list(map(in_project, ["/src/a", "/src/bb", "", "/src/a.example", "/é", "C:\\src", "\t"]))
    reader = taught(*block)
    assert (lines_parsed(reader, block[0]), lines_parsed(reader, block[1])) == (1, 0)
    for line in [*block, block[0].replace(b"/src/a", b"/\xff"), block[0].replace(b"/src/a", b"/\t")]:
        assert_read_right(reader, line)
        assert_read_right(reader, line.replace(b'"project"', b'"subject"'))


@pytest.mark.parametrize("text", ["x", "{}", "192.0.2.1"])
@pytest.mark.parametrize("host", ["a.example", "{}", "{}.example", "2.1"])
def test_an_address_that_stands_elsewhere_too_misleads_no_other(text, host):
    addresses = ["192.0.2.1", "192.0.2.2", "::1", ":1", "1.8", None]
    block = [written(text=text.format(address), host=host.format(address), address=address) for address in addresses]
    reader = taught(*block)
    for line in block:
        assert_read_right(reader, line)


HOSTS = ["a.example", "b.example", "A.example", "example", "tool", "1.8", "8.0", "0.2", "192.0.2.1", "::1", "é.example"]


@pytest.mark.parametrize("text", ["x", "{}", "/src/{}", "{0}{0}", "a.example", "\\{}", "\n{}"])
def test_a_host_that_stands_elsewhere_too_misleads_no_other(text):
    block = [written(text=text.format(host), host=host) for host in [*HOSTS, "n.example", "registry:go"]]
    reader = taught(*block)
    assert_read_right(reader, *block)
    for line in block:
        assert_read_right(reader, line)


@given(st.text('",:{}[]\\ actorkey_idsn\n', min_size=1), st.sampled_from([Outcome.LOGGED, *End]))
def test_no_text_in_a_record_misleads(text, stage):
    block = [written(stage), written(stage, text), written(stage, f'{text}"session":{{"uid":')]
    reader = taught(*block)
    for line in block:
        assert_read_right(reader, line)


@pytest.mark.parametrize("stage", [Outcome.LOGGED, End.CLOSED])
def test_a_field_counts_wherever_a_shipper_moved_it(stage):
    """The line before lacks that field, so that a reader which overlooked it would take the two for one event."""
    line = written(stage)
    for path in places(json.loads(line)):
        without = json.loads(line)
        value = parent_of(without, path).pop(path[-1])
        reader = taught(line, compact(without))
        for position in range(len(parent_of(without, path)) + 1):
            moved = json.loads(compact(without))
            fields = list(parent_of(moved, path).items())
            parent_of(moved, path).clear()
            parent_of(moved, path).update([*fields[:position], (path[-1], value), *fields[position:]])
            assert_read_right(reader, line, compact(moved))
            assert_read_right(reader, compact(without), compact(moved))


@pytest.mark.parametrize("name", ["device", "firewall_rule", "other"])
def test_a_value_of_another_field_is_not_cut_for_the_connection_that_it_resembles(name):
    line = written()
    others = [line.replace(b'"device":', b'"gone":').replace(b"connection_info", name.encode())]
    others += [others[0].replace(b'"c1"', b'"c2"')]
    assert_read_right(taught(line, others[0].replace(name.encode(), b"connection_info")), *others)


def test_records_of_several_releases_in_one_block():
    old, new = ((RELEASES / release / SPOOL).read_bytes().splitlines(keepends=True) for release in ("0.1.0", "0.2.0"))
    for reader in (taught(*old), taught(*new), taught(*old, *new)):
        assert lines_parsed(reader, *new, *old, *new) > lines_parsed(reader, *new, *old, *new)


@pytest.mark.parametrize("respell", [compact, sorted_by_key])
def test_a_torn_line_is_unreadable_wherever_it_ends(respell):
    line = respell(json.loads(written()))
    reader = taught(line)
    for length in range(1, len(line) - 1):
        assert_read_right(reader, line, line[:length] + b"\n", line)
        assert_read_right(reader, line, line[:length] + line)


def test_a_record_may_be_all_values_and_short_gaps():
    line = (
        b'{"time":1000000000000,"metadata":{"uid":"u"},"a":1,"dst_endpoint":{},"b":1,"disposition_id":1,"c":1,'
        b'"unmapped":{"netguard":{"call_id":"c","verdict":"ask"}}}\n'
    )
    reader = taught(line)
    assert_read_right(reader, line)
    assert lines_parsed(reader, line, line.replace(b'"u"', b'"v"')) == 0
    assert_read_right(reader, line, b"torn\n", written())


def test_ever_new_added_fields_do_not_swell_the_pattern():
    block = [compact(json.loads(written()) | {f"{line}.{field}": 1 for field in range(20)}) for line in range(12)]
    reader = taught(*block)
    assert len(reader._cutter.pattern.steps) < 60
    assert_read_right(reader, *block)


@pytest.mark.parametrize("respell", SPELLINGS)
def test_new_values_of_either_half_are_not_parsed(respell):
    def line(text):
        record = json.loads(written(host=f"{len(text)}.example"))
        record["firewall_rule"] = {"uid": text}
        record["dst_endpoint"] |= {"port": len(text), "location": {"city": "x"}}
        record["unmapped"]["netguard"] |= dict.fromkeys(("remedy", "remote", "program", "command", "started_by"), text)
        return respell(record)

    block = list(map(line, ["a", "bb", 'C:\\"x"', "é\x01\n", ""]))
    reader = taught(*block)
    assert (lines_parsed(reader, block[0]), lines_parsed(reader, *block)) == (1, 0)
    assert_read_right(reader, line(shapes.PUBLIC_ADDRESS), block[0])


@pytest.mark.parametrize("respell", [compact, sorted_by_key])
@pytest.mark.parametrize("byte", [b"\x01", b'"', b"\\", b"\xff"])
def test_damage_outside_the_ids_is_judged_as_a_parser_would(respell, byte, monkeypatch):
    monkeypatch.setattr(Reader, "_samples_due", lambda _: 0)  # a damaged key would pass for one that a shipper added
    line = respell(json.loads(written(End.CLOSED, address="192.0.2.1")))
    reader = taught(line, with_machine=True)
    trusted = {"uid", "correlation_uid", "call_id", "request", "text_digest", "url_digest", "chain"}
    ids = [span for span in varying.spans(line) if trusted.intersection(span.field.path[-1:])]
    for at in range(len(line) - 1):
        if not any(start <= at < end for start, end, _ in ids):
            assert_read_right(reader, line, line[:at] + byte + line[at + 1 :], line)


def test_a_layout_that_is_too_long_for_a_pattern_is_parsed():
    line = compact(json.loads(written()) | {"padding": ["x" * 70_000]})
    assert lines_parsed(taught(line), line, line) == 2


def test_lines_are_cut_where_no_machine_code_may_be_made(monkeypatch):
    def refuse(_pattern):
        raise pcre2.LibraryError(-48)

    monkeypatch.setattr(pcre2.Pattern, "jit_compile", refuse)
    line = written()
    assert lines_parsed(taught(line), line, line, line) == 1


def test_texts_that_want_one_place_keep_their_own_events(monkeypatch):
    monkeypatch.setattr(memo, "_PLACES", 2)
    block = [written(text=text, host=host) for text in "xyzw" for host in HOSTS]
    reader, choose = taught(*block), random.Random(0)
    for _ in range(30):
        assert_read_right(reader, *choose.choices(block, k=6))


@pytest.mark.parametrize("time", [b"0", b"9" * 12, b"9" * 13, b"1" * 14, b"0" * 13, b"1" * 13 + b".5"])
def test_a_time_of_any_length_is_read_right(time):
    line = written()
    assert_read_right(taught(line), line, re.sub(rb"[0-9]+", time, line, count=1))


def test_a_block_may_hold_no_record():
    assert_read_right(taught(written()), b"torn")


@pytest.mark.parametrize("respell", SPELLINGS)
@pytest.mark.parametrize("stage", [Outcome.LOGGED, End.CLOSED])
@pytest.mark.parametrize("with_machine", [False, True])
def test_a_change_to_any_field_is_seen(respell, stage, with_machine):
    rare = {"access": "read", "rule_layer": "user", "rule_file": "f", "rule_line": 1, "remedy": "r"}
    line = json.loads(written(stage))
    own = {**rare, **line["unmapped"]["netguard"]}
    line["unmapped"]["netguard"] = {name: own[name] for name in Own.__struct_fields__ if name in own}
    others, reader = {"audit": "enforce", "denied": "ask"}, taught(respell(line), with_machine=with_machine)
    assert lines_parsed(reader, respell(line), respell(line)) == 1
    for path in places(line):
        changed = json.loads(compact(line))
        value = parent_of(changed, path)[path[-1]]
        if isinstance(value, str | int):
            other = value + 1 if isinstance(value, int) else others.get(value, f"{value[:-1]}~")
            parent_of(changed, path)[path[-1]] = other
            assert_read_right(reader, respell(line), respell(changed))
