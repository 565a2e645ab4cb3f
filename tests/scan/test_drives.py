import pytest

from netguard.scan import drives
from netguard.scan.values import DOWNLOADED
from tests.support import found, scan

HOME = r"C:\Users\me"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/c/proj/job.sh", r"C:\proj\job.sh"),
        ("//c/proj/job.sh", r"C:\proj\job.sh"),
        ("/cygdrive/c/proj/job.sh", r"C:\proj\job.sh"),
        ("/mnt/c/proj/job.sh", r"C:\proj\job.sh"),
        ("c:/proj/job.sh", r"C:\proj\job.sh"),
        (r"\\?\C:\proj\job.sh", r"C:\proj\job.sh"),
        ("/e", "E:\\"),
        (r".\a/../job.sh", r"D:\work\job.sh"),
        ("/tmp/a.py", r"C:\Users\me\AppData\Local\Temp\a.py"),
        ("/c:/proj/job.sh", r"C:\proj\job.sh"),
        (r"\\localhost\c$\proj\job.sh", r"C:\proj\job.sh"),
        (r"sub::$INDEX_ALLOCATION\job.sh::$DATA", r"D:\work\sub\job.sh"),
        ("/etc/hosts", r"D:\etc\hosts"),
        ("/dev/fd/63", "/dev/fd/63"),
    ],
)
def test_every_spelling_of_a_file_is_one_path(path, expected):
    assert drives.absolute(path, r"D:\work", HOME) == drives.absolute(path, "/d/work", HOME) == expected


@pytest.mark.parametrize("path", ["//server/share/a", r"\\server\share\a", r"\\?\UNC\server\share\a"])
def test_a_path_on_a_share_is_never_one_that_could_be_opened(path):
    assert drives.absolute(path, r"D:\work", HOME).startswith(DOWNLOADED)


def test_a_project_on_a_share_is_read():
    assert drives.absolute("job.sh", r"\\server\share\p", HOME) == r"\\server\share\p\job.sh"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat //a.example.com/share/f", {"a.example.com:445"}),
        (r"echo x > '\\a.example.com\share\f'", {"a.example.com:445"}),
        ("bash //a.example.com/share/job.sh", {"a.example.com:445", "gap"}),
        ("bash //server/share/job.sh", {"gap"}),
        ("cmd //c dir; ls //c/proj", set()),
    ],
)
def test_git_bash_reaches_the_shares_that_it_is_given(command, expected, tmp_path, monkeypatch):
    assert found(scan(command, tmp_path)) == set()
    monkeypatch.setattr(drives, "ON_WINDOWS", True)
    assert found(scan(command, tmp_path)) == expected
