import json
import os
from pathlib import Path

from netguard import paths
from netguard.policy import managed
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.loading import parse_policy


class Asked:
    def __init__(self, loaded):
        self.loaded = loaded

    def evaluate(self, question, **context):
        return evaluate(self.loaded, question, Context(**context))


def policy(**keys):
    return Asked(parse_policy(json.dumps(keys).encode(), Path("policy.yaml")))


def use_managed_folder(folder, monkeypatch):
    """In this process only: no option or variable moves the real one. Gives a function that writes its files."""
    monkeypatch.setattr(paths, "managed_dir", lambda: folder)
    monkeypatch.setattr(managed, "ADMINISTRATOR", os.getuid())

    def write(text, name="policy.yaml"):
        file = folder / name
        for each in (folder, file.parent):
            each.mkdir(mode=0o755, exist_ok=True)
        file.write_text(text)
        file.chmod(0o644)
        return file

    return write
