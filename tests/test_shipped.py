"""The reader of shipped rule files."""

import pytest

from netguard import shipped, yamlfile


@pytest.mark.parametrize("pattern", ["programs/*", "services/*", "libraries/python*", "libraries/javascript*"])
def test_a_table_read_entry_by_entry_equals_its_files_read_whole(pattern):
    whole = [yamlfile.load(file.read_bytes()) for file in shipped.files(pattern)]
    expected = {name: raw for document in whole for key, raw in document.items() for name in key.split()}
    assert expected
    assert dict(shipped.table(pattern)) == expected
