import gzip
import json
import subprocess
import sys

import pyarrow.parquet
import pytest

from netguard.audit import segments
from netguard.audit.counts.query import Query
from netguard.errors import NetguardError
from netguard.report import export, parquet
from netguard.report.export import convert
from tests.audit.support import HOUR, SPOOL, T0, dsh_line, ocsf_problems, visit
from tests.report.support import report
from tests.support import netguard, records


@pytest.fixture
def log(guard_with, home):
    guard = guard_with("allow: [a.example]")
    for hours in (30, 2, 1, 29):
        visit(guard, "a.example", "b.example", at=T0 + hours * HOUR, agent="codex")
    return home / SPOOL


@pytest.mark.parametrize("version", ["1.8.0", "1.3.0", "1.1.0"])
def test_exports_are_valid_and_report_the_same(log, tmp_path, version):
    odd = [dsh_line(host, attribute=True, decision_id=host) for host in ("(query)", "2001:db8::1", "a_b.example")]
    log.write_text(log.read_text() + "".join(odd) + "torn")
    result = netguard("export", "--ocsf", version, "--spool", log, "--spool", log.parent)
    exported = [json.loads(line) for line in result.stdout.splitlines()]
    assert [ocsf_problems(record) for record in exported] == [[]] * 11 and "1 unreadable line" in result.stderr
    assert {record["metadata"]["version"] for record in exported} == {version}
    assert len({record["metadata"]["uid"] for record in exported}) == 11
    (tmp_path / SPOOL).write_text(result.stdout + "torn")
    assert report("--spool", tmp_path) | {"machines": []} == report() | {"machines": []}


def test_json_that_is_no_ocsf_record_is_counted(log):
    nested = json.loads("[" * 300 + "]" * 300)
    log.write_text(dsh_line("a.example", extra=nested) + dsh_line("a.example").replace('"metadata"', '"other"'))
    result = netguard("export")
    assert (result.returncode, result.stdout) == (0, "") and "skipped 2 unreadable lines" in result.stderr


def test_several_processes_keep_the_order_and_count_bad_lines(log, monkeypatch):
    monkeypatch.setattr(export, "_STRETCH", 2500)
    monkeypatch.setattr(export, "LONG_READ", 0)
    log.write_text(log.read_text() * 3 + "torn")
    alone, shared = (export.Selection(segments.find([log]), Query(), lambda _: None, workers) for workers in (1, 2))
    assert list(shared.converted("1.3.0")) == list(alone.converted("1.3.0")) != []
    assert shared.unreadable.lines == 1


def test_filters_apply(log):
    assert netguard("export", "--verdict", "denied", "--since", "2026-05-29T12:00Z").stdout.count("\n") == 2


def test_parquet_is_laid_out_for_security_lake(log, tmp_path):
    log.write_text(log.read_text() + dsh_line("c.example"))
    options = ("export", "--parquet", tmp_path, "--region", "eu-west-1", "--account", "123456789012")
    assert "Wrote 9 records" in netguard(*options).stderr
    found = sorted(tmp_path.rglob("*.parquet"))
    assert [str(file.parent.relative_to(tmp_path)) for file in found] == [
        f"ext/netguard/region=eu-west-1/accountId=123456789012/eventDay={day}" for day in (20260528, 20260530)
    ]
    file = pyarrow.parquet.ParquetFile(found[0])
    foreign, *rows = file.read().to_pylist()
    assert file.metadata.row_group(0).column(0).compression == "ZSTD"
    assert [(row["time"] - T0) // HOUR for row in rows] == [1, 1, 2, 2]
    assert rows[0]["metadata"]["version"] == "1.3.0" and "netguard.verdict" in dict(rows[0]["unmapped"])
    assert dict(foreign["unmapped"])["device.owner.name"] == "dev"
    assert "would be there twice" in netguard(*options).stderr


def test_parquet_loses_nothing_when_it_must_flush(log, home, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROWS", 3)
    lines = [(record["time"], json.dumps(convert(record, "1.3.0")).encode()) for record in records(home)]
    parquet.write_parquet(lines, parquet.Lake(tmp_path, "s", "r", "a"))
    tables = [pyarrow.parquet.ParquetFile(file).read().to_pylist() for file in tmp_path.rglob("*.parquet")]
    uids = [row["metadata"]["uid"] for table in tables for row in table]
    assert sorted(uids) == sorted(record["metadata"]["uid"] for record in records(home))


def test_parquet_errors_name_the_cause(tmp_path, monkeypatch):
    with pytest.raises(NetguardError, match="folder name"):
        parquet.write_parquet([], parquet.Lake(tmp_path, "../s", "r", "a"))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(NetguardError, match="`parquet` extra"):
        parquet.write_parquet([], parquet.Lake(tmp_path, "s", "r", "a"))


def test_the_shipped_configurations(home):
    assert f'file="{home / SPOOL}*"' in netguard("export", "--config", "rsyslog").stdout
    assert "as syntax" in netguard("export", "--config", "rsyslog", "--spool", 'a"b').stderr
    assert json.loads(netguard("export", "--config", "opensearch").stdout)["index_patterns"] == ["netguard*"]


@pytest.mark.skipif(sys.platform != "linux", reason="no /dev/full")
def test_a_full_disk_is_one_plain_error(log):
    command = [sys.executable, "-c", "from netguard_cli.entry import main; main()", "export"]
    with open("/dev/full", "w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "netguard: No space left on device\n")


def test_files_that_logrotate_and_netguard_took_turns_to_close_are_read_oldest_first_and_once(log):
    lines = log.read_bytes().splitlines(keepends=True)
    for suffix, line in zip((".10", ".000000000002", ".2", ".1", ""), lines, strict=False):
        log.with_name(SPOOL + suffix).write_bytes(line)
    log.with_name(f"{SPOOL}.000000000002.gz").write_bytes(gzip.compress(lines[1]))
    for command in (["export"], ["export", "--spool", log.parent], ["tail", "--no-follow", "--json"]):
        exported = netguard(*command).stdout.splitlines()
        assert [json.loads(line)["unmapped"]["netguard"]["chain"]["sequence"] for line in exported] == [1, 2, 3, 4, 5]
