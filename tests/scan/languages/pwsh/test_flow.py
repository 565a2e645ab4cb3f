import pytest

from netguard.model import GapKind
from tests.scan.languages.bash.test_flow import commit
from tests.support import found, scan

A, B = "a.example.com:80", "b.example.com:80"
TASKS = """param($Task, [switch]$Publish)
switch ($Task) { test { Invoke-Pester } deploy { irm a.example.com } default { 'usage' } }
if ($Publish) { irm b.example.com }
"""


@pytest.mark.parametrize(
    ("arguments", "expected"), [("test", set()), ("Deploy", {A}), ("test -Publish", {B}), ("$env:TASK", {A})]
)
def test_a_committed_script_counts_only_for_the_branches_that_may_run(arguments, expected, tmp_path):
    assert found(scan(f"./build.ps1 {arguments}", tmp_path, "pwsh", {"build.ps1": TASKS})) == {A, B}
    commit(tmp_path)
    assert found(scan(f"./build.ps1 {arguments}", tmp_path, "pwsh")) == expected


@pytest.mark.parametrize("heavy", ["1..40 | % { $a += $a }", "function f { 1..40 | % { $a += $a } }; f", "./heavy.ps1"])
def test_a_statement_that_spends_its_budget_ends_alone(heavy, tmp_path):
    findings = scan(f"$a = 'x'; {heavy}; irm a.example.com", tmp_path, "pwsh", {"heavy.ps1": "1..40 | % { $a += $a }"})
    assert found(findings) == {A, "gap"}
    assert [gap.kind for gap in findings.gaps] == [GapKind.BUDGET]
