"""What the corpus cannot state: kinds of gap, spans, changed files, limits, and any input at all."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.model import GapKind
from tests.support import found, scan

A, B = "a.example.com:443", "b.example.com:443"


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("irm $env:TARGET", GapKind.COMPUTED_DESTINATION),
        ("$next = 'https://a.example.com'; while ($next) { $next = (irm $next).next }", GapKind.COMPUTED_DESTINATION),
        ('$h = "a"; while ($go) { $h += "a" }; irm "https://$h.example.com"', GapKind.COMPUTED_DESTINATION),
        ("& $tool x", GapKind.COMPUTED_COMMAND),
        ("irm https://a.example.com | iex", GapKind.DOWNLOADED_CODE),
        ("if ($x) { 'unclosed", GapKind.PARSE_ERROR),
        ("(" * 500 + "1" + ")" * 500, GapKind.BUDGET),
        ("$a = 'xx'\n" + "$a = $a + $a\n" * 40, GapKind.BUDGET),
        ("$a = 1, 2\n" + "$a = $a + $a\n" * 40, GapKind.BUDGET),
        ("$n = 0; function f { $script:n++; irm https://n$n.example.com; f }; f", GapKind.COMPUTED_DESTINATION),
    ],
    ids=lambda value: value[:30],
)
def test_gap_names_its_cause(source, kind, tmp_path):
    assert {gap.kind for gap in scan(source, tmp_path, "pwsh").gaps} == {kind}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("foreach ($h in 'a', 'b') { $last = $h; if ($ok) { break } }; irm https://$last.example.com", {A, B}),
        ("$h = 'a'; function f { if ($x) { return }; $script:h = 'b' }; f; irm https://$h.example.com", {A, B}),
        ("$h = 'a'; try { risky; $h = 'b' } catch { }; irm https://$h.example.com", {A, B}),
        ("$h = 'a'; function f { if ($x) { $h = 'b' }; irm https://$h.example.com }; f", {A, B}),
        ("$h = ('a', 'b' | Where-Object { Test-Path $_ })[0]; irm https://$h.example.com", {A, B}),
        ("$h = 'a'; if ($x) { $flag = $true }; if ($flag) { $h = 'b' }; irm https://$h.example.com", {A, B}),
        ("if ($x) { $u = 'https://a.example.com' }; if (!$u) { $u = Read-Host }; irm $u", {A, "gap"}),
        ("function f($u) { if (!$u) { $u = Read-Host }; irm $u }; f https://a.example.com", {A}),
        ("if ($x) { function Invoke-RestMethod { } }; irm https://a.example.com", {A}),
        ("function iex { }; iex 'irm https://a.example.com'", {A}),
        ("& { function Invoke-RestMethod { } }; irm https://a.example.com", {A}),
        ("# note\rirm https://a.example.com", {A}),
        ('"$(irm `"https://a.example.com`") $(irm ""https://b.example.com"")"', {A, B}),
        ("retry { irm https://a.example.com }; 1 | select { irm https://b.example.com }", {A, B}),
        ("function f([ValidateScript({ irm $_ })]$u) { }; f https://a.example.com", {A}),
        ("irm -- https://a.example.com", {A}),
        ("\ufeffirm `\r\n https://a.example.com\r\n", {A}),
        ("1..200 | % { 1..200 | % { $n = $_ } }; irm https://a.example.com", {A}),
        (f"'{'a' * 40}!' -match '^(a+)+$'; irm https://a.example.com", {A}),
    ],
)
def test_every_way_through_counts(source, expected, tmp_path):
    assert found(scan(source, tmp_path, "pwsh")) == expected


def test_statements_before_a_syntax_error_count(tmp_path):
    assert found(scan("irm https://a.example.com\n}", tmp_path, "pwsh")) == {A, "gap"}


def test_span_is_the_command_or_the_call_into_another_file(tmp_path):
    source = ". ./lib.ps1; iwr https://a.example.com -UseBasicParsing; Get-It"
    findings = scan(source, tmp_path, "pwsh", {"lib.ps1": "function Get-It { irm https://b.example.com }"})
    spans = [source[slice(*destination.span)] for destination in findings.destinations]
    assert spans == ["iwr https://a.example.com -UseBasicParsing", "Get-It"]


@pytest.mark.parametrize(
    "source",
    [
        r"Set-Content ~\p.yaml x",
        r"'x' >> $HOME/p.yaml",
        r"rm -rf ~/p.yaml",
        r"Move-Item ~\p.yaml gone",
        r"cd ~; Copy-Item other -Destination p.yaml",
        r"iwr https://a.example.com -OutFile $env:HOME\p.yaml",
        r'[IO.File]::WriteAllText("$HOME\p.yaml", "x")',
        r'cmd /c "del /q %HOME%\p.yaml"',
    ],
)
def test_changed_files_are_reported(source, tmp_path):
    assert tmp_path / "home/p.yaml" in map(Path, scan(source, tmp_path, "pwsh").changes)


def test_a_secret_reaches_no_finding(tmp_path):
    findings = scan('irm "https://$env:api_token.example.com"', tmp_path, "pwsh", env={"API_TOKEN": "hunter2"})
    assert found(findings) == {"gap"}


PIECES = """irm iex $a $a= $_ ( ) { } [ ] @( @{ $( ' " ` | ; , . :: + * .. -f -join -split -replace -match -as 1 -1
    1e999 x 'x' $null @a if foreach function class [int] [char[]] [uri] [xml] ::new( .Split( .Add( .Substring( % ?
    select -First New-Object Net.WebClient > gc sort ConvertFrom-Json cmd /c \ufdd0 \ufdd1 \0 \ud800""".split()


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "\n"]), max_size=14))
def test_nothing_that_follows_hides_a_request(tmp_path_factory, pieces):
    findings = scan("iwr https://a.example.com;\n" + "".join(pieces), tmp_path_factory.getbasetemp(), "pwsh")
    assert A in found(findings)
