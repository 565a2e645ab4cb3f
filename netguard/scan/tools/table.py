"""The tools that netguard knows by name: the policy's own, those that most agents have, and each harness's."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from netguard import descriptors

Arguments = Mapping[str, str]  # an argument's name, with dots for nesting, to its language

LANGUAGE_NAMES = {
    **dict.fromkeys("bash sh shell zsh".split(), "bash"),
    **dict.fromkeys("pwsh powershell".split(), "pwsh"),
    **dict.fromkeys("python python3 py ipython jupyter".split(), "python"),
    **dict.fromkeys("javascript typescript js ts node nodejs deno bun".split(), "javascript"),
    **dict.fromkeys("ruby perl php lua".split(), "other"),
}


class ToolSettings(NamedTuple):
    own_tools: Mapping[str, Arguments] = {}
    shell: bool = True
    search: bool = True
    read_text_hosts: bool = False
    max_url_length: int = 2048
    max_query_length: int = 2048


def _tools(names: str, **arguments: str) -> dict[str, Arguments]:
    return dict.fromkeys(names.split(), arguments)


_COMMON: dict[str, Arguments] = {
    **_tools("bash sh shell", command="bash", cmd="bash", commands="bash lines"),
    **_tools("pwsh powershell", command="pwsh"),
    **_tools("cmd.exe", command="cmd"),
    **_tools("python", code="python", command="python"),
    **_tools("javascript typescript runcode", code="javascript", script="javascript"),
    **_tools("webfetch url", url="url", urls="url"),
    **_tools("websearch search", query="search", queries="search", search_term="search", allowed_domains="site"),
    "mcpnetguardcheckdestination": {},
}
# Gemini's web_fetch takes its URLs inside prose, and then ignores `url`. Claude's WebFetch never fetches its prompt.
_PROMPT_FETCH = {**_COMMON["webfetch"], "prompt": "text"}


def plain_name(name: str) -> str:
    """Harnesses spell the same tool in several ways."""
    return name.lower().replace("_", "")


def languages(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> Arguments | None:
    """None for an editor, and for a tool that is not known."""
    for pattern, own in settings.own_tools.items():
        from wcmatch.fnmatch import BRACE, IGNORECASE, fnmatch

        if fnmatch(name, pattern, flags=BRACE | IGNORECASE):
            return own
    plain = plain_name(name)
    if plain == "webfetch" and "prompt" in arguments and (name == "web_fetch" or "url" not in arguments):
        return _PROMPT_FETCH
    if plain == "runcode":
        language = arguments.get("language")
        if isinstance(language, str):
            return {"code": {**LANGUAGE_NAMES, "cmd": "cmd", "other": "other"}.get(language.lower(), "unknown")}
        return {"code": "javascript or python", "script": "javascript or python"}
    return _COMMON[plain] if plain in _COMMON else _of_harnesses().get(plain)


def is_editor(name: str) -> bool:
    return plain_name(name) in _editors()


@functools.cache
def _of_harnesses() -> dict[str, dict[str, str]]:
    """One table for all, as a program that calls `Guard.check` names no harness."""
    table: dict[str, dict[str, str]] = {}
    for harness in descriptors.harnesses().values():
        for names, arguments in {harness.local: {}, **harness.tools}.items():
            for name in names.split():
                table.setdefault(plain_name(name), {}).update(arguments)
    return table


@functools.cache
def _editors() -> frozenset[str]:
    harnesses = descriptors.harnesses().values()
    return frozenset(plain_name(name) for harness in harnesses for name in harness.editors.split())
