"""The policy that holds in a folder: the managed and the user's, with the project's files and the grants below them."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from netguard import paths
from netguard.model import Mode
from netguard.policy import files, workspace_files
from netguard.policy.grants import Grants
from netguard.policy.lists import as_folder
from netguard.policy.model import Lists, Policy
from netguard.policy.projects import Location, Remembered, in_main_checkout
from netguard.policy.workspace_files import WorkspaceFile

_FRESH_SECONDS = 0.1
_KEPT = 64


class Place(Struct, frozen=True):
    policy: Policy
    folder: str | None  # as a `project` condition compares it
    project: str | None
    files: tuple[WorkspaceFile, ...]
    visited: tuple[str, ...] = ()  # the other folders in which the call works, spelled as `folder` is
    main_folder: str | None = None  # if `folder` is in a worktree, the same folder in the main checkout

    def next_expiry(self, now: float) -> float:
        """Until then, its entries mean what they mean now."""
        ends = (conditions.until for index in self.policy.lists.in_force for _, conditions in index.timed)
        return min((end for end in ends if end is not None and end > now), default=math.inf)


class Places:
    """Reads each file again only when it changes. Safe across threads.

    `remembered`, if given, collects each content that a workspace file has. What tightens in any of them holds.
    Its folders stay in the project that they were in.
    """

    def __init__(
        self,
        policy: Policy,
        grants: Grants | None,
        env: Mapping[str, str],
        remembered: Remembered | None = None,
    ) -> None:
        self._base, self._grants, self._env, self._remembered = policy, grants, env, remembered
        self._locations = remembered.locations if remembered else {}
        self._granted: tuple[tuple[int, ...] | None, Policy] = (None, policy)  # by the signature of the grants' file
        self._grants_file = str(grants.file) if grants else ""
        self._pace = paths.Pace()
        self._files: dict[str, WorkspaceFile] = {}
        self._former: dict[tuple[str, bytes], WorkspaceFile] = {}
        self._lately: dict[str | None, tuple[float, Policy, Place]] = {}

    def now(self, cwd: str | None, visited: Sequence[str] = ()) -> Place:
        """`visited` are other folders in which the call works. Their files tighten too, and allow nothing."""
        policy = self._with_grants()
        if cwd is None:
            return Place(policy, None, None, ())
        real, main = self._locate(cwd)
        own = self.files_for(cwd, real)
        for file in own:
            policy = _below(policy, file, file.lists)
        others: list[WorkspaceFile] = []
        entered = []
        for folder in visited:
            location = self._locate(folder)
            others += self.files_for(folder, location.real)
            entered += [as_folder(each) for each in location if each]
        if self._remembered is not None:
            others += self._former_files(own, self._remembered.contents)
        if others:
            policy = _tightened(policy, others, own)
        if not paths.is_possible(cwd):
            return Place(policy, None, None, own)
        project = workspace_files.project_of(real)
        return Place(policy, as_folder(real), project, own, tuple(entered), main and as_folder(main))

    def lately(self, cwd: str | None) -> Place:
        """For connections, which come by the thousand: looking for the files would cost a fifth of a small request."""
        granted, clock = self._with_grants() if self._pace.is_due() else self._granted[1], time.monotonic()
        kept = self._lately.get(cwd)
        if kept and kept[1] is granted and (clock < kept[0] or cwd is None):
            return kept[2]
        place = self.now(cwd)
        if kept and kept[1] is granted and _is_same(kept[2], place):
            place = kept[2]  # so that the answers that were kept for it stay good
        if len(self._lately) >= _KEPT:
            self._lately.clear()
        self._lately[cwd] = clock + _FRESH_SECONDS, granted, place
        return place

    def files_for(self, folder: str, real: str | None = None) -> tuple[WorkspaceFile, ...]:
        return tuple(map(self._file, workspace_files.find(folder, self._base.config.policy_file, real)))

    def _locate(self, folder: str) -> Location:
        if folder in self._locations:
            return self._locations[folder]
        real = workspace_files.resolved(folder)
        return Location(real, in_main_checkout(real))

    def _former_files(
        self, present: Sequence[WorkspaceFile], remembered: dict[str, list[bytes]]
    ) -> list[WorkspaceFile]:
        for file in present:
            if not file.broken and file.content not in remembered.setdefault(str(file.path), []):
                remembered[str(file.path)].append(file.content)
        for name, contents in remembered.copy().items():
            for content in contents:
                if (name, content) not in self._former:
                    file = workspace_files.read(Path(name), self._base.registries, self._env, content)
                    self._former[name, content] = file
        return [file for file in self._former.copy().values() if not file.broken]

    def _file(self, name: str) -> WorkspaceFile:
        known = self._files.get(name)
        if known is None or known.broken or not files.are_current(known.sources):
            if len(self._files) >= _KEPT:
                self._files.clear()
            path = Path(name)
            location = self._locations.get(str(path.parent))
            known = self._files[name] = workspace_files.read(path, self._base.registries, self._env, location=location)
        return known

    def _with_grants(self) -> Policy:
        if self._grants is None:
            return self._base
        version, policy = self._granted
        if not paths.is_unchanged(self._grants_file, version):
            current = paths.signature(self._grants_file)
            lists, warnings = self._grants.lists(self._base.registries)
            policy = self._base.with_lower(lists).warning(*warnings)
            self._granted = current, policy
        return policy


def _below(policy: Policy, file: WorkspaceFile, lists: Lists) -> Policy:
    if file.broken:
        return policy.failed(file.broken)
    policy = policy.with_lower(lists).warning(*file.warnings)
    if file.enforce and policy.mode is not Mode.ENFORCE:
        policy = replace(policy, mode=Mode.ENFORCE, origins={**policy.origins, "mode": file.enforce})
    return policy


def _tightened(policy: Policy, others: Sequence[WorkspaceFile], own: Sequence[WorkspaceFile]) -> Policy:
    applied = {(file.path, file.content) for file in own}
    for file in others:
        if (file.path, file.content) not in applied:
            applied.add((file.path, file.content))
            policy = _below(policy, file, file.lists.tightening())
    return policy


def _is_same(one: Place, other: Place) -> bool:
    if (one.folder, one.project, one.main_folder) != (other.folder, other.project, other.main_folder):
        return False
    return list(map(id, one.files)) == list(map(id, other.files))
