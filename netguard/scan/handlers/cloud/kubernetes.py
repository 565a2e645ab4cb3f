"""kubectl and Helm: the cluster in the kubeconfig, and chart repositories."""

import os
from typing import Any

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import images
from netguard.scan.handlers.packages import locks
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

Entries = dict[str, Setting]  # `current`, `context NAME`, `server NAME` and `proxy NAME`
# Tools make these for a cluster on this machine, so one that is missing is not another server.
_DESKTOP_CONTEXTS = ("colima", "docker-desktop", "kind-kind", "orbstack", "rancher-desktop")
_KO_LOCAL = ("ko.local/", "kind.local/")


class _ChangedEntries(Entries):
    """What `kubectl config` has set earlier in the call."""


class _LocalContexts(set[str]):
    """Those of the clusters that the call has made on this machine."""


class _AddedRepositories(dict[str, Setting]):
    """What `helm repo add` has."""


def _kubeconfig(scan: Scan, invocation: Invocation, arguments: Arguments) -> Entries:
    """Where files disagree, the first one wins."""
    listed = arguments.last("--kubeconfig") or invocation.env.first("KUBECONFIG") or "~/.kube/config"
    entries: Entries = {}
    for path in filter(None, listed.split(os.pathsep)):
        config = settings.load(scan, path, invocation.cwd, formats.as_yaml)
        found = {"current": settings.string(config, "current-context")}
        for context in settings.items(config, "contexts"):
            found[f"context {settings.string(context, 'name')}"] = settings.string(context, "context", "cluster")
        for one in settings.items(config, "clusters"):
            found[f"server {settings.string(one, 'name')}"] = settings.string(one, "cluster", "server")
            found[f"proxy {settings.string(one, 'name')}"] = settings.string(one, "cluster", "proxy-url")
        via = scan.workspace.short_name(path, invocation.cwd)
        entries = {key: Setting(value, via) for key, value in found.items() if value} | entries
    return entries | scan.state(_ChangedEntries)


def cluster(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _manifests(scan, invocation, arguments)
    if arguments.last("--dry-run") == "client" and not arguments.has("-f", "--filename", "-k"):
        return UNKNOWN
    if server := arguments.last("-s", "--server", "--kube-apiserver") or invocation.env.first("HELM_KUBEAPISERVER"):
        return reach.url(scan, invocation, server, scheme="https")
    entries, missing = _kubeconfig(scan, invocation, arguments), Setting("")
    context = arguments.last("--context", "--kube-context") or entries.get("current", missing).value
    name = arguments.last("--cluster") or entries.get(f"context {context}", missing).value
    if f"server {name}" not in entries:
        made = scan.state(_LocalContexts)
        is_local = context in made or (made and not context) or (not name and context in _DESKTOP_CONTEXTS)
        if not is_local or arguments.has("--kubeconfig", "--cluster"):
            return reach.unknown(scan)
        scan.host("127.0.0.1", "any")
        return DOWNLOADED
    reach.proxy(scan, *entries.get(f"proxy {name}", missing))
    return reach.url(scan, invocation, *entries[f"server {name}"], scheme="https")


def create_local(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """kind pulls the image of a node, and makes the new cluster the current one."""
    images.reach_unless_local(scan, invocation, arguments.last("--image") or "kindest/node")
    if not arguments.has("--kubeconfig"):
        scan.state(_LocalContexts).add(f"kind-{arguments.last('-n', '--name') or 'kind'}")
    return UNKNOWN


def create_k3d(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """So does k3d, unless its options say otherwise."""
    images.reach_unless_local(scan, invocation, arguments.last("-i", "--image") or "rancher/k3s")
    has_own_address = ":" in (arguments.last("--api-port") or "") or arguments.has("-c", "--config")
    if not (has_own_address or arguments.has("--kubeconfig-update-default", "--kubeconfig-switch-context")):
        scan.state(_LocalContexts).add(f"k3d-{''.join(arguments.operands[:1]) or 'k3s-default'}")
    return reach.url(scan, invocation, "https://ghcr.io")


def ko(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It builds Go programs onto a base image, and pushes them."""
    repository = "ko.local" if arguments.has("-L", "--local") else invocation.env.first("KO_DOCKER_REPO")
    if not repository:
        return reach.unknown(scan)
    place = invocation.env.first("KO_CONFIG_PATH") or "."
    path = f"{place}/.ko.yaml" if scan.workspace.is_folder(place, invocation.cwd) else place
    config = settings.load(scan, path, invocation.cwd, formats.as_yaml)
    base = invocation.env.first("KO_DEFAULTBASEIMAGE") or settings.string(config, "defaultBaseImage")
    for image in (base or "cgr.dev/chainguard/static", *settings.strings(config, "baseImageOverrides")):
        if not image.startswith(_KO_LOCAL):
            images.reach_unless_local(scan, invocation, image)
    launch.program(scan, invocation, ["go", "build"])
    if not f"{repository}/".startswith(_KO_LOCAL):
        with scan.directed(Access.WRITE):
            images.reach_image(scan, invocation, f"{repository}/{UNKNOWN}")
    return UNKNOWN


def ko_apply(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    ko(scan, invocation, arguments)
    options = inputs.parse_as("kubectl", arguments.operands).options  # those after `--`
    return cluster(scan, invocation, Arguments(arguments.options + options, []))


def _manifests(scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
    with scan.directed(Access.READ):
        for path in arguments.all("-f", "--filename", "--values"):
            reach.written_url(scan, path)
        _kustomize(scan, invocation, arguments.all("-k", "--kustomize"))


def kustomize(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _kustomize(scan, invocation, arguments.operands or ["."])
    return UNKNOWN


def _kustomize(scan: Scan, invocation: Invocation, places: list[str]) -> None:
    for place in filter(None, places):
        if "://" in place or place.startswith("github.com/"):
            reach.url(scan, invocation, place, scheme="https")
            continue
        inner = launch.in_folder(scan, invocation, place)
        if notes.is_first(scan, "kustomize", inner.cwd):
            config = settings.load(scan, "kustomization.yaml", inner.cwd, formats.as_yaml)
            listed = [one for key in ("resources", "bases", "components") for one in settings.strings(config, key)]
            _kustomize(scan, inner, [one for one in listed if "://" in one or not one.endswith((".yml", ".yaml"))])


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    action, name = [*arguments.operands, "", ""][:2]
    if action in ("use-context", "use"):
        scan.state(_ChangedEntries)["current"] = Setting(name)
    elif action == "set-cluster" and (server := arguments.last("--server")):
        scan.state(_ChangedEntries)[f"server {name}"] = Setting(server)
    elif action == "set-context" and (chosen := arguments.last("--cluster")):
        scan.state(_ChangedEntries)[f"context {name}"] = Setting(chosen)
    return UNKNOWN


def switch_context(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return config(scan, invocation, Arguments([], ["use", *arguments.operands])) if arguments.operands else UNKNOWN


def login(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return cluster(
        scan, invocation, Arguments(arguments.options + [("--server", one) for one in arguments.operands], [])
    )


def _repositories(scan: Scan, invocation: Invocation) -> dict[str, Setting]:
    path = invocation.env.first("HELM_REPOSITORY_CONFIG") or settings.user_file(invocation, "helm/repositories.yaml")
    listed: list[Any] = settings.items(settings.load(scan, path, invocation.cwd, formats.as_yaml), "repositories")
    saved = {settings.string(one, "name"): settings.setting(scan, settings.string(one, "url"), path) for one in listed}
    return saved | scan.state(_AddedRepositories)


def repo_add(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2:
        scan.state(_AddedRepositories)[arguments.operands[0]] = Setting(arguments.operands[1])
        reach.url(scan, invocation, arguments.operands[1])
    return UNKNOWN


def repo_update(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    repositories = _repositories(scan, invocation)
    for name in arguments.operands or repositories:
        reach.url(scan, invocation, *repositories.get(name, Setting("")))
    return UNKNOWN if repositories else reach.unknown(scan)


def chart(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The chart is the last operand: a URL, a folder, or `REPOSITORY/NAME`."""
    reference = "".join(arguments.operands[-1:])
    _manifests(scan, invocation, arguments)
    if url := arguments.last("--repo"):
        reach.url(scan, invocation, url)
    elif reference.startswith("oci://"):
        images.reach_image(scan, invocation, reference)
    elif "://" in reference or (is_open(reference[:1]) and "/" not in reference):
        reach.url(scan, invocation, reference)
    elif not scan.workspace.exists(reference, invocation.cwd) and "/" in reference:
        reach.url(scan, invocation, *_repositories(scan, invocation).get(reference.partition("/")[0], Setting("")))
    return DOWNLOADED


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    with scan.directed(Access.READ):
        chart(scan, invocation, arguments)
    return cluster(scan, invocation, arguments)


def dependencies(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    folder = launch.in_folder(scan, invocation, *arguments.operands[:1]).cwd
    for dependency in settings.items(settings.load(scan, "Chart.yaml", folder, formats.as_yaml), "dependencies"):
        place = settings.string(dependency, "repository")
        named = _repositories(scan, invocation).get(place.removeprefix("@").removeprefix("alias:"))
        reach.url(scan, invocation, *named or Setting(place, "Chart.yaml"))
    if "build" in invocation.argv:
        locks.report(scan, invocation, "helm", folder)
    return UNKNOWN


def package(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return dependencies(scan, invocation, arguments) if arguments.has("-u", "--dependency-update") else UNKNOWN
