"""Checks that the guard really works: the policy, the log, and each installed hook run as its harness runs it."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import __version__, descriptors
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness.doctor import hooks, policies
from netguard.harness.doctor.findings import Finding, Level, note, ok, problem
from netguard.harness.install import found_harnesses


class Report(NamedTuple):
    findings: list[tuple[str, Finding]]  # each with its subject
    installed: list[hooks.Installed]
    unguarded: list[str]
    guard: Guard

    @property
    def is_ok(self) -> bool:
        return not self._problems()

    def as_json(self) -> dict[str, object]:
        policy = self.guard.policy
        return {
            "ok": self.is_ok,
            "version": __version__,
            "mode": None if policy.broken else policy.mode,
            "policy": {"file": str(self.guard.file), "managed": policy.is_managed, "locked": bool(policy.lock)},
            "hooks": [self._hook_as_json(each) for each in self.installed],
            "unguarded": self.unguarded,
            "findings": [{"subject": subject, **finding._asdict()} for subject, finding in self.findings],
        }

    def _hook_as_json(self, hook: hooks.Installed) -> dict[str, object]:
        name = hook.harness.name
        return {"harness": name, "tier": hook.tier, "file": str(hook.file), "ok": name not in self._problems()}

    def _problems(self) -> set[str]:
        return {subject for subject, finding in self.findings if finding.level is Level.PROBLEM}


def examine(policy: str | None, cwd: Path, env: Mapping[str, str]) -> Report:
    guard = Guard.load_or_refuse(policy, env=env)
    report = Report([("policy", finding) for finding in policies.examine(guard, env, cwd)], [], [], guard)
    for name in found_harnesses(env):
        installed: list[hooks.Installed] = []
        findings: list[Finding] = []
        try:
            installed = hooks.find(descriptors.harnesses()[name], env)
            findings += hooks.examine(installed, cwd, env)
        except (NetguardError, OSError) as error:
            findings.append(problem(str(error)))
        report.installed.extend(installed)
        if not findings:
            report.unguarded.append(name)
            findings.append(note(f"found, and not guarded; run `netguard install {name}`"))
        report.findings.extend((name, finding) for finding in findings)
    if not report.installed:
        report.findings.append(("hooks", problem("no agent is guarded; run `netguard install HARNESS`")))
    report.findings.extend(("run", finding) for finding in _confinement())
    return report


def _confinement() -> Iterator[Finding]:
    """How far `netguard run` goes here. Never a problem: the hooks work without it."""
    if sys.platform != "linux":
        yield note("confinement needs Linux")
        return
    from netguard.confine import probe

    support = probe()
    yield ok(support.summary) if support.available else note(support.summary)
    yield from map(note, support.gaps)
