from concurrent.futures import ThreadPoolExecutor

import pytest

from netguard import InvalidPolicy
from netguard.model import Mode
from netguard.policy import changes, editing, splicing
from netguard.policy.loading import load_policy


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "allow:\n  - a.example  # ours\n\n# why\ndeny: []\n",
            "allow:\n  - a.example  # ours\n  - 'n.example'\n\n# why\ndeny: []\n",
        ),
        ("allow:\n- a.example", "allow:\n- a.example\n- 'n.example'\n"),
        ("allow: [a.example]  # é\n", "allow: [a.example, 'n.example']  # é\n"),
        ("# é\nallow: []  # none\nmode: audit\n", "# é\nallow:  # none\n  - 'n.example'\nmode: audit\n"),
        ("allow:  # none\nmode: audit\n", "allow:  # none\n  - 'n.example'\nmode: audit\n"),
        ("deny:\n  - a.example  # x\n# end\n", "deny:\n  - a.example  # x\nallow: ['n.example']\n# end\n"),
        (
            "allow:\n  - host: a.example\n    agent: codex\n\nask:\n",
            "allow:\n  - host: a.example\n    agent: codex\n  - 'n.example'\n\nask:\n",
        ),
        ("\ufeffallow:\r\n  - a.example\r\n", "\ufeffallow:\r\n  - a.example\r\n  - 'n.example'\r\n"),
        ("allow:\n- a.example\nask: []\r\n", "allow:\n- a.example\n- 'n.example'\nask: []\r\n"),
        ("allow:\r- a.example\rask: []\r", "allow:\r- a.example\r- 'n.example'\rask: []\r"),
        ("allow:\n -\n   host: a.example\n", "allow:\n -\n   host: a.example\n - 'n.example'\n"),
        (
            "allow:\n- host: a.example\n  reason: >\n    ours\n\nask: []\n",
            "allow:\n- host: a.example\n  reason: >\n    ours\n- 'n.example'\n\nask: []\n",
        ),
        ("allow: [\n  a.example,  # a\n]\n", "allow: [\n  a.example,  # a\n  'n.example',\n]\n"),
        ("allow: [\n  a.example  # a\n]\n", "allow: [\n  a.example,  # a\n  'n.example'\n]\n"),
        ('{"mode": "audit"}', '{allow: [\'n.example\'], "mode": "audit"}'),
        (
            "- id: dsh-netguard\n  config:\n    mode: audit\n- id: b\n  config: !!js x\n",
            "- id: dsh-netguard\n  config:\n    mode: audit\n    allow: ['n.example']\n- id: b\n  config: !!js x\n",
        ),
    ],
)
def test_entry_is_added_and_all_else_is_kept(tmp_path, before, after):
    file = tmp_path / "policy.yaml"
    file.write_bytes(before.encode())
    assert editing.add_entries(file, "allow", ["n.example", "n.example"]) == ["n.example"]
    assert editing.add_entries(file, "allow", ["n.example"]) == []
    assert file.read_bytes().decode() == after


@pytest.mark.parametrize(
    ("before", "entry"),
    [
        ("allow: []\n", "https://a.example"),
        ("allow: []\n", "a.example\nmode: audit"),
        ("deny: &d [a.example]\nallow: *d\n", "b.example"),
    ],
)
def test_refused_edit_changes_nothing(tmp_path, before, entry):
    file = tmp_path / "policy.yaml"
    file.write_text(before)
    with pytest.raises(InvalidPolicy):
        changes.allow([entry], file)
    assert file.read_text() == before


@pytest.mark.parametrize("before", ["mode: audit  # for now\n", "allow: []\n", "", "# empty\n", "mode:\nallow: []\n"])
def test_mode_is_switched(tmp_path, before):
    file = tmp_path / "policy.yaml"
    file.write_text(before)
    editing.set_mode(file, Mode.ENFORCE)
    assert load_policy(file).mode is Mode.ENFORCE
    assert file.read_text().count("#") == before.count("#")


def test_edits_at_once_are_all_kept(tmp_path):
    file, entries = tmp_path / "policy.yaml", {f"h{n}.example" for n in range(16)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda entry: editing.add_entries(file, "allow", [entry]), entries))
    assert set(load_policy(file).config.allow) == entries


@pytest.mark.parametrize(
    "layout", ["allow: [{}, {}, {}]\ndeny: [{}]\n", "allow:\n- {}\n- {}  # two\n- {}\ndeny:\n- {}"]
)
@pytest.mark.parametrize("going", ["ab", "bc", "acd", "abcd"])
def test_several_entries_are_removed_at_once(tmp_path, layout, going):
    file = tmp_path / "policy.yaml"
    file.write_text(layout.format(*(f"{name}.example" for name in "abcd")))
    names = [f"{name}.example" for name in going]
    editing.remove_entries(file, {"allow": names, "deny": names}, {})
    config = load_policy(file).config
    assert [entry[0] for entry in config.allow + config.deny] == [name for name in "abcd" if name not in going]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("allow:\n- host: a.example\n  reason: |\n    ours\ndeny: [b.example]\n", "allow:\ndeny: [b.example]\n"),
        ("allow:\r- a.example\r- b.example\r", "allow:\r- b.example\r"),
        ("allow: [\n  a.example,  # a\n  b.example  # b\n]\n", "allow: [\n  b.example  # b\n]\n"),
        ("allow: [\n  b.example,  # b\n  a.example  # a\n]\n", "allow: [\n  b.example,  # b\n]\n"),
    ],
)
def test_only_the_lines_of_a_removed_entry_go(tmp_path, before, after):
    file = tmp_path / "policy.yaml"
    file.write_bytes(before.encode())
    editing.remove_entries(file, {"allow": ["a.example", {"host": "a.example", "reason": "ours"}]}, {})
    assert file.read_bytes().decode() == after


def test_an_edit_that_would_change_another_key_is_not_written(tmp_path, monkeypatch):
    file = tmp_path / "policy.yaml"
    file.write_text(before := "allow: [a.example]\ndeny: [b.example]\n")
    monkeypatch.setattr(splicing, "without_item", lambda *_: "allow: []\n")
    with pytest.raises(InvalidPolicy, match="cannot be edited safely"):
        editing.remove_entries(file, {"allow": ["a.example"]}, {})
    assert file.read_text() == before
