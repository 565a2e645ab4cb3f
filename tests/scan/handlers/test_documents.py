import pytest

from tests.support import found, scan

A = "a.example.com:443"


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        ('intersphinx_mapping = {"a": ("https://a.example.com/3", None)}', {A}),
        ('intersphinx_mapping: dict = dict(a=[f"https://a.example.com/{version}", None])', {A}),
        ('intersphinx_mapping["a"] = ("https://b.example.com", "https://a.example.com/objects.inv")', {A}),
        ('intersphinx_mapping.update(a=("https://a.example.com/%s" % version, (None, "a.inv")))', {A}),
        ('intersphinx_mapping = {"a": ("https://a.example.com", "saved.inv")}', set()),
        ('# intersphinx_mapping = {}\nextlinks = {"a": ("https://a.example.com/%s", None)}\npattern = "\\d"', set()),
    ],
)
def test_sphinx_downloads_the_inventories_that_are_not_saved(conf, expected, tmp_path):
    assert found(scan("sphinx-build -j auto docs out", tmp_path, files={"docs/conf.py": conf})) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make html", {A}),
        ("python -m sphinx -c docs pages out", {A}),
        ("python -m sphinx -b linkcheck docs out", {"gap"}),
        ("make clean", set()),
        ("sphinx-build -C docs out", set()),
    ],
)
def test_only_a_build_with_those_settings_downloads(command, expected, tmp_path):
    files = {
        "docs/conf.py": 'intersphinx_mapping = {"a": ("https://a.example.com", None)}',
        "Makefile": "%: Makefile\n\t@sphinx-build -M $@ docs out\n.PHONY: Makefile\n",
    }
    assert found(scan(command, tmp_path, files=files)) == expected
