"""What the tests of `netguard run` share."""

import json
import shlex

from tests.support import NETGUARD

ATTEMPT = """
import socket
def attempt(host, port):
    try:
        with socket.create_connection((host, port), 10) as connection:
            connection.sendall(b"hi")
            return connection.recv(2).decode() or "closed"
    except socket.gaierror:
        return "unknown"
    except OSError:
        return "refused"
"""


def attempts(lab, *targets, **options):
    done = lab.python(f"{ATTEMPT}\nprint(*(attempt(*target) for target in {targets}))", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def hook(lab, event, tool_input, call="call-1", tool="Bash", session="session-1"):
    """A shell command that calls the hook as Claude Code does."""
    payload = {"hook_event_name": f"{event}ToolUse", "tool_name": tool, "session_id": session, "tool_use_id": call}
    payload |= {"tool_input": {"command": tool_input} if tool == "Bash" else tool_input, "cwd": str(lab.work)}
    return f"printf %s {shlex.quote(json.dumps(payload))} | {NETGUARD} hook --harness claude; echo"


def replies(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]
