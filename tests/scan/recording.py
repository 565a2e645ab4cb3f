"""Runs the bash front end alone, to see which programs it starts and what it prints."""

from netguard.scan.budget import Budget
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.workspace import Workspace
from tests.support import SCANNER


def printed(source, cwd, dispatcher=SCANNER):
    budget = Budget()
    scan = Scan(dispatcher, Workspace(str(cwd), str(cwd), budget), budget, {})
    return scan.code("bash", f"set --\n{source}", Invocation(["bash"], Environment({"HOME": str(cwd)}), str(cwd), ""))
