"""A project that was moved. Its grants and its trust stay behind, as a folder could claim to be any that is gone."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from netguard.model import Layer, Question, Rule, Verdict
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.grants import Grant, Grants
from netguard.policy.index import PatternIndex
from netguard.policy.lists import as_folder
from netguard.policy.model import Policy


def lost_folders(index: PatternIndex) -> dict[str, list[Rule]]:
    """The projects that its entries name and that are not there, each with those entries."""
    return {os.path.normpath(folder): rules for folder, rules in index.projects.items() if not os.path.isdir(folder)}


def advice(policy: Policy, question: Question, context: Context, project: str) -> str | None:
    """For a question that got no yes in `project`, and would get one from a grant in a folder that is gone."""
    for folder in (folder for index in policy.lists.granted for folder in lost_folders(index)):
        there = replace(context, folder=as_folder(folder), visited=(*(context.visited or ()), as_folder(project)))
        ruling = evaluate(policy, question, there)
        if ruling.verdict is Verdict.ALLOWED and ruling.rule and ruling.rule.layer is Layer.GRANT:
            command = shlex.join(["netguard", "trust", "--moved", folder, project]) + policy.option
            return (
                f"It was granted in {folder}, which is gone. "
                f"If that project has moved here, the user can bring its grants and trust along with `{command}`."
            )
    return None


def left_behind(policy: Policy, old: str) -> list[Rule]:
    """The entries of policy files for the real folder `old`, or one below it. Only their author may change them."""
    named = [(folder, rules) for index in policy.lists.in_force for folder, rules in index.projects.items()]
    rules = [rule for folder, rules in named if Path(folder).is_relative_to(old) for rule in rules]
    return [rule for rule in dict.fromkeys(rules) if rule.layer is not Layer.GRANT]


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
