"""Package managers of which only the lock file is read: Dart's, Mix, CocoaPods, Swift's and Nix."""

import os

from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN


def _report_lock(scan: Scan, invocation: Invocation, manager: str, manifest: str) -> None:
    path = settings.nearest(scan, invocation.cwd, manifest)
    locks.report(scan, invocation, manager, os.path.dirname(path) if path else invocation.cwd)


def dart(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = arguments.all("--hosted-url", "--git-url")
    for url in given or [invocation.env.first("PUB_HOSTED_URL") or "https://pub.dev"]:
        reach.url(scan, invocation, url)
    _report_lock(scan, launch.in_folder(scan, invocation, arguments.last("-C", "--directory")), "dart", "pubspec.yaml")
    return DOWNLOADED


def dart_build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It runs `pub get` first, unless that has been done."""
    has_project = settings.nearest(scan, invocation.cwd, "pubspec.yaml")
    if has_project and not settings.nearest(scan, invocation.cwd, ".dart_tool/package_config.json"):
        dart(scan, invocation, Arguments([], []))
    return UNKNOWN


def mix(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _report_lock(scan, invocation, "mix", "mix.exs")
    return reach.url(scan, invocation, invocation.env.first("HEX_MIRROR") or "https://repo.hex.pm")


def pod(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _report_lock(scan, launch.in_folder(scan, invocation, arguments.last("--project-directory")), "pod", "Podfile")
    return reach.url(scan, invocation, "https://cdn.cocoapods.org")


def swift(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Swift has no registry of its own, so without a lock file only the program `Package.swift` says where."""
    with scan.watch() as watch:
        _report_lock(
            scan, launch.in_folder(scan, invocation, arguments.last("--package-path")), "swift", "Package.swift"
        )
    return DOWNLOADED if watch.reached else reach.unknown(scan)


def swift_build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It clones the pinned packages first, unless that has been done."""
    invocation = launch.in_folder(scan, invocation, arguments.last("--package-path"))
    if not settings.nearest(scan, invocation.cwd, ".build/checkouts"):
        _report_lock(scan, invocation, "swift", "Package.swift")
    return UNKNOWN


def nix(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`nix build` and `nix run .#app` mean the flake here, and `nixpkgs#jq` another one."""
    if not arguments.operands or arguments.operands[0].startswith((".", "#")):
        _report_lock(scan, invocation, "nix", "flake.nix")
    return reach.service(scan, invocation, "nix")
