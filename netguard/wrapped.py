"""A way past a gap: the command is wrapped in `netguard run --`, which then decides each of its connections."""

import functools
import sys
from collections.abc import Mapping

from netguard import paths
from netguard.errors import InvalidPolicy
from netguard.policy.model import Policy

_PROBE = "import ctypes, sys; sys.exit(ctypes.CDLL(None).unshare(0x50020000))"  # user, network and mount namespaces


def would_hold(policy: Policy, own_env: Mapping[str, str], call_env: Mapping[str, str]) -> bool:
    """A plain `netguard run` in the call would load this very policy, and this machine lets it confine."""
    try:
        is_same = paths.policy_path(None, call_env) == policy.file
    except InvalidPolicy:
        return False
    is_same = is_same and (call_env is own_env or paths.state_dir(call_env) == paths.state_dir(own_env))
    return is_same and _can_confine()


@functools.cache
def _can_confine() -> bool:
    if sys.platform != "linux":
        return False
    import subprocess

    try:
        return subprocess.run([sys.executable, "-I", "-S", "-c", _PROBE], capture_output=True).returncode == 0
    except OSError:
        return False
