import os

import pytest

from netguard import paths


@pytest.mark.parametrize(
    "path", ["", "/a/b", "/a/b/", "/a/none/c", "/link", "/link/b/new", "/a/../link", "//a", "/a/dead", "/a/file/c"]
)
def test_a_real_path_is_the_one_that_python_gives(tmp_path, path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/file").touch()
    (tmp_path / "link").symlink_to("a")
    (tmp_path / "a/dead").symlink_to("nowhere")
    for spelling in (f"{tmp_path}{path}", f"/{tmp_path}{path}", path):
        assert paths.real(spelling) == os.path.realpath(spelling)
