"""Who and where, beyond what a caller says: the account, the machine, the CI job and a project's remote."""

import functools
import os
import platform
import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from netguard import paths
from netguard.audit import record
from netguard.audit.event import Job

MAX_LABEL = 256  # characters kept of a name that the caller chose
MAX_PATH = 1024

_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
HOSTNAME = re.compile(rf"(?:{_LABEL}\.)*{_LABEL}")  # what OCSF 1.3 and older accept

# The variable that gives each system away, its name, and the variables with the job's id, name and repository.
_CI_SYSTEMS = (
    ("GITHUB_ACTIONS", "github-actions", "GITHUB_RUN_ID", "GITHUB_JOB", "GITHUB_REPOSITORY"),
    ("GITLAB_CI", "gitlab", "CI_JOB_ID", "CI_JOB_NAME", "CI_PROJECT_PATH"),
    ("BUILDKITE", "buildkite", "BUILDKITE_JOB_ID", "BUILDKITE_LABEL", "BUILDKITE_PIPELINE_SLUG"),
    ("CIRCLECI", "circleci", "CIRCLE_BUILD_NUM", "CIRCLE_JOB", "CIRCLE_PROJECT_REPONAME"),
    ("TF_BUILD", "azure-pipelines", "BUILD_BUILDID", "SYSTEM_JOBDISPLAYNAME", "BUILD_REPOSITORY_NAME"),
    ("JENKINS_URL", "jenkins", "BUILD_NUMBER", "JOB_BASE_NAME", "JOB_NAME"),
)

_REMOTE_SECTION = re.compile(r'^[ \t]*\[remote[ \t]+"([^"\n]*)"\]((?:.|\n(?![ \t]*\[))*)', re.I | re.M)
_URL_SETTING = re.compile(r'^[ \t]*url[ \t]*=[ \t]*"?([^\s"]+)', re.I | re.M)
# An `@` after the host may end a password that holds a slash, as in `https://me:12/ab@host`. Neither form allows one.
_URL = re.compile(
    r"([a-z][a-z0-9+]*://)(?:[^/?#]*@)?((?:[\w.-]+|\[[0-9a-f:]+\])(?::[0-9]+)?/[^@?#]*)(?:[?#][^@]*)?", re.I
)
_SCP_LIKE = re.compile(r"()(?:[^/]*@)?([\w.-]{2,}:(?![:/]/?)[\w./~-]+)")
_LARGEST_CONFIG = 1 << 20
_REMOTE_SECONDS = 2  # for which a remote is believed


def label(text: str | None, limit: int = MAX_LABEL) -> str | None:
    """Bounded, and free of lone surrogates, which JSON cannot hold."""
    if not text:
        return None
    return text[:limit] if text.isascii() else text[:limit].encode(errors="replace").decode()


def user() -> record.User:
    return record.User(label(paths.account_name()) or "unknown", None if sys.platform == "win32" else str(os.getuid()))


def device(install_uid: str) -> record.Device:
    name = label(platform.node().lower()) or "unknown"
    if HOSTNAME.fullmatch(name):
        return record.Device(type_id=0, hostname=name, uid=install_uid)
    return record.Device(type_id=0, name=name, uid=install_uid)


def ci_job(env: Mapping[str, str]) -> Job | None:
    for sign, system, *variables in _CI_SYSTEMS:
        if sign in env:
            return Job(system, *(label(env.get(variable)) for variable in variables))
    return None


def project_remote(project: str) -> str | None:
    """The address of `origin`, else of the first remote, without user, password or query."""
    return _remote(project, time.monotonic() // _REMOTE_SECONDS)


@functools.lru_cache(256)
def _remote(project: str, _period: float) -> str | None:
    folder = Path(project, ".git")
    if pointer := _read(folder).partition("gitdir:")[2].strip():  # a worktree or a submodule
        folder = Path(project, pointer)
    folder /= _read(folder / "commondir").strip()
    sections = _REMOTE_SECTION.findall(_read(folder / "config"))
    for _, settings in sorted(sections, key=lambda section: section[0] != "origin"):
        if found := _URL_SETTING.search(settings):
            return without_credentials(found[1])
    return None


def without_credentials(url: str) -> str | None:
    """None for a local path, a helper's command, and any form in which a secret could hide."""
    found = len(url) <= MAX_PATH and (_URL.fullmatch(url) or _SCP_LIKE.fullmatch(url))
    return label(found[1] + found[2]) if found else None


def _read(file: Path) -> str:
    if not os.path.isfile(file):  # a pipe would block
        return ""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_LARGEST_CONFIG)
    except OSError:
        return ""
