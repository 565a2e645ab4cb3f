"""One version of the policy, with all that is built from it: the log, the scanner and the protected paths."""

import functools
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from netguard import paths, state
from netguard.errors import InvalidPolicy
from netguard.model import Decision, Layer, Mode
from netguard.paths import PolicyPath
from netguard.policy import layers, loading, seen
from netguard.policy.grants import Grants
from netguard.policy.places import Place, Places
from netguard.policy.projects import Remembered

if TYPE_CHECKING:
    from netguard.audit.log import AuditLog
    from netguard.policy.schema import Config
    from netguard.scan.scanner import Scanner
    from netguard.scan.tools import ToolSettings
    from netguard.tampering import ProtectedPaths


class Options(NamedTuple):
    """What a guard was asked to load."""

    path: PolicyPath
    env: Mapping[str, str]
    text: bytes | None = None  # in place of the user's file
    allow: Sequence[str] = ()
    mode: Mode | None = None
    project_files: Remembered | None = None
    in_force: bool = True  # False where it is only looked at, which must change nothing


class Answer(Struct, frozen=True):
    """A decision that may be given again, for the same question in the same folder."""

    decision: Decision
    places: Places
    cwd: str | None
    place: Place
    since: float
    until: float

    def still_holds(self) -> bool:
        """Under this version of the policy: no entry has expired, and no grant or workspace file has changed."""
        return self.places.lately(self.cwd) is self.place and self.since <= time.time() < self.until


class LoadedPolicy:
    """If it does not load, `policy.broken` says why. The settings of `previous` then stay, and with them its log."""

    def __init__(self, options: Options, previous: "LoadedPolicy | None" = None) -> None:
        env = self._env = options.env
        self._state = paths.state_dir(env)
        loaded = loading.load(options.path, env, options.text)
        self.sources = loaded.sources
        self.answers: dict[object, Answer] = {}
        self._managed = [file for file in loaded.files if file.layer is Layer.MANAGED]
        try:
            self.policy = layers.with_options(loaded.policy, self._managed, options.allow, options.mode)
            if self.policy.config.rule_files:
                _ = self.scanner  # a bad rule file is an error now, not at the first call
        except InvalidPolicy as error:
            without_rules = replace(loaded.policy.config, rule_files=())
            self.policy = replace(loaded.policy, config=without_rules).failed(str(error))
        if self.policy.broken and previous:
            kept = replace(previous.policy.config, rule_files=())
            self.policy = replace(self.policy, config=kept)
        file = self.policy.file
        if options.in_force:
            self._remember(loaded)
        self.places = Places(self.policy, Grants(file, env) if file else None, env, options.project_files)

    @functools.cached_property
    def log(self) -> "AuditLog":
        from netguard.audit.log import AuditLog

        return AuditLog(self.policy, self._state, self._env)

    @functools.cached_property
    def scanner(self) -> "Scanner":
        return self._scanner_for(self.policy.config)

    @functools.cached_property
    def managed_scanner(self) -> "Scanner | None":
        """The scanner as the administrator set it up, where the user's settings could make it see less.

        A policy that does not load keeps those settings, and the file that failed may be the administrator's.
        """
        if not self._managed and not self.policy.broken:
            return None
        own = layers.combine(self._managed, self.policy.registries, self._env).config
        return None if _scanning(own) == _scanning(self.policy.config) else self._scanner_for(own)

    @functools.cached_property
    def protected(self) -> "ProtectedPaths":
        from netguard.tampering import ProtectedPaths

        return ProtectedPaths([Path(name) for name in self.sources], self.log.path, self._env)

    def _remember(self, loaded: loading.Loaded) -> None:
        if self.policy.file and loaded.user_file:
            seen.remember(self.policy.file, loaded.user_file.config.mode, self._state)
        for file in loaded.files:
            for deny_list in file.deny_lists:
                seen.remember_deny_list(deny_list, self._state)

    def _scanner_for(self, config: "Config") -> "Scanner":
        from netguard.scan.rules import Rules
        from netguard.scan.scanner import Scanner

        own_files = filter(None, (self.policy.file, self.log.path, state.KEY.inside(self._state)))
        private = tuple(os.path.realpath(file) for file in own_files)
        return Scanner(Rules(config.rule_files), tool_settings(config), self.policy.registries, private)


def tool_settings(config: "Config") -> "ToolSettings":
    from netguard.scan.tools import ToolSettings

    return ToolSettings(
        config.tools,
        config.shell.enabled,
        config.search.enabled,
        config.shell.read_text_hosts,
        config.fetch.max_url_length,
        config.search.max_query_length,
    )


def _scanning(config: "Config") -> object:
    return config.tools, config.shell, config.search.enabled, config.rule_files
