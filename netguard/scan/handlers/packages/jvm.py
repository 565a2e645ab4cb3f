"""Maven and Gradle: the repositories in their project and settings files."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN, is_known

_CENTRAL = re.compile(r"https?://(?:repo\.maven\.apache\.org|repo1\.maven\.org)(?:/|$)")
_MAY_UPLOAD = re.compile("deploy|publish|release|upload", re.I)  # in the name of a goal or task
_SNAPSHOT = re.compile(r"SNAPSHOT|^LATEST$|^[\[(][\d,]")
_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_GRADLE_BUILD = (
    "*.gradle", "*.gradle.kts", "gradle.properties", "gradle/*.toml", "*/gradle.properties", "*/*.gradle",
    "*/*.gradle.kts", "*/*/*.gradle", "*/*/*.gradle.kts", "*/*/*/*.gradle", "*/*/*/*.gradle.kts", "versions.*",
)  # fmt: skip
# Only a line that is not indented sets the project's own version. Gradle asks every repository about a range.
_GRADLE_SNAPSHOT = re.compile(
    r"""^(?!(?:version|VERSION_NAME)[ \t]*=).*?(?:[\w}]-SNAPSHOT|[:."']\+["']|latest\.|[:"'][\[(][\d.]*,)""", re.M
)
_GRADLE_COMMENT = re.compile(r"(?:^|[ \t])//.*", re.M)
_GRADLE_TOKEN = re.compile(
    r"""\b(?:url|setUrl|maven)[ \t=(]*(?:url[ \t]*=[ \t]*)?(?:uri\()?["']([^"'\n]+)["']"""
    r"""|\b(mavenCentral|google|gradlePluginPortal|snapshotsOnly)\(\)|\b(\w+)(?:>|::class(?:\.java)?\)|\))?\s*\{|[{}]"""
)
_GRADLE_REPOSITORIES = {"google": "https://dl.google.com", "gradlePluginPortal": "https://plugins.gradle.org"}


class _GradleRepository(NamedTuple):
    url: str  # empty for Maven Central
    access: Access
    block: int  # which `repositories { }` holds it
    has_only_snapshots: bool = False


def _elements(document: Any, path: str) -> list[Any]:
    return list(document.findall("/".join(f"{{*}}{name}" if name.isalpha() else name for name in path.split("/"))))


def _child(element: Any, name: str) -> str:
    return str(element.findtext(f"{{*}}{name}") or "").strip()


def _xml(scan: Scan, invocation: Invocation, path: str) -> Any:
    document = settings.load(scan, path, invocation.cwd, formats.as_xml)
    return formats.as_xml("<none/>") if isinstance(document, dict) else document


def _reach(scan: Scan, invocation: Invocation, url: str, via: str | None) -> None:
    if not url or _CENTRAL.match(url):
        reach.registry(scan, invocation, "maven")
    else:
        reach.url(scan, invocation, url, via)


def _mirror(user: Any, name: str) -> str | None:
    for mirror in _elements(user, "mirrors/mirror"):
        covered = [entry.strip() for entry in _child(mirror, "mirrorOf").split(",")]
        if f"!{name}" not in covered and {name, "*", "external:*"} & set(covered):
            return _child(mirror, "url")
    return None


def maven(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Every goal may fetch plugins, unless Maven is offline."""
    if not arguments.operands:
        return UNKNOWN
    given = inputs.pairs(arguments.all("-D", "--define"))
    file = arguments.last("-f", "--file") or "pom.xml"
    pom_file = file if file.endswith(".xml") else f"{file}/pom.xml"
    pom = _xml(scan, invocation, pom_file)
    user_file = arguments.last("-s", "--settings") or "~/.m2/settings.xml"
    user = _xml(scan, invocation, user_file)
    properties = {one.tag.rpartition("}")[2]: one.text or "" for one in _elements(pom, "properties/*")} | given
    with scan.directed(None if any(map(_MAY_UPLOAD.search, arguments.operands)) else Access.READ):
        active = ",".join([*arguments.all("-P", "--activate-profiles"), *_named_profiles(scan, invocation, user)])
        listed = [one for document in (user, pom) for one in _listed(document, active)]
        if not all(map(_has_releases, listed)) and not _may_need_snapshots(scan, invocation, arguments, pom_file):
            listed = list(filter(_has_releases, listed))
        for url, via in _repositories(listed, user, user_file):
            _reach(scan, invocation, _filled(url, properties, invocation), via)
        for url in _given_urls(given, "remoteRepositories", "repoUrl"):
            _reach(scan, invocation, url, None)
        _wrapper(scan, invocation, ".mvn/wrapper/maven-wrapper.properties", "~/.m2/wrapper/dists")
    with scan.directed(Access.WRITE):
        for url, via in _deployment_targets(pom, given, arguments.operands):
            _reach(scan, invocation, _filled(url, properties, invocation), via)
    for proxy in _elements(user, "proxies/proxy"):
        if _child(proxy, "active") != "false":
            scan.host(_child(proxy, "host"), _child(proxy, "port") or 8080, via=user_file)
    return _java_proxy(scan, given)


def _named_profiles(scan: Scan, invocation: Invocation, user: Any) -> list[str]:
    """Texts in which the names of further active profiles stand."""
    saved = settings.nearest(scan, invocation.cwd, ".mvn/maven.config")
    return [
        *(one.text or "" for one in _elements(user, "activeProfiles/activeProfile")),
        invocation.env.get("MAVEN_ARGS") or "",
        settings.text(scan, saved, invocation.cwd) if saved else "",
    ]


def _listed(document: Any, active: str) -> list[Any]:
    """The repositories of a file, but for those of profiles that nothing switches on."""
    profiles = [
        profile
        for profile in _elements(document, "profiles/profile")
        if _elements(profile, "activation") or _child(profile, "id") in active or not is_known(active)
    ]
    paths = ("repositories/repository", "pluginRepositories/pluginRepository")
    return [one for holder in (document, *profiles) for path in paths for one in _elements(holder, path)]


def _has_releases(repository: Any) -> bool:
    return not any(_child(releases, "enabled") == "false" for releases in _elements(repository, "releases"))


def _may_need_snapshots(scan: Scan, invocation: Invocation, arguments: Arguments, path: str) -> bool:
    """Whether the build names a snapshot that it does not make itself. A range of versions may match one too."""
    pom = _xml(scan, invocation, path)
    is_partial = arguments.has("-pl", "--projects", "-rf", "--resume-from") and not arguments.has("-am", "--also-make")
    if is_partial or "SNAPSHOT" in "".join(invocation.argv) or not is_known("".join(invocation.argv)):
        return True
    if any(_SNAPSHOT.search(_child(parent, "version")) for parent in _elements(pom, "parent")):
        return True
    waiting, met = [scan.workspace.resolve(path, invocation.cwd)], set()
    while waiting:
        met.add(file := waiting.pop())
        scan.budget.step()
        module = _xml(scan, invocation, file)
        own = {_child(pom, "groupId"), "${project.groupId}"}
        used = [one for kind in ("dependency", "plugin", "extension") for one in _elements(module, f".//{kind}")]
        versions = [_child(one, "version") for one in used if _child(one, "groupId") not in own]
        if any(map(_SNAPSHOT.search, versions + [one.text or "" for one in _elements(module, ".//properties/*")])):
            return True
        folders = [one.text or "" for one in _elements(module, ".//modules/module")]
        waiting += {scan.workspace.resolve(f"{one}/pom.xml", os.path.dirname(file)) for one in folders} - met
    return False


def _repositories(listed: list[Any], user: Any, user_file: str) -> Iterator[Setting]:
    """Each one's URL, or its mirror's. An empty URL stands for Maven Central."""
    for name, url in ({"central": ""} | {_child(one, "id"): _child(one, "url") for one in listed}).items():
        mirror = _mirror(user, name)
        yield Setting(mirror, user_file) if mirror else Setting(url, "pom.xml")


def _deployment_targets(pom: Any, given: dict[str, str], goals: list[str]) -> list[Setting]:
    targets = [Setting(url) for url in _given_urls(given, "url", "altDeploymentRepository")]
    if "deploy" in goals and "altDeploymentRepository" not in given:
        targets += [Setting(url.text or "", "pom.xml") for url in _elements(pom, "distributionManagement/*/url")]
    return targets


def _given_urls(given: dict[str, str], *keys: str) -> list[str]:
    """A repository on the command line is `URL` or `ID::LAYOUT::URL`."""
    return [entry.rpartition("::")[2] for key in keys for entry in given.get(key, "").split(",") if entry]


def _filled(url: str, properties: dict[str, str], invocation: Invocation) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1]
        local = invocation.cwd if name.endswith("basedir") else None
        return properties.get(name) or local or invocation.env.get(name.removeprefix("env.")) or UNKNOWN

    return re.sub(r"\$\{([^{}]*)\}", value, url)


def _wrapper(scan: Scan, invocation: Invocation, properties: str, cache: str) -> None:
    """gradlew and mvnw download the tool itself, the first time."""
    if invocation.argv[0].endswith("w") and not scan.workspace.exists(cache, invocation.cwd):
        for url in re.findall(r"^distributionUrl\s*=\s*(\S+)", settings.text(scan, properties, invocation.cwd), re.M):
            _reach(scan, invocation, url.replace("\\", ""), properties)


def _java_proxy(scan: Scan, properties: dict[str, str]) -> str:
    for scheme, port in (("https", 443), ("http", 80)):
        if host := properties.get(f"{scheme}.proxyHost"):
            scan.host(host, properties.get(f"{scheme}.proxyPort", port))
    return UNKNOWN


def gradle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A build script is a program; only the repositories that it writes out are found."""
    invocation = launch.in_folder(scan, invocation, arguments.last("-p", "--project-dir"))
    publishes = any(_MAY_UPLOAD.search(task) and "mavenlocal" not in task.lower() for task in arguments.operands)
    with scan.watch() as watch:
        for path in (*_GRADLE_FILES, *arguments.all("-I", "--init-script", "-b", "--build-file")):
            repositories = _gradle_repositories(scan, settings.text(scan, path, invocation.cwd))
            spare = set() if publishes else _last_resorts(repositories)
            if spare and _uses_only_releases(scan, invocation):
                repositories = [one for one in repositories if one not in spare]
            for repository in repositories:
                if publishes or repository.access is Access.READ:
                    with scan.directed(repository.access):
                        _reach(scan, invocation, repository.url, path)
    with scan.directed(None if publishes else Access.READ):
        if not watch.reached:
            reach.registry(scan, invocation, "maven")
        _wrapper(scan, invocation, "gradle/wrapper/gradle-wrapper.properties", "~/.gradle/wrapper/dists")
    return _java_proxy(scan, inputs.pairs(arguments.all("-D")))


def _last_resorts(repositories: list[_GradleRepository]) -> set[_GradleRepository]:
    """Those that say they hold only snapshots, and those named so that come last, after Maven Central.

    Gradle asks each in turn, so one that stands before `google()` is asked for all that only Google has.
    """
    found = {one for one in repositories if one.has_only_snapshots}
    for _, group in itertools.groupby(repositories, lambda one: one.block):
        block = list(group)
        if any(not one.url for one in block):
            found.update(itertools.takewhile(lambda one: "snapshot" in one.url.lower(), reversed(block)))
    return found


def _uses_only_releases(scan: Scan, invocation: Invocation) -> bool:
    """The build's files are as committed, and name no snapshot but the project's own version."""
    words = " ".join(invocation.argv)
    if not is_known(words) or re.search("snapshot|updates", words, re.I):
        return False
    for pattern in _GRADLE_BUILD:
        paths = scan.workspace.glob(pattern, invocation.cwd)
        if paths is None or not all(scan.workspace.is_projects(path, invocation.cwd) for path in paths):
            return False
        if any(_GRADLE_SNAPSHOT.search(settings.text(scan, path, invocation.cwd)) for path in paths):
            return False
    return True


def _gradle_repositories(scan: Scan, script: str) -> list[_GradleRepository]:
    """Each URL inside a `repositories { }` block. Those inside `publishing { }` take uploads."""
    blocks: list[str] = []
    repositories: list[_GradleRepository] = []
    number = 0
    opened = 0  # how many there were when the last `maven` block began
    follows_url = False  # as the bracket does in `maven("URL") {`
    for found in _GRADLE_TOKEN.finditer(_GRADLE_COMMENT.sub("", script)):
        scan.budget.step()
        if found[0].endswith("{"):
            if found[3] == "repositories":
                number += 1
            if found[3] not in ("mavenContent", "content"):
                opened = len(repositories) - 1 if follows_url and found[0] == "{" else len(repositories)
            blocks.append("publishing" if found[3] == "PublishingExtension" else found[3] or "")
        elif found[0] == "}":
            del blocks[-1:]
        elif found[2] == "snapshotsOnly":
            repositories[opened:] = [one._replace(has_only_snapshots=True) for one in repositories[opened:]]
        elif "repositories" in blocks[-4:]:
            url = found[1] or _GRADLE_REPOSITORIES.get(found[2], "")
            if not url.startswith("$"):  # usually a folder of the project
                access = Access.WRITE if "publishing" in blocks[-6:] else Access.READ
                repositories.append(_GradleRepository(re.sub(r"\$.*", UNKNOWN, url), access, number))
        follows_url = found[0].startswith("maven(") and not found[0].endswith("{") and "$" not in found[0]
    return repositories
