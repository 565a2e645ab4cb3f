import collections
import functools
import gzip
import json
import multiprocessing
import os
import random
import shutil
import threading
import time

import pytest

from netguard.audit import segments, workers
from netguard.audit.counts import chunks, kinds, reader, rollups
from netguard.audit.counts.query import Query
from netguard.audit.journal import COUNTING
from netguard.errors import NetguardError
from tests.audit.support import HOUR, SPOOL, T0, dsh_line, files, visit
from tests.report.support import summary, tally

USUAL_CHUNK = chunks.CHUNK


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 5000)
    monkeypatch.setattr(chunks, "POOLED", 20_000)
    monkeypatch.setattr(rollups, "_WORTH_POOLING", 0)
    monkeypatch.setattr(segments, "BLOCK", 190)
    monkeypatch.setattr(reader, "_PARSED_FOR_A_SAMPLE", 1)


@pytest.fixture
def decoded(monkeypatch):
    blocks, read = [], reader.Reader.read
    monkeypatch.setattr(reader.Reader, "read", lambda self, block: blocks.append(block) or read(self, block))
    return blocks


@pytest.fixture
def spool(tmp_path):
    (tmp_path / SPOOL).write_text("".join(dsh_line("a.example", at=T0 + number) for number in range(100)))
    return tmp_path / SPOOL


@pytest.mark.parametrize(
    ("seed", "chunk", "start_method"),
    [
        (0, USUAL_CHUNK, "spawn"),  # as on a Mac; only a forked worker would inherit a smaller chunk
        (1, 5000, "fork"),
        (2, 5000, None),
        (3, 5000, None),
        (4, 5000, None),
        (5, 300, None),  # shorter than a line
    ],
)
def test_any_window_equals_a_plain_count_whatever_the_clocks_did(tmp_path, monkeypatch, seed, chunk, start_method):
    choose = random.Random(seed)
    monkeypatch.setattr(chunks, "CHUNK", chunk)
    if start_method:
        monkeypatch.setattr(workers, "multiprocessing", multiprocessing.get_context(start_method))
        monkeypatch.setattr(rollups, "LONG_READ", 0)
    everything = []
    for name in ("a.jsonl", "a.jsonl.1", "b/b.jsonl.2.gz"):
        skew = [choose.choice([0, 0, 0, -48]) for _ in range(6)]
        rows = [(f"h{choose.randrange(9)}.example", T0 + (at + skew[at // 20]) * HOUR) for at in range(120)]
        text = "".join(dsh_line(host, at=at, uid=name) for host, at in rows).encode()
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
        everything += rows
    assert summary(tmp_path, workers=2).by_destination == collections.Counter(host for host, _ in everything)
    for _ in range(6):
        since, until = sorted(T0 + choose.randrange(-60, 130) * HOUR for _ in range(2))
        found = summary(tmp_path, since=since, until=until, workers=2)
        assert found.by_destination == collections.Counter(host for host, at in everything if since <= at < until)
        assert found.unreadable_lines == 0


def test_a_reader_that_is_full_starts_afresh_and_loses_nothing(guard_with, home, monkeypatch):
    monkeypatch.setattr(kinds, "_KEPT", 3)
    monkeypatch.setattr("netguard.audit.counts.tally._MOST_PARTS", 2)
    hosts = [f"h{number % 11}.example" for number in range(60)]
    visit(guard_with("mode: audit"), *hosts)
    assert summary(home / SPOOL).by_destination == collections.Counter(hosts)


def test_many_machines_count_the_same_once_they_are_cut_out(guard_with, home, monkeypatch):
    for number in range(40):
        guard = guard_with(f"mode: {'audit' if number % 3 else 'enforce'}\nfleet: {{installUid: job-{number}}}")
        visit(guard, "a.example", f"h{number % 7}.example", "b.example", at=T0 + number * HOUR)
    forms, of_form = [], kinds.Kinds._of_form
    monkeypatch.setattr(kinds.Kinds, "_of_form", lambda *arguments: forms.append(None) or of_form(*arguments))
    expected, forms_before = summary(home / SPOOL), len(forms)
    shutil.rmtree(home / "rollups")
    monkeypatch.setattr(reader, "_FEW_FORMS", 3)
    forms.clear()
    assert summary(home / SPOOL) == expected
    assert len(expected.machines) == 40
    assert len(forms) < forms_before / 2


def test_a_repeat_decodes_nothing_and_an_append_only_the_end(spool, decoded):
    assert summary(spool).decisions == 100
    decoded.clear()
    assert (summary(spool).decisions, decoded) == (100, [])
    with spool.open("a") as file:
        file.write(dsh_line("b.example"))
    assert summary(spool).decisions == 101
    assert 0 < sum(map(len, decoded)) < 2 * chunks.CHUNK


@pytest.mark.parametrize("appended", ["", dsh_line("a.example")])
def test_an_edit_that_keeps_size_and_time_is_noticed(spool, monkeypatch, appended):
    monkeypatch.setattr(rollups.Spools, "_had_settled", lambda *_: True)
    summary(spool)
    before = spool.stat()
    while spool.stat().st_ctime_ns == before.st_ctime_ns:
        with spool.open("r+b") as file:
            file.seek(len(dsh_line("a.example")) * 50)
            file.write(dsh_line("z.example").encode())
    with spool.open("a") as file:
        file.write(appended)
    os.utime(spool, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert summary(spool).by_destination == {"a.example": 99 + bool(appended), "z.example": 1}


@pytest.mark.parametrize("damage", [lambda x: b"", lambda x: x[:-3], lambda x: x.replace(b"a.example", b"b.example")])
def test_a_damaged_roll_up_is_rebuilt(spool, home, damage):
    expected = summary(spool)
    saved = list((home / "rollups").iterdir())
    for file in saved:
        file.write_bytes(damage(file.read_bytes()))
    assert saved and summary(spool) == expected


def test_reports_work_where_no_roll_up_can_be_saved(spool, home):
    (home / "rollups").write_text("in the way")
    assert summary(spool).decisions == 100


def test_a_segment_counts_once_however_it_is_given(spool, tmp_path_factory):
    copies, content = tmp_path_factory.mktemp("copies"), spool.read_bytes()
    (copies / "same.jsonl").write_bytes(content.replace(b"\n", b"\r\n"))
    (copies / "zipped.jsonl.gz").write_bytes(gzip.compress(content))
    (copies / "earlier.jsonl").write_bytes(b"".join(content.splitlines(keepends=True)[:37]))
    assert summary(spool, spool, spool.parent, copies).decisions == 100
    assert summary(copies, spool).decisions == 100


def test_a_rotation_after_listing_loses_nothing(guard_with, home):
    guard = guard_with("log: {maxSegmentBytes: 8000}")
    visit(guard, *["a.example"] * 3)
    listed = segments.find([home / SPOOL])
    visit(guard, *["b.example"] * 20)
    found = rollups.Spools(listed, home).tally(Query())
    assert len(files(home)) > 2
    assert found.by_destination()["a.example"].times == 3


def test_bad_lines_are_counted_and_cost_no_neighbour(tmp_path):
    good = dsh_line("a.example").encode()
    bad = [b"[]", b"{}", b"\xff\x00", good[:90], b"[" * 99_999, b"x" * 3 * segments.MAX_LINE]
    bad += [good.strip().replace(b"%d" % T0, time) for time in (b'"today"', b"1" * 30, b"-5")]
    bad += [good.strip().replace(b"443", b"9" * 30)]
    bad += [good.strip().replace(b"a.example", b"\xff"), b'{"x":' + b"[" * 99_999]
    (tmp_path / SPOOL).write_bytes(b"\xef\xbb\xbf" + good + b"".join(line + b"\n \n" + good for line in bad).strip())
    found = summary(tmp_path / SPOOL)
    assert (found.decisions, found.unreadable_lines) == (len(bad) + 1, len(bad))


def test_a_cut_gzip_file_is_an_error_not_a_smaller_count(spool):
    spool.write_bytes(gzip.compress(spool.read_bytes())[:-30])
    with pytest.raises(NetguardError, match="damaged or unfinished gzip"):
        tally(spool)


@pytest.mark.parametrize("seed", range(4))
def test_lines_that_a_shipper_repeated_count_once(guard_with, home, tmp_path, seed):
    choose, guard = random.Random(seed), guard_with("mode: audit")
    for number in range(30):
        visit(guard, f"h{number % 7}.example", at=T0 + number // 3, session=f"s{number % 2}")
    written = (home / SPOOL).read_bytes().splitlines(keepends=True)
    shipped = [line for end in range(10, 31, 10) for line in written[choose.randrange(end - 9) : end]] + written[:9]
    if seed % 2:
        shipped = [json.dumps(json.loads(line), sort_keys=seed > 1).encode() + b"\n" for line in shipped]
    (tmp_path / "a.jsonl").write_bytes(b"".join(shipped + written[5:7]))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b"".join(written[12:25])))
    for query in ({}, {}, {"since": T0 + 4}, {"sessions": ("s1",)}):
        assert summary(tmp_path, **query) == summary(home / SPOOL, **query)


@pytest.mark.parametrize("length", [0, 1, 40, -5])
def test_a_file_that_is_still_being_zipped_is_left_for_its_original(spool, length):
    closed = spool.rename(f"{spool}.000000000100")
    closed.with_name(f"{closed.name}.gz").write_bytes(gzip.compress(closed.read_bytes())[:length])
    assert summary(spool).decisions == 100


def test_a_pooled_chunk_is_read_once_more_when_it_is_first_wanted_alone(spool, decoded):
    spool.rename(f"{spool}.1")
    assert summary(spool).decisions == 100
    decoded.clear()
    assert (summary(spool).decisions, decoded) == (100, [])
    assert summary(spool, since=T0 + 50).decisions == 50
    assert sum(map(len, decoded)) < 0.6 * os.path.getsize(f"{spool}.1")
    decoded.clear()
    assert summary(spool, since=T0 + 51).decisions == 49
    assert sum(map(len, decoded)) < 2 * chunks.CHUNK  # the one that the window cuts


@pytest.mark.parametrize("torn_at", [0, 50])
def test_a_file_that_grows_after_it_was_pooled_keeps_its_pool(spool, decoded, monkeypatch, torn_at):
    more = "".join(dsh_line("b.example", at=T0 + number) for number in range(30))
    with spool.open("a") as file:
        file.write(more[:torn_at])
    assert summary(spool).decisions == 100
    monkeypatch.setattr(rollups, "_WORTH_POOLING", 1 << 20)
    decoded.clear()
    with spool.open("a") as file:
        file.write(more[torn_at:])
    found = summary(spool)
    assert (found.by_destination, found.unreadable_lines) == ({"a.example": 100, "b.example": 30}, 0)
    assert torn_at or sum(map(len, decoded)) == len(more)
    spool.write_text(more)
    assert summary(spool).by_destination == {"b.example": 30}


def fail_in_a_helper(how, jobs):
    for _ in jobs:
        if multiprocessing.parent_process():
            how()
        while multiprocessing.active_children():
            time.sleep(0.01)
    return []


@pytest.mark.parametrize(
    ("how", "error", "words"),
    [(functools.partial(os._exit, 1), NetguardError, "was killed"), (functools.partial(int, "x"), ValueError, "'x'")],
)
def test_a_helper_that_fails_is_an_error_not_a_smaller_count(how, error, words):
    with pytest.raises(error, match=words):
        list(workers.shared_out(functools.partial(fail_in_a_helper, how), [1, 2], 2, lambda job: None))


def test_a_segment_is_counted_as_it_closes(guard_with, home, decoded, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", USUAL_CHUNK)  # as in the process that the writer starts
    visit(guard_with("log: {maxSegmentBytes: 1200000}"), *["a.example"] * 800)
    for thread in threading.enumerate():
        if thread.name == COUNTING:
            thread.join()
    assert summary(home / SPOOL).decisions == 800
    assert sum(map(len, decoded)) <= (home / SPOOL).stat().st_size < files(home)[0].stat().st_size
