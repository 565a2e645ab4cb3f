"""Ansible: the inventory's hosts that a pattern or a playbook selects."""

import fnmatch
import os
import re
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.handlers.ssh.fleet import expand_ranges
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_TEMPLATE = re.compile(r"\{\{.*")
_LOCAL = ("localhost", "127.0.0.1")


class _Inventory:
    def __init__(self) -> None:
        self.hosts: dict[str, dict[str, Any]] = {}
        self.members: dict[str, list[str]] = {}  # a group's hosts and child groups
        self.variables: dict[str, dict[str, Any]] = {}  # of groups
        self.via: str | None = None

    def add(self, group: str, spelling: str, variables: dict[str, Any]) -> None:
        for name in expand_ranges(spelling):
            host, _, port = name.partition(":") if name.count(":") == 1 else (name, "", "")
            self.hosts.setdefault(host, {}).update({"ansible_port": port} if port else {}, **variables)
            self.members.setdefault(group, []).append(host)

    def read_ini(self, content: str) -> None:
        group, kind = "ungrouped", ""
        for line in map(str.strip, content.splitlines()):
            if line.startswith("["):
                group, _, kind = line[1:].partition("]")[0].partition(":")
            elif not line or line[0] in "#;":
                continue
            elif kind == "vars":
                key, _, value = line.partition("=")
                self.variables.setdefault(group, {})[key.strip()] = value.strip().strip("'\"")
            elif kind == "children":
                self.members.setdefault(group, []).append(line)
            elif words := inputs.split(line):
                self.add(group, words[0], inputs.pairs(words[1:]))

    def read_yaml(self, groups: dict[str, Any]) -> None:
        for group, content in groups.items():
            for name, variables in settings.table(content, "hosts").items():
                self.add(group, name, settings.table(variables))
            self.variables.setdefault(group, {}).update(settings.table(content, "vars"))
            self.members.setdefault(group, []).extend(settings.table(content, "children"))
            self.read_yaml(settings.table(content, "children"))

    def under(self, group: str) -> set[str]:
        found, waiting = {group}, [group]
        while waiting:
            fresh = set(self.members.get(waiting.pop(), ())) - found
            found |= fresh
            waiting += fresh
        return set(self.hosts) if group == "all" else found & self.hosts.keys()

    def select(self, pattern: str) -> set[str]:
        parts = [part.strip() for part in re.split("[,:]", pattern)]
        chosen = {host for part in parts if part[:1] not in ("!", "&") for host in self._named(part)}
        if all(part[:1] in ("!", "&") for part in parts):
            chosen = set(self.hosts)
        for part in parts:
            if part.startswith("!") and is_known(part):
                chosen -= self._named(part[1:])
            elif part.startswith("&"):
                chosen &= self._named(part[1:])
        return chosen

    def _named(self, part: str) -> set[str]:
        if not is_known(part) or part.startswith(("~", "@", "{{")):
            return set(self.hosts)
        names = fnmatch.filter(["all", *self.hosts, *self.members], part.partition("[")[0])
        return {host for name in names for host in self.under(name)}


def _keeping_empty_keys(content: str) -> Any:
    """A host with no variables is a key with no value."""
    return formats.as_yaml(re.sub(r"(?m)^( *)([^\s#].*:)[ \t]*$(?!\n(?:[ \t]*(?:#.*)?\n)*\1[ -])", r"\1\2 {}", content))


def _inventory(scan: Scan, invocation: Invocation, arguments: Arguments) -> _Inventory | None:
    cwd, inventory = invocation.cwd, _Inventory()
    config = settings.load(scan, invocation.env.first("ANSIBLE_CONFIG") or "ansible.cfg", cwd, formats.as_ini)
    default = invocation.env.first("ANSIBLE_INVENTORY") or settings.string(config, "defaults", "inventory")
    named = arguments.all("-i", "--inventory", "--inventory-file")
    for source in named or (default or "/etc/ansible/hosts").split(","):
        if "," in source:
            for name in filter(None, source.split(",")):
                inventory.add("ungrouped", name.strip(), {})
            continue
        is_folder = scan.workspace.is_folder(source, cwd)
        paths = settings.matching(scan, os.path.join(source, "*"), cwd) if is_folder else [source]
        for path in paths:
            content = settings.text(scan, path, cwd)
            if content.startswith("#!") or re.search("^plugin:", content, re.M):
                return None
            inventory.via = scan.workspace.short_name(path, cwd)
            if path.endswith((".yml", ".yaml", ".json")):
                inventory.read_yaml(settings.table(settings.load(scan, path, cwd, _keeping_empty_keys)))
            else:
                inventory.read_ini(content)
    return inventory if inventory.hosts else None


def _connect(scan: Scan, invocation: Invocation, arguments: Arguments, patterns: list[str]) -> str:
    patterns = [pattern for pattern in patterns if pattern not in _LOCAL]
    if not patterns or arguments.last("-c", "--connection") == "local":
        return UNKNOWN
    if (inventory := _inventory(scan, invocation, arguments)) is None:
        return reach.unknown(scan)
    chosen = {host for pattern in patterns for host in inventory.select(pattern)}
    chosen &= inventory.select(arguments.last("-l", "--limit") or "all")
    extra = inputs.pairs(word for value in arguments.all("-e", "--extra-vars") for word in inputs.split(value))
    groups = [(inventory.under(group), values) for group, values in inventory.variables.items()]
    for host in sorted(chosen):
        variables = {key: value for members, values in groups if host in members for key, value in values.items()}
        variables |= inventory.hosts[host] | extra
        if variables.get("ansible_connection") != "local":
            client.through(scan, invocation, None, _ssh_words(arguments, host, variables), inventory.via)
    return DOWNLOADED


def _ssh_words(arguments: Arguments, host: str, written: dict[str, Any]) -> list[str]:
    """`ansible_ssh_host` is an older name of `ansible_host`, and so on."""
    variables = {key.replace("_ssh_", "_"): _TEMPLATE.sub(UNKNOWN, str(value)) for key, value in written.items()}
    flags = [*arguments.all("--ssh-common-args", "--ssh-extra-args"), variables.get("ansible_common_args", "")]
    port = ["-p", variables["ansible_port"]] if "ansible_port" in variables else []
    return [*port, *inputs.split(" ".join(flags)), variables.get("ansible_host", host)]


def ad_hoc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    is_local = arguments.last("-c", "--connection") == "local" or any(word in _LOCAL for word in arguments.operands)
    if is_local and (value := arguments.last("-a", "--args")):
        module = (arguments.last("-m", "--module-name") or "command").rpartition(".")[2]
        if module in ("command", "shell", "raw"):
            launch.shell(scan, invocation, value)
        elif url := inputs.pairs(inputs.split(value)).get("url"):
            reach.url(scan, invocation, url)
    return _connect(scan, invocation, arguments, arguments.operands[:1])


def playbook(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    patterns = []
    for path in arguments.operands:
        for play in settings.items(settings.load(scan, path, invocation.cwd, formats.as_yaml)) or [{}]:
            if settings.string(play, "connection") != "local":
                patterns.append(",".join(settings.strings(play, "hosts")) or "all")
    return _connect(scan, invocation, arguments, patterns)


def pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for url in arguments.all("-U", "--url"):
        transport.reach_url(scan, invocation, url)
        scan.unknown_code(DOWNLOADED)
    return DOWNLOADED
