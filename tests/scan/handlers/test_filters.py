import pytest

from tests.support import scan


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("gzip f", {"f"}),
        ("xz -d f.xz", {"f", "f.xz"}),
        ("zstd --rm f", {"f"}),
        ("uniq g f", {"f"}),
        ("sort -o f g", {"f"}),
        ("gzip -k f; gzip -c f; zstd f; gzip -t f; zcat f", set()),
    ],
)
def test_the_files_that_a_filter_replaces_are_changes(command, changes, tmp_path):
    found = scan(command, tmp_path).changes
    assert {path.removeprefix(f"{tmp_path}/").rstrip("/") for path in found} == changes
