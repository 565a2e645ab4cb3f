"""Our PowerShell parser against the real one: the same commands, split into the same words."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

from netguard.scan.budget import Budget
from netguard.scan.languages.pwsh import nodes
from netguard.scan.languages.pwsh.parser import parse

HERE = Path(__file__).parent
WORDS = [
    *"""a a.b ./x.ps1 ..\\y -Name -Name:v --depth=1 -- a,b $v $v.p $v[0] $v/x ${v}x x$v @v 1 1kb 0x1F 7z a#b a`;b
    a=b a>b [x] *.txt 'q' "q" 'a''b' "a""b" "a`"b" x'y'z x"y"z “q” ‘q’ –Name "$v" "$(f)" $(f) (f) @(f) {f} @{k=f} 2>&1
    >o 2>>o https://a.example.com/?q=1 C:\\a\\b a@b:c % ? + ! <#c#> "`u{41}" (1+2) $v.m(1) $v::x a$(f)b""".split(),
    "'a b'", '"a b"', "a` b", "`\n", "a , b", "@'\nx y\n'@", '@"\n$(f z)\n"@', "(f -x)", "{ f; g }",
]  # fmt: skip
FRAMES = [
    "C", "C; C", "C | C", "C\n| C", "C && C", "C # C", "$x = C", "if (C) { C } else { C }", "& C", ". C", "C\r\nC",
    "foreach ($i in C) { C }", "try { C } catch [E] { C } finally { C }", "function n($p = (C)) { C }", '"$(C)"',
    "switch (C) { a { C } default { C } }", "do { C } until (C)", "@{ k = C; j = 1 }", "[int](C) + 1", "return C",
    "$a ? (C) : (C)", "class K { [void] M() { C } }", "$a.Where{ C }", "<# C #> C", "for ($i = 0; (C); $i++) { C }",
]  # fmt: skip


def real_commands(sources, folder):
    (folder / "sources.json").write_text(json.dumps(sources))
    tools = Path(os.environ["NETGUARD_E2E_TOOLS"]) / "pwsh"
    env = {"HOME": str(folder), "PATH": f"{tools}/bin:/usr/bin:/bin", "DOTNET_ROOT": f"{tools}/lib/dotnet"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "LANG": "C.UTF-8"}
    command = ["unshare", "--map-root-user", "--net", tools / "bin/pwsh", "-NoProfile", "-File"]
    command += [HERE / "pwsh_commands.ps1", folder / "sources.json"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=170, check=True)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    return [sorted(map(comparable, reply["commands"])) if reply["valid"] else None for reply in replies]


def our_commands(source):
    script, is_whole = parse(source, Budget())
    return sorted(map(comparable, walk(script))) if is_whole else None


def walk(node):
    if isinstance(node, nodes.Command) and node.operator != "using":
        yield [describe(word) for word in (node.name, *node.arguments)]
    if isinstance(node, tuple | list):
        for child in node:
            yield from walk(child)


def describe(word):
    if isinstance(word, nodes.Parameter):
        return f"-{word.name}"
    return word.value if isinstance(word, nodes.Const) and isinstance(word.value, str) else "?"


def comparable(words):
    """We keep `1kb` as text until it is used, and read every dash that starts a word as a plain one."""
    words = [re.sub("^–", "-", word) for word in words]
    return ["?" if re.match(r"[-+]?\.?[0-9]", word) else word.replace("\r", "").rstrip(" ") for word in words]


def differences(sources, folder):
    pairs = [pair for pair in zip(sources, real_commands(sources, folder), strict=True) if pair[1] is not None]
    assert len(pairs) > len(sources) / 2
    return [(source, real, ours) for source, real in pairs if (ours := our_commands(source)) != real]


def test_corpus_commands_match(tmp_path):
    files = (HERE.parent / "scan/corpus").glob("pwsh*.jsonl")
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    sources = [case["source"] for case in cases if case["lang"] == "pwsh" and "--%" not in case["source"]]
    assert differences(sources, tmp_path) == []


def test_generated_commands_match(tmp_path):
    chance = random.Random(1)

    def command(_):
        name = chance.choice(["f", "Get-Item", "./x.ps1", "a.exe", "7z", "g`it"])
        return " ".join([name, *chance.choices(WORDS, k=chance.randrange(4))])

    sources = [re.sub(r"\bC\b", command, chance.choice(FRAMES)) for _ in range(3000)]
    assert differences(sources, tmp_path) == []
