import os
import signal

import pytest
from hypothesis import settings

from netguard import Guard
from tests.policy.support import use_managed_folder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with this signal ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A throwaway HOME and NETGUARD_HOME, and none of this machine's variables. Gives NETGUARD_HOME."""
    root = tmp_path_factory.mktemp("home")
    for name in set(os.environ) - {"PATH", "LANG", "TMPDIR", "PYTEST_CURRENT_TEST"}:
        if not name.startswith("NETGUARD_E2E"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("NETGUARD_HOME", str(root / "netguard"))
    monkeypatch.setenv("NETGUARD_RESIDENT", "0")
    (root / "netguard").mkdir()
    return root / "netguard"


@pytest.fixture
def guard_with(home):
    """Writes the user's policy and loads it."""

    def load(policy):
        (home / "policy.yaml").write_text(
            policy if "mode" in policy or policy.startswith("{") else f"{policy}\nmode: audit\n"
        )
        return Guard.load()

    return load


@pytest.fixture
def managed(tmp_path_factory, monkeypatch):
    """Writes a file of the managed policy, for guards in this process."""
    return use_managed_folder(tmp_path_factory.mktemp("etc") / "netguard", monkeypatch)
