"""An auditor has a copy of the log and the public key, and no secret."""

import base64
import gzip
import json
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from netguard import Guard
from netguard.audit import chain, keys, stretches
from netguard.audit.journal import Journal
from netguard.audit.log import sign_off
from netguard_cli.verify import verify
from tests.audit.support import EVENTS, SPOOL, all_records, events, files, own, visit
from tests.support import records


@pytest.fixture
def audit(home, tmp_path, monkeypatch):
    """Gives the problems found in a copy, after `change` has had its folder."""

    def run(change=lambda copy: None, *options):
        shutil.rmtree(copy := tmp_path / "copy", ignore_errors=True)
        copy.mkdir()
        for file in (*home.glob("*.jsonl*"), home / "signing.pub"):
            shutil.copy(file, copy)
        change(copy)
        arguments = ["--json", "--spool", copy, "--public-key", copy / "signing.pub", *options]
        result = CliRunner().invoke(verify, list(map(str, arguments)), env={"NETGUARD_HOME": str(tmp_path / "auditor")})
        found = json.loads(result.stdout)
        assert result.exit_code == (not found["intact"])
        run.chains = found["chains"]
        return [each["problem"]["kind"] for each in found["chains"] + found["events"] if each["problem"]]

    return run


@pytest.fixture
def log(guard_with, home):
    guard = guard_with("log: {maxSegmentBytes: 8000}")
    while len(files(home)) < 3 or len(records(home)) < 4:
        visit(guard, "a.example")
    sign_off()
    return guard


def edit(name, change):
    def apply(copy):
        lines = (copy / name).read_bytes().splitlines(keepends=True)
        (copy / name).write_bytes(b"".join(change(lines)))

    return apply


def renumbered(lines):
    """As an attacker would, so that the links still join."""
    link = chain.last_link(lines[0])
    result = [lines[0]]
    for line in lines[1:]:
        line, link = chain.seal([re.sub(rb',"chain":.*', b"}}}", line.strip())], link, keys.Key(b"not the key"))
        result.append(line)
    return result


def test_a_whole_log_verifies_through_its_rotations(log, home, audit):
    assert len(files(home)) == 3 and audit() == []
    assert [(each["records"], each["signed"]) for each in audit.chains] == [(len(all_records(home)),) * 2]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda x: [x[0], x[1].replace(b"denied", b"allowed"), *x[2:]], "edited"),
        (lambda x: [*x[:-1], x[-1].replace(b"a.example", b"b.example")], "edited"),
        (lambda x: [x[0], *x[2:]], "removed"),
        (lambda x: x[:-1], "cut"),
        (lambda x: [x[0], x[2], x[1], *x[3:]], "reordered"),
        (lambda x: renumbered([x[0], x[2], x[1], *x[3:]]), "edited"),
        (lambda x: renumbered([x[0], *x[2:]]), "cut"),
        (lambda x: [], "cut"),
    ],
)
def test_an_edited_removed_or_reordered_record_fails(log, audit, change, kind):
    assert audit(edit(SPOOL, change)) == [kind]


def test_any_line_of_any_file_that_is_removed_shows_but_the_last_checkpoint(log, home, audit):
    for file in home.glob("*.jsonl*"):
        count = len(file.read_bytes().splitlines())
        for at in range(count - (file.name == EVENTS)):
            assert audit(edit(file.name, lambda lines, at=at: lines[:at] + lines[at + 1 :])), (file.name, at)
    assert audit(edit(EVENTS, lambda lines: lines[:-1])) == []
    assert audit.chains[0]["signed"] < audit.chains[0]["records"]


def test_a_removed_log_segment_or_file_of_checkpoints_fails(log, home, audit):
    first = files(home)[0].name
    assert audit(lambda copy: (copy / first).unlink()) == ["removed"]
    assert audit(lambda copy: (copy / first).unlink(), "--partial") == []
    assert audit(lambda copy: [file.unlink() for file in files(copy)]) == ["cut"]
    assert audit(lambda copy: (copy / EVENTS).unlink()) == ["unsigned"]


def test_a_checkpoint_cannot_be_edited_or_made_with_another_key(log, home, audit):
    assert audit(edit(EVENTS, lambda x: [*x[:-1], x[-1].replace(b'"audit"', b'"enforce"')])) == ["other-key"]
    genuine = (home / "signing.pub").read_bytes()
    (home / "signing.key").unlink()
    log.log.checkpoint()
    assert audit(lambda copy: (copy / "signing.pub").write_bytes(genuine)) == ["other-key"]


def test_two_writers_that_take_turns_sign_every_record_once(log, home, audit):
    other = Guard.load()
    for turn in range(20):
        visit(other if turn % 3 else log, "a.example", "b.example")
        if turn % 7 == 0:
            log.log.checkpoint()
    sign_off()
    assert audit() == []
    assert [each["signed"] for each in audit.chains] == [len(all_records(home))]


def test_a_first_checkpoint_covers_the_segments_that_others_have_closed_meanwhile(guard_with, home, audit, monkeypatch):
    first, other = guard_with("log: {maxSegmentBytes: 5000}"), Guard.load()
    with monkeypatch.context() as slow:
        slow.setattr(Journal, "checkpoint", lambda *_, **__: None)
        visit(first, "a.example")
        visit(other, *["b.example"] * 12)
    first.log.checkpoint()
    assert audit() == []
    assert [each["signed"] for each in audit.chains] == [13]


def test_a_busy_writer_signs_its_own_records_without_reading_them_back(guard_with, home, audit, monkeypatch):
    guard, read, real = guard_with("mode: audit"), [], stretches._sealed_lines
    visit(guard, "a.example")
    monkeypatch.setattr(stretches, "_sealed_lines", lambda file, at: read.append(file.path.name) or real(file, at))
    (writing := threading.Thread(target=visit, args=(guard, *["a.example"] * 500))).start()
    while writing.is_alive():
        guard.log.checkpoint()
    sign_off()
    assert set(read) == {EVENTS} and audit() == []
    assert [each["signed"] for each in audit.chains] == [501]


@pytest.mark.parametrize("writers", [1, 2])
@pytest.mark.parametrize("change", [(b"late.example", b"fine.example"), (b'"key_id":"', b'"key_id":"0000')])
def test_an_edit_made_before_the_checkpoint_is_not_blessed_by_it(guard_with, home, audit, change, writers):
    guards = [guard_with("mode: audit"), Guard.load()]
    visit(guards[0], "a.example", "late.example")
    visit(guards[writers - 1], "later.example")
    file = next(file for file in files(home) if b"late.example" in file.read_bytes())
    file.write_bytes(file.read_bytes().replace(*change))
    sign_off()
    assert audit() == ["edited"]


def test_a_copy_that_was_zipped_and_saved_on_windows_verifies(log, audit):
    def resave(copy):
        for file in list(copy.iterdir()):
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
        first = files(copy)[0]
        first.with_name(f"{first.name}.gz").write_bytes(gzip.compress(first.read_bytes()))
        first.unlink()

    assert audit(resave) == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="the second opinion is missing")
def test_openssl_agrees_about_a_signature(log, home, tmp_path):
    signed = (home / EVENTS).read_bytes().splitlines()[-1].rpartition(b',"signature"')[0]
    (tmp_path / "signed").write_bytes(signed)
    (tmp_path / "signature").write_bytes(base64.b64decode(own(events(home)[-1])["signature"]))
    command = "openssl pkeyutl -verify -pubin -rawin -in signed -sigfile signature -inkey".split()
    assert subprocess.run([*command, home / "signing.pub"], cwd=tmp_path, capture_output=True).returncode == 0


def test_a_file_that_is_no_public_key_is_named(log, home):
    result = CliRunner().invoke(verify, ["--public-key", str(home / "signing.key")])
    assert "is no Ed25519 public key" in str(result.exception)


def test_a_log_of_0_1_0_is_signed_from_its_live_file_on(home, audit):
    shutil.copytree(Path(__file__).parents[1] / "releases" / "0.1.0", home, dirs_exist_ok=True)
    visit(Guard.load(), "a.example")
    assert audit() == [] and [(each["records"], each["signed"]) for each in audit.chains] == [(8, 2)]


def test_the_checkpoints_are_found_just_after_logrotate_has_moved_them(log, home, audit, tmp_path):
    assert audit(lambda copy: (copy / EVENTS).rename(copy / f"{EVENTS}.1")) == []
    arguments = ["--spool", str(tmp_path / "copy" / SPOOL), "--public-key", str(home / "signing.pub")]
    assert CliRunner().invoke(verify, arguments).exit_code == 0


def test_a_log_that_was_emptied_with_its_checkpoints_fails(log, audit):
    assert audit(lambda copy: [file.write_bytes(b"") for file in copy.glob("*.jsonl*")]) == ["unsigned"]


def test_another_spool_in_the_folder_does_not_hide_that_one_is_gone(log, guard_with, home, audit):
    visit(guard_with(f"spoolPath: {home}/other.jsonl"), "a.example")
    sign_off()
    assert audit() == []
    assert audit(lambda copy: [file.unlink() for file in copy.glob(f"{SPOOL}*")]) == ["cut"]


def test_an_emptied_copy_under_another_name_fails(log, home, tmp_path):
    shutil.copy(home / EVENTS, tmp_path)
    (tmp_path / "laptop.jsonl").touch()
    arguments = ["--spool", str(tmp_path / "laptop.jsonl"), "--public-key", str(home / "signing.pub")]
    result = CliRunner().invoke(verify, arguments)
    assert (result.exit_code, "signed, but not in the log" in result.stdout) == (1, True)


def test_the_very_first_change_is_signed_though_there_is_no_record_yet(guard_with, audit):
    guard_with("mode: enforce").log.note_policy()
    sign_off()
    assert audit() == []
