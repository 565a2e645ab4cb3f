"""A project's own `.netguard.yml`, which can add denials and turn enforcement on, and nothing else."""

import functools
import os
import time
from pathlib import Path

from netguard import paths
from netguard.errors import InvalidPolicy
from netguard.model import Mode
from netguard.policy.evaluator import Policy
from netguard.policy.index import PatternIndex
from netguard.policy.lists import InvalidEntry, index_list
from netguard.policy.loading import located, parse_document, read_file, validate
from netguard.policy.schema import WorkspaceFile

FILE_NAMES = (".netguard.yml", ".dsh-netguard.yml")
_FRESH_SECONDS = 0.1


class WorkspaceFiles:
    """Applies the files in a folder and in every folder above it, reading each again only when it changes."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._lately: tuple[str, float, tuple[Policy, tuple[str, ...]]] = ("", 0, (policy, ()))
        self._read = functools.lru_cache(64)(self._read)  # type: ignore[method-assign]

    def find(self, cwd: str) -> list[str]:
        # Through a link into a project, the project's file is above the real folder only.
        real = os.path.realpath(cwd) if paths.is_possible(cwd) else cwd
        return [file for file in _candidates(cwd, real, self._policy.config.policy_file) if os.access(file, os.F_OK)]

    def tighten(self, cwd: str) -> tuple[Policy, tuple[str, ...]]:
        """The policy that holds in `cwd`, and a warning for each file that is void."""
        policy, warnings = self._policy, []
        for file in self.find(cwd):
            found = self._read(file, paths.signature(file))
            if isinstance(found, str):
                warnings.append(found)
            else:
                policy = policy._replace(deny=(*policy.deny, found[0]), mode=Mode.ENFORCE if found[1] else policy.mode)
        return policy, tuple(warnings)

    def tighten_as_lately(self, cwd: str) -> tuple[Policy, tuple[str, ...]]:
        """For connections, which come by the thousand: looking for the files would cost a fifth of a small request."""
        folder, until, found = self._lately
        if folder != cwd or time.monotonic() > until:
            found = self.tighten(cwd)
            self._lately = (cwd, time.monotonic() + _FRESH_SECONDS, found)
        return found

    def _read(self, name: str, _signature: object) -> tuple[PatternIndex, bool] | str:
        file = Path(name)
        try:
            node = parse_document(read_file(file), file)
            content = validate(WorkspaceFile, node, file)
            try:
                return index_list("addDeny", content.add_deny, self._policy.registries), content.enforce
            except InvalidEntry as error:
                raise located(file, node, error.location, str(error)) from None
        except InvalidPolicy as error:
            return f"ignoring the whole workspace file {error}"


@functools.lru_cache(64)
def _candidates(cwd: str, real: str, policy_file: str | None) -> tuple[str, ...]:
    starts = map(Path, (cwd, real))
    found = [str(folder / name) for start in starts for folder in (start, *start.parents) for name in FILE_NAMES]
    if policy_file:
        found.append(os.path.normpath(os.path.join(cwd, os.path.expanduser(policy_file))))
    return tuple(filter(paths.is_possible, dict.fromkeys(found)))
