"""The two shells in which harnesses start a hook on Windows."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

_QUOTE = "['\u2018-\u201b]"  # PowerShell takes the curly ones for quotes too
_WORD = re.compile(rf"\s+(?:'((?:{_QUOTE}{{2}}|[^'])*)'|([^\s;']+))")


def quoted(word: str) -> str:
    return "'{}'".format(re.sub(_QUOTE, r"\g<0>\g<0>", word))


def call(argv: Sequence[str]) -> str:
    return f"& {' '.join(map(quoted, argv))}"


def is_call(line: str) -> bool:
    return line.startswith("& ")


def words_of_call(line: str) -> list[str]:
    words, position = [], len("&")
    while found := _WORD.match(line, position):
        words.append(found[2] or re.sub(f"{_QUOTE}({_QUOTE})", r"\1", found[1]))
        position = found.end()
    return words


def powershell() -> str:
    return _on_path("pwsh.exe") or _on_path("powershell.exe") or "pwsh"


def git_bash() -> str | None:
    """Git for Windows puts only `git` on the path, and a `bash` that is there is WSL's."""
    places = [Path(named) for named in [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH")] if named]
    if git := _on_path("git.exe"):
        places += [folder / "bin/bash.exe" for folder in Path(git).parents[1:3]]
    places.append(Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git/bin/bash.exe"))
    return next((str(place) for place in places if place.is_file()), None)


def _on_path(name: str) -> str | None:
    """Not `shutil.which`, which on Windows would first find a program of that name in the project's folder."""
    files = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(os.path.isfile, files), None)
