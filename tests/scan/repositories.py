"""Real git repositories, for the tests of what counts as the project's own code."""

import os
import subprocess

_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *words):
    command = ["git", "-c", "protocol.file.allow=always", *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=os.environ | _SETTINGS, check=True, capture_output=True)
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def commit(folder, files, *init_options):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", *init_options)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Save")
    return folder
