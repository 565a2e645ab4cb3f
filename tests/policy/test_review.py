import pytest

from netguard.policy import review


def upload_warnings(guard):
    return [warning for warning in review.warnings(guard.policy, 0) if "lets data leave" in warning]


@pytest.mark.parametrize("entry", ["github.com", "**.github.com", "pack:github", "service:aws"])
def test_an_entry_under_which_anyone_can_receive_data_is_named_once_with_a_remedy_that_ends_it(guard_with, entry):
    (warning,) = upload_warnings(guard_with(f"allow: ['{entry}']"))
    assert ("read by POST" in warning) == entry.startswith("service:")
    assert upload_warnings(guard_with(f"allow: [{warning.split('`')[1]}]")) == []


@pytest.mark.parametrize(
    "policy", ["allow: [github.com/acme]", "allow: [a.example]", "allow: [gitlab.com]\ndeny: [gitlab.com]"]
)
def test_no_upload_warning_where_strangers_cannot_be_reached(guard_with, policy):
    assert upload_warnings(guard_with(policy)) == []
