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
from typing import Any, NamedTuple

from netguard import paths

_NOTE = "run-note"


class Needs(NamedTuple):
    log: str
    key_file: str
    key_variable: str
    rule_files: Sequence[str]
    workspace_names: Sequence[str]  # looked for in the working folder and above
    has_host_ports: bool


def remember(policy: Path, version: tuple[int, ...] | None, needs: Needs) -> None:
    """`version` is the policy's signature from before it was read."""
    with contextlib.suppress(OSError):
        note: tuple[Any, ...] = (version, _circumstances(policy, needs), tuple(needs))
        paths.write_atomically(paths.state_dir() / _NOTE, marshal.dumps(note))


def recall(policy: Path) -> Needs | None:
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        version, circumstances, fields = marshal.loads((paths.state_dir() / _NOTE).read_bytes())
        needs = Needs(*fields)
        if version == paths.signature(policy) and circumstances == _circumstances(policy, needs):
            return needs
    return None


def _circumstances(policy: Path, needs: Needs) -> str:
    """All else that loading depends on. This file changes when netguard is upgraded."""
    variables = sorted(item for item in os.environ.items() if item[0].lower().endswith("_proxy") or item[0] == "HOME")
    files = (__file__, needs.key_file, *needs.rule_files)
    return ascii((policy, zlib.crc32(ascii(variables).encode()), [paths.signature(file) for file in files]))
