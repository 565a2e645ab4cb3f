import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard import jsonc

_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "// no comment", '"],}', "/* é */", "\\"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)
_OBJECTS = st.dictionaries(st.sampled_from("abc"), _VALUES)


def written(value, style):
    text = json.dumps(value, indent={"flat": None, "tabs": "\t"}.get(style, 2))
    if style == "comments":
        text = text.replace("\n", ' // "x", ]\n')
    if style == "commas" and value:
        text = text[:-2] + ", /* y */\n}"
    return "\ufeff" + text.replace("\n", "\r\n") if style == "windows" else text


@given(_OBJECTS, _VALUES, st.sampled_from(["flat", "tabs", "spaces", "comments", "commas", "windows"]))
def test_adding_then_removing_gives_back_the_very_text(settings, value, style):
    text = written(settings, style)
    added = jsonc.add(text, ["new"], value)
    assert jsonc.load(added) == {**settings, "new": value}
    assert jsonc.load(jsonc.replace(added, ["new"], [1])) == {**settings, "new": [1]}
    assert jsonc.remove(added, ["new"]) == text


@given(_OBJECTS.filter(bool), st.sampled_from(["flat", "spaces", "comments", "commas"]), st.data())
def test_any_member_can_be_removed(settings, style, data):
    key = data.draw(st.sampled_from(sorted(settings)))
    left = jsonc.remove(written(settings, style), [key])
    assert jsonc.load(left) == {name: value for name, value in settings.items() if name != key}


@pytest.mark.parametrize("text", ['{"a": 1, // c\n"b": 2, "c": 3}', '{"a": 1, // c\n"c": 3, /* d */ "b": 2}'])
def test_a_line_comment_swallows_nothing_after_a_removal(text):
    assert jsonc.load(jsonc.remove(text, ["b"])) == {"a": 1, "c": 3}
