"""What is particular to each harness's settings: where they are, and what a hook there never sees."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

TIMEOUT = 30  # seconds; longer than the hook's own deadlines together, as some harnesses go ahead on a timeout


class Switch(NamedTuple):
    """A setting that turns hooks off."""

    files: tuple[str, ...]  # in the project; one that starts with `@` is beside the user's hook settings
    location: tuple[str, ...]
    off: bool


class Harness(NamedTuple):
    title: str
    program: str
    variable: str  # moves its folder
    folder: str
    file: str
    event: str = ""
    matcher: str = ""  # where it is set, hooks stand in groups under a matcher
    options: Mapping[str, object] = {}
    switches: tuple[Switch, ...] = ()
    next_step: str = ""
    unseen: str = ""

    def home(self, env: Mapping[str, str]) -> Path:
        moved = env.get(self.variable, "").strip()
        if moved and self.program != "gemini":  # whose variable stands for the home folder itself
            return Path(moved).expanduser().absolute()
        return Path(moved or env.get("HOME") or os.path.expanduser("~")).absolute() / self.folder

    def settings(self, env: Mapping[str, str]) -> Path:
        return self.home(env) / self.file


_CLOSED = {"type": "command", "timeout": TIMEOUT, "onFailure": "block"}
_CLAUDE_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
_CLAUDE_FILES = ("@settings.json", *_CLAUDE_PROJECT_FILES)
_COPILOT_FILES = (
    "@settings.json",
    "@config.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    *_CLAUDE_PROJECT_FILES,
)

HARNESSES = {
    "dsh": Harness(
        "DeepSeek Harness", "dsh", "DSH_HOME", ".dsh", "cordis.patch.yml",
        next_step="Restart dsh. Unless the policy or your `tool-web` row turns it off, `web_fetch` is now on, and "
        "netguard serves it. The web UI turns it on in each agent preset.",
        unseen="what a plugin does by itself, and a URL that `run_code` works out as it runs",
    ),
    "claude": Harness(
        "Claude Code", "claude", "CLAUDE_CONFIG_DIR", ".claude", "settings.json", "PreToolUse", "*", _CLOSED,
        (Switch(_CLAUDE_FILES, ("disableAllHooks",), True),),
        next_step="Restart Claude Code.",
        unseen="any call in a session started with `--bare`",
    ),
    "codex": Harness(
        "Codex", "codex", "CODEX_HOME", ".codex", "hooks.json", "PreToolUse", "*", _CLOSED,
        (Switch(("@config.toml", ".codex/config.toml"), ("features", "hooks"), False),),
        next_step="Codex ignores a new or changed hook until you trust it: start Codex, type /hooks and trust "
        "netguard's. `netguard doctor` confirms it.",
        unseen="input typed into a running shell (`write_stdin`), and web search, which runs at the provider",
    ),
    "gemini": Harness(
        "Gemini CLI", "gemini", "GEMINI_CLI_HOME", ".gemini", "settings.json", "BeforeTool", ".*",
        {"name": "netguard", "type": "command", "timeout": TIMEOUT * 1000},
        (Switch(("@settings.json", ".gemini/settings.json"), ("hooksConfig", "enabled"), False),),
        next_step="Restart Gemini CLI. It works only in folders that you have trusted.",
        unseen="the pages that Google fetches for a search",
    ),
    "cursor": Harness(
        "Cursor", "cursor-agent", "", ".cursor", "hooks.json", "preToolUse",
        options={"timeout": TIMEOUT, "failClosed": True},
        next_step="Restart Cursor. netguard is tested on Cursor's documented payloads only.",
        unseen="not established: netguard is tested on Cursor's documented payloads only",
    ),
    "copilot": Harness(
        "Copilot CLI", "copilot", "COPILOT_HOME", ".copilot", "hooks/netguard.json", "preToolUse",
        options={"type": "command", "timeoutSec": TIMEOUT},
        switches=(Switch(_COPILOT_FILES, ("disableAllHooks",), True),),
        next_step="Restart Copilot CLI.",
        unseen="what Copilot itself sends to GitHub",
    ),
}  # fmt: skip
