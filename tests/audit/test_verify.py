import gzip
import json
import pickle
import re
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netguard import Guard
from netguard.audit import keys, prefixes, segments
from netguard.audit.verify import Evidence, verify
from tests.audit.support import SPOOL, dsh_line, files, visit
from tests.support import netguard


@pytest.fixture
def lines(guard_with, home):
    visit(guard_with(""), *[f"h{number}.example" for number in range(1, 7)])
    return (home / SPOOL).read_bytes().splitlines(keepends=True)


def check(home, content):
    (home / SPOOL).write_bytes(b"".join(content))
    return verify(segments.find([home / SPOOL]), Evidence([keys.read_key(home / keys.KEY_FILE)]))


@pytest.mark.parametrize(
    ("change", "kind", "record", "line"),
    [
        (lambda x: [*x[:2], x[2].replace(b"h3.", b"h9."), *x[3:]], "edited", 3, 3),
        (lambda x: [x[0].replace(b"denied", b"allowed"), *x[1:]], "edited", 1, 1),
        (lambda x: [*x[:2], x[2][:500] + b"\n", *x[3:]], "edited", 3, 3),
        (lambda x: [*x[:2], re.sub(rb',"chain":{.*?}', b"", x[2]), *x[3:]], "edited", 3, 3),
        (lambda x: x[:2] + x[4:], "removed", 3, 3),
        (lambda x: x[1:], "removed", 1, 1),
        (lambda x: [*x[:2], x[3], x[2], *x[4:]], "reordered", 3, 3),
        (lambda x: [x[1], x[0], *x[2:]], "reordered", 2, 1),
        (lambda x: [*x[:3], x[2], *x[3:]], "reordered", 3, 4),
        (lambda x: [*x[:2], dsh_line("forged.example").encode(), *x[2:]], "inserted", None, 3),
        (lambda x: [dsh_line("forged.example").encode(), *x], "inserted", None, 1),
        (lambda x: [*x, dsh_line("forged.example").encode()], "inserted", None, 7),
    ],
)
def test_names_the_first_changed_record(lines, home, change, kind, record, line):
    (result,) = check(home, change(lines))
    assert (result.problem.kind, result.problem.sequence, result.problem.place.line) == (kind, record, line)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_changed_byte_before_the_last_record_shows(lines, home, data):
    content = bytearray(b"".join(lines))
    at = data.draw(st.integers(0, len(content) - len(lines[-1]) - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    assert any(result.problem for result in check(home, [content]))


def test_a_line_torn_anywhere_is_no_tampering(lines, home):
    for length in [*range(1, 12), *range(12, len(lines[-1]), 97), len(lines[-1]) - 2, len(lines[-1]) - 1]:
        check(home, [*lines[:5], lines[5][:length]])
        shutil.rmtree(home / "heads")
        visit(Guard.load(), "next.example")
        (result,) = check(home, [(home / SPOOL).read_bytes()])
        whole = length == len(lines[-1]) - 1
        assert (result.problem, result.records, len(result.torn)) == (None, 6 + whole, 1 - whole)


def test_a_power_cut_that_tore_a_noted_record_is_no_tampering(lines, home):
    check(home, [*lines[:5], lines[5][:400]])
    assert netguard("verify").returncode == 0
    visit(Guard.load(), "next.example")
    assert netguard("verify").returncode == 0


def test_a_copy_saved_on_windows_still_verifies(lines, home):
    (result,) = check(home, [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n\r\n") for line in lines)])
    assert (result.problem, result.records) == (None, 6)


def test_an_earlier_head_shows_a_cut_end(lines, home):
    head = json.loads(netguard("verify", "--json").stdout)["chains"][0]["head"]
    check(home, lines[:4])
    assert "records 5 to 6" in netguard("verify").stdout
    shutil.rmtree(home / "heads")
    assert netguard("verify").returncode == 0  # what the chain alone cannot prove
    cut = netguard("verify", "--head", head)
    assert cut.returncode == 1 and "records 5 to 6" in cut.stdout
    visit(Guard.load(), *["refill.example"] * 3)
    assert "rewritten" in netguard("verify", "--head", head).stdout
    (home / SPOOL).unlink()
    assert netguard("verify", "--head", head).returncode == 1
    assert "is not a head" in netguard("verify", "--head", "6").stderr


def test_a_cut_end_still_shows_after_more_is_written(lines, home):
    check(home, lines[:4])
    visit(Guard.load(), "next.example")
    assert "records 5 to 6 were removed" in netguard("verify").stdout


def test_segments_zipped_copied_and_removed(guard_with, home):
    visit(guard_with("log: {maxSegmentBytes: 6000}"), *["a.example"] * 20)
    first, second, third, *_ = files(home)
    for file in (first, second):
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    first.unlink()
    assert "20 records intact" in netguard("verify").stdout
    assert netguard("verify", "--spool", third).returncode == 1
    assert netguard("verify", "--spool", third, "--partial").returncode == 0
    third.unlink()
    assert "removed" in netguard("verify").stdout


def test_another_machines_log_needs_its_key(lines, home, tmp_path, monkeypatch):
    monkeypatch.setenv("NETGUARD_HOME", str(tmp_path))
    assert "another key" in netguard("verify", "--spool", home).stdout
    assert netguard("verify", "--spool", home, "--key", home / keys.KEY_FILE).returncode == 0
    assert not (tmp_path / keys.KEY_FILE).exists()


def test_a_spool_inherited_from_dsh_netguard(guard_with, home):
    (home / SPOOL).write_text(dsh_line("old.example") * 2)
    assert netguard("verify").returncode == 1
    visit(guard_with("hmacKey: {source: ephemeral}"), "a.example")
    result = netguard("verify")
    assert result.returncode == 0 and "2 lines from before the chain began" in result.stdout


def test_several_processes_find_an_edit_in_any_segment(guard_with, home, monkeypatch):
    monkeypatch.setattr(prefixes, "LONG_READ", 0)
    visit(guard_with("log: {maxSegmentBytes: 5000}"), *["a.example"] * 12)
    evidence = Evidence([pickle.loads(pickle.dumps(keys.read_key(home / keys.KEY_FILE)))])  # as on a Mac
    assert [result.records for result in verify(segments.find([home / SPOOL]), evidence, workers=2)] == [12]
    for file in files(home)[:-1]:
        content = file.read_bytes()
        file.write_bytes(b"b.example".join(content.rsplit(b"a.example", 1)))
        (result,) = verify(segments.find([home / SPOOL]), evidence, workers=2)
        assert result.problem.place == (file, content.count(b"\n"))
        file.write_bytes(content)
