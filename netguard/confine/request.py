"""What the user asks of one run."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    import socket

    from netguard.confine.outside.hook_worker import HookLink
    from netguard.guard import Guard
    from netguard.model import Caller, Ruling
    from netguard.policy.projects import Remembered

REFUSED_STATUS = 2

Say = Callable[[str], None]


class Request(NamedTuple):
    command: Sequence[str]
    policy_path: str | None
    say: Say
    warn: Say
    serve_hooks: "Callable[[socket.socket, HookLink], None]"  # until the link is closed
    allow: Sequence[str] = ()
    mode: str | None = None
    published: Mapping[int, int] = {}  # host port to inner port
    publishes_all: bool = False
    open_sockets: Sequence[str] = ()
    fails_on_refusal: bool = False
    summary: TextIO | None = None
    # For a run inside another:
    environment: Mapping[str, str | None] = {}
    report_refusal: "Callable[[Ruling, Caller], None] | None" = None

    def load_guard(self, workspace: "Remembered | None" = None) -> "Guard":
        """Raises NetguardError if the policy does not load. `workspace` collects the contents of workspace files."""
        from netguard.guard import Guard
        from netguard.model import Mode

        mode = Mode(self.mode) if self.mode else None
        guard = Guard.load(self.policy_path, follow=False, allow=self.allow, mode=mode, project_files=workspace)
        for warning in guard.policy.warnings:  # such as that a lock leaves `--allow` without effect
            self.warn(warning)
        return guard
