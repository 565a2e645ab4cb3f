"""A note that a policy loaded, and of the little that the sandbox needs from it.

Loading takes most of the start of `run`. While the note holds, the command starts first, and its connections wait
for the policy. Nothing is ever decided by the note.
"""

import contextlib
import marshal
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from netguard import paths, state

if TYPE_CHECKING:
    from netguard.guard import Guard


class Needs(NamedTuple):
    logs: Sequence[str]  # the decisions, then the changes
    secret_variables: Sequence[str]
    secret_files: Sequence[str]
    sources: Sequence[str]  # every file that the policy was read from, or was looked for in
    workspace_names: Sequence[str]  # looked for in the working folder and above
    decrypts: bool

    def workspace_files(self, cwd: Path) -> list[str]:
        return sorted(filter(os.path.isfile, self._candidates(cwd)))

    def workspace_folders(self, cwd: Path) -> set[str]:
        return set(map(os.path.dirname, self._candidates(cwd)))

    def _candidates(self, cwd: Path) -> set[str]:
        return {os.path.normpath(folder / name) for folder in (cwd, *cwd.parents) for name in self.workspace_names}


def needs_of(guard: "Guard", cwd: Path) -> Needs:
    """Raises NetguardError if the proxy variables are wrong."""
    from netguard.audit import segments
    from netguard.net.upstream import Upstreams
    from netguard.policy.workspace_files import FILE_NAMES

    config, own = guard.config, paths.state_dir()
    spool = segments.spool_path(config, own)
    Upstreams(config.upstream_proxy, os.environ)
    return Needs(
        (str(spool), str(segments.events_path(spool, own))),
        [config.hmac_key.variable, *filter(None, (client.password_env for client in config.proxy.clients))],
        [config.proxy.authority.key] if config.proxy.authority else [],
        list(guard.sources),
        (*FILE_NAMES, os.path.expanduser(config.policy_file)) if config.policy_file else FILE_NAMES,
        decrypts=bool(guard.policy_in(str(cwd)).patterns_decided_by_request() or config.credentials),
    )


def write(policy: Path, cwd: Path, guard: "Guard", needs: Needs) -> None:
    note: tuple[Any, ...] = (_circumstances(policy, cwd, needs), tuple(needs))
    if guard.is_current():  # or the signatures would be those of a later edit
        with contextlib.suppress(OSError):
            paths.write_atomically(state.RUN_NOTE.inside(paths.state_dir()), marshal.dumps(note))


def read(policy: Path, cwd: Path) -> Needs | None:
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        circumstances, fields = marshal.loads(state.RUN_NOTE.inside(paths.state_dir()).read_bytes())
        needs = Needs(*fields)
        if circumstances == _circumstances(policy, cwd, needs):
            return needs
    return None


def _circumstances(policy: Path, cwd: Path, needs: Needs) -> str:
    """All that loading depends on. This file changes when netguard is upgraded."""
    variables = sorted(item for item in os.environ.items() if item[0].lower().endswith("_proxy") or item[0] == "HOME")
    followed = [str(file.inside(paths.state_dir())) for file in (state.GRANTS, state.TRUSTED)]
    files = (__file__, str(policy), *needs.sources, *followed, *needs.workspace_files(cwd))
    return ascii((policy, zlib.crc32(ascii(variables).encode()), [paths.signature(file) for file in files]))
