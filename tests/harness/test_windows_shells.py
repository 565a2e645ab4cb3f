from hypothesis import given, settings
from hypothesis import strategies as st

from netguard.harness.formats import windows_shells


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("a '\u2019\\;$&"), min_size=1))
def test_the_words_of_a_powershell_command_are_read_back_as_written(words):
    assert windows_shells.words_of_call(f"{windows_shells.call(words)}; if (-not $?) {{ exit 2 }}") == words


def test_a_shell_in_the_projects_folder_is_never_taken(tmp_path, monkeypatch):
    for name in ("project/pwsh.exe", "system/powershell.exe"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PATH", f".::{tmp_path / 'system'}")
    assert windows_shells.powershell() == str(tmp_path / "system/powershell.exe")


def test_git_bash_is_found_beside_git(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "cmd"))
    assert windows_shells.git_bash() is None
    for name in ("cmd/git.exe", "bin/bash.exe"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    assert windows_shells.git_bash() == str(tmp_path / "bin/bash.exe")
