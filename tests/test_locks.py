import subprocess
import sys

import pytest

from netguard.locks import FolderLock


def test_a_second_holder_gives_up_and_names_the_folder(tmp_path):
    with FolderLock(tmp_path), pytest.raises(TimeoutError) as raised, FolderLock(tmp_path, patience=0.01):
        pass
    assert raised.value.filename == str(tmp_path)


def test_the_lock_ends_with_its_holder(tmp_path):
    script = "import sys, os; from netguard.locks import FolderLock; FolderLock(sys.argv[1]).__enter__(); os._exit(7)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 7
    with FolderLock(tmp_path, patience=0), pytest.raises(TimeoutError), FolderLock(tmp_path, patience=0):
        pass
