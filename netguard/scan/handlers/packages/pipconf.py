"""pip's settings: its files and its `PIP_` variables."""

import os

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import settings
from netguard.scan.toolkit.settings import Setting

_SYSTEM_FILE = "/etc/pip.conf"


def user_file(invocation: Invocation) -> str:
    """The one that `pip config set` writes."""
    return invocation.env.first("PIP_CONFIG_FILE") or settings.user_file(invocation, "pip/pip.conf")


def read(scan: Scan, invocation: Invocation, command: str, *, is_isolated: bool = False) -> dict[str, Setting]:
    """By the long option's name. A command's own section in any file beats `[global]` in every file."""
    sections: dict[str, dict[str, Setting]] = {"global": {}, command: {}}
    for path in _files(scan, invocation, is_isolated=is_isolated):
        for section, values in settings.load(scan, path, invocation.cwd, _parse).items():
            if section in sections:
                via = scan.workspace.short_name(path, invocation.cwd)
                sections[section] |= {name: Setting(value, via) for name, value in values.items() if value}
    names = [] if is_isolated else invocation.env.names("PIP_")
    variables = {_option_name(name[4:]): Setting(value) for name in names if (value := invocation.env.get(name))}
    return sections["global"] | sections[command] | variables


def _files(scan: Scan, invocation: Invocation, *, is_isolated: bool) -> list[str]:
    """From the weakest. The system's counts only if the call changes it: `registry:pypi` stands for its index."""
    env, program = invocation.env, invocation.argv[0]
    named = env.first("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    files = [f"{folder}/pip/pip.conf" for folder in (env.get("XDG_CONFIG_DIRS") or "").split(":") if folder]
    if _SYSTEM_FILE in scan.workspace.changes:
        files.append(_SYSTEM_FILE)
    if not is_isolated and not (named and scan.workspace.exists(named, invocation.cwd)):
        files += ["~/.pip/pip.conf", settings.user_file(invocation, "pip/pip.conf")]
        files.append("~/Library/Application Support/pip/pip.conf")
        if windows_folder := env.first("APPDATA"):
            files += ["~/pip/pip.ini", f"{windows_folder}/pip/pip.ini"]
    if environment := os.path.dirname(os.path.dirname(program)) if "/bin/" in program else env.first("VIRTUAL_ENV"):
        files += [f"{environment}/pip.conf", f"{environment}/pip.ini"]
    return [*files, named] if named else files


def _parse(content: str) -> dict[str, dict[str, str]]:
    """With the library that pip uses, so names have no letter case and `[DEFAULT]` adds to every section."""
    import configparser

    parser = configparser.RawConfigParser(strict=False)  # `pip config set` is recorded as a repeated section
    try:
        parser.read_string(content)
    except configparser.Error as error:
        raise ValueError from error
    return {name: {_option_name(key): value for key, value in parser.items(name)} for name in parser.sections()}


def _option_name(key: str) -> str:
    return key.lower().replace("_", "-").removeprefix("--")
