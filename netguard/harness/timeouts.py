"""How long a harness waits for a hook whose command does not say, as one that was written by hand."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from netguard import harness_settings
from netguard.errors import NetguardError
from netguard.harness import adapters
from netguard.harness.formats import json_hooks
from netguard.harness.formats.hook import TIMEOUT


def in_settings(payload: bytes, named: str, cwd: str, env: Mapping[str, str]) -> float | None:
    """Seconds, or None if no settings file shows such a hook. Of several, any may be this one: the shortest counts."""
    with contextlib.suppress(NetguardError, OSError):
        harness = adapters.recognise(adapters.parse(payload), named, env).harness
        files = [*harness_settings.user_files(harness, env), *harness_settings.project_files(harness, Path(cwd))]
        settings = map(harness_settings.load, filter(None, (harness.managed_file(), *files)))
        hooks = [hook for each in settings for hook in json_hooks.find_in(harness, each)]
        if waits := [hook.timeout for hook in hooks if not hook.option("--timeout")]:
            return min(*waits, TIMEOUT)
    return None
