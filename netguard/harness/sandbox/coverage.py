"""Whether a call will really run in a sandbox whose only way out is netguard's proxy."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from netguard import harness_settings
from netguard.descriptors import Harness, SandboxProxy, value_at
from netguard.errors import NetguardError
from netguard.model import ToolCall


def is_sandboxed(harness: Harness, port: int, call: ToolCall, hooks_folder: str) -> bool:
    proxy = harness.sandbox and harness.sandbox.proxy
    if not proxy or call.caller.tool not in proxy.tools or call.arguments.get(proxy.escape):
        return False
    try:
        folders = {Path(call.cwd), Path(hooks_folder), Path(call.env.get(harness.payload.project) or hooks_folder)}
        if any(next(openings(harness, port, folder, call.env), None) for folder in folders):
            return False
        return not _was_given_other_settings(proxy, call.env)
    except (NetguardError, OSError):
        return False


def openings(harness: Harness, port: int, cwd: Path, env: Mapping[str, str]) -> Iterator[str]:
    """Each setting, in any file that the harness reads, by which a command could go round the proxy."""
    assert harness.sandbox and harness.sandbox.proxy
    proxy, managed = harness.sandbox.proxy, harness.managed_file()
    needed = {**harness.sandbox.settings, **dict.fromkeys(proxy.ports, port)}
    own = harness_settings.user_files(harness, env)
    if managed:
        own += [managed, *sorted(managed.with_suffix(".d").glob("*.json"))]
    missing = set(needed)
    for file in dict.fromkeys([*own, *harness_settings.project_files(harness, cwd)]):
        settings = harness_settings.load(file)
        given = {key: value for key in needed if (value := value_at(settings, key)) is not None}
        if file in own:
            missing -= given.keys()
        yield from (f"{file} changes `{key}`" for key, value in given.items() if value != needed[key])
        yield from (f"{file} sets `{key}`" for key in proxy.openings if value_at(settings, key))
    yield from (f"`{key}` is no longer set" for key in sorted(missing))


def _was_given_other_settings(proxy: SandboxProxy, env: Mapping[str, str]) -> bool:
    """Settings on the harness's command line outrank its files."""
    process = env.get(proxy.process, "")
    if not process.isdecimal():
        return False
    if sys.platform == "linux":
        words = Path(f"/proc/{process}/cmdline").read_text(errors="replace").split("\0")
    else:
        import subprocess

        words = subprocess.run(
            ["/bin/ps", "-ww", "-o", "args=", "-p", process], capture_output=True, text=True
        ).stdout.split()
    return not words or any(word.partition("=")[0] in proxy.options for word in words)
