"""A project that was moved. Its grants and its trust stay behind, as a folder could claim to be any that is gone."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from netguard.model import Question, Rule, Verdict
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.grants import Grant, Grants
from netguard.policy.index import CommandEntry, Entry, PatternIndex
from netguard.policy.lists import as_folder
from netguard.policy.model import Policy


def lost_folders(index: PatternIndex) -> dict[str, Rule]:
    """The projects that its entries name and that are not there, each with one such entry."""
    entries: list[Entry | CommandEntry] = [*index.entries, *index.commands]
    named = {each.conditions.folder: each.rule for each in entries if each.conditions and each.conditions.folder}
    return {os.path.normpath(folder): rule for folder, rule in named.items() if not os.path.isdir(folder)}


def advice(policy: Policy, question: Question, context: Context, project: str) -> str | None:
    """For a question that got no yes in `project`, and would get one from a grant in a folder that is gone."""
    for folder in (folder for index in policy.lists.granted for folder in lost_folders(index)):
        there = replace(context, folder=as_folder(folder), visited=(*(context.visited or ()), as_folder(project)))
        if evaluate(policy, question, there).verdict is Verdict.ALLOWED:
            command = shlex.join(["netguard", "trust", "--moved", folder, project]) + policy.option
            return (
                f"It was granted in {folder}, which is gone. "
                f"If that project has moved here, the user can bring its grants and trust along with `{command}`."
            )
    return None


def move_grants(old: str, new: str, policy_file: Path, env: Mapping[str, str]) -> list[tuple[Grant, Grant]]:
    """Those for the real folder `old`, or one below it. Gives each as it was and as it is now."""
    moved: list[tuple[Grant, Grant]] = []

    def move(grant: Grant) -> Grant:
        folder = grant.get("project")
        if not isinstance(folder, str) or not Path(folder).is_relative_to(old):
            return grant
        moved.append((grant, grant | {"project": str(new / Path(folder).relative_to(old))}))
        return moved[-1][1]

    def move_all(grants: list[Grant]) -> list[Grant]:
        return list({json.dumps(grant, sort_keys=True): grant for grant in map(move, grants)}.values())

    Grants(policy_file, env).change(move_all)
    return moved
