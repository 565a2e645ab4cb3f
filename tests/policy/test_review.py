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


@pytest.mark.parametrize(
    ("policy", "warning"),
    [
        ("allow: ['*']", "allow:* allows every public host"),
        ("allow: [{host: '*', access: read}]", None),
        ("allow: [{host: a.example, client: cl}]\nproxy: {clients: [{name: ci, from: 10.0.0.1}]}", "is called `cl`"),
        ("allow: [{host: a.example, client: ci}]\nproxy: {clients: [{name: ci, from: 10.0.0.1}]}", None),
    ],
)
def test_an_entry_for_every_host_or_for_no_client_is_pointed_out(guard_with, policy, warning):
    found = review.warnings(guard_with(policy).policy, 0)
    assert [warning in each for each in found] == [True] if warning else not found
