"""Whether Codex trusts a hook. Only Codex can tell, as trust is a hash of its own reading of the entry."""

import json
import subprocess
import threading
from collections.abc import Mapping
from typing import Any

from netguard import __version__

_SECONDS = 15


def ask(program: str, cwd: str, env: Mapping[str, str]) -> list[dict[str, Any]] | None:
    """Codex's own list of the hooks in `cwd`, each with its `key` and `trustStatus`. None if it gives none."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "netguard", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [cwd]}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=cwd, env=env
    ) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_SECONDS, server.terminate)
        watchdog.start()
        try:
            server.stdin.write("".join(f"{json.dumps(message)}\n" for message in messages).encode())
            server.stdin.flush()
            answer = next(reply for line in server.stdout if (reply := json.loads(line)).get("id") == 2)
            return [hook for folder in answer["result"]["data"] for hook in folder["hooks"]]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration):
            return None
        finally:
            watchdog.cancel()
            server.terminate()
