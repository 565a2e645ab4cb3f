"""Each program whose output the scanner works out, against the real one on generated input.

The scanner may answer "unknown", but whatever it claims to know must be what the real program prints.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess

import pytest

from netguard.scan.values import HOLE, is_known
from tests.scan.recording import printed

CASES = int(os.environ.get("NETGUARD_E2E_SEEDS", 40))
LINES = [
    "a.example.com", "b.example.com:8080", "https://api.example.com/v1/x?y=1", "http://A.Example.com/", "", " ", "ab",
    "# note", "NAME=value", "url = https://c.example.com", "one two  three", "x,y,,z", "tab\tsep\tline", "10.5", "9",
    "baaac", "a+b(c)|d", "^a$b*", "back\\slash", "abab", "ab", "é.example.com", "a-b_c", "[x]", "/usr/bin/",
]  # fmt: skip
ATOMS = r"""a b ab example . . .* .* a* [a-c] [^/]* [^:] [[:digit:]] [[:space:]]* [[:alpha:]] [[:punct:]] [\t] [\.]
[]x] [a-] [/] \. \w \s \d \b \< \> \/ : = , ^ $ * + ? \+ \? { \{2\} {1,2} \{,2\} | \| ( ) (a|ab) \(a\|ab\) (.*) \(.*\)
\([a-z]*\) ([a-z]+) (ab)? https? http \1 \t \n \\ \* \$ [[=a=]] [A-z] E""".split()
WORDS = {
    "NUMBER": "0 1 2 3 10 -1 +2 -0 +0".split(),
    "RANGE": "1 2 3 1,3 2- -2 2-3 3,1 1-2,4- 9".split(),
    "MARK": [",", ".", ":", "/", " ", "=", "\t", "", "\\n", "\\t", "\\0", "ab"],
    "SET": r"a-z A-Z [:upper:] [:lower:] [:space:] [:digit:] [a-c] abc x \n \r . ,: a\-c \\ \056 [x*] é \x41".split(),
    "NEW": [*r"X X x&y \1 [\1] \& \n \/ \\ \t \U& \x41 &&".split(), ""],
    "FLAGS": ["", "", "", "g", "g", "I", "p", "gp", "2"],
    "ADDRESS": [
        "",
        "",
        "",
        "",
        "2",
        "$",
        "1!",
        "/a/",
        "/^#/",
        "/./!",
        "1,2",
        "3,2",
        "2,$",
        "/a/,/b/",
        "/a/,3",
        "2,/a/",
        "/./,$",
        "0~2",
        "/A/I",
        "\\,a,",
    ],
    "OTHER": ["d", "d", "d", "p", "q", "y/ab/ba/", "{p;s/a/b/}", "{d}", "N", "G"],
    "ADDS": ["", " ", "\\", " \\", "\\\n"],
    "ADDED": [
        "text",
        "  in",
        "\\  in",
        "a\\nb",
        "a\\\n  b",
        "\\t",
        "\\\\",
        "\\'",
        "; p",
        "}",
        "\\x41",
        "\\\n",
        "\\n",
        "&",
    ],
    "PATH": [*"a a/b /a/b/ / // a//b a.txt /x/a.txt .txt . .. a/ /a https://a.example.com/x".split(), ""],
    "COUNT": "0 1 2 3 5 08 10 12 1.5 1000000".split(),
    "FORMAT": "%g n%g.example.com %02g %3g %.0f %e %g%% %-3g|".split(),
    "FIELD": r"%s %s %d %03d %5s %-5s| %.2s %b %c %x %o %#x %+d %i %f %% \n \t \\ \101 \x41 \" \c . %*s %.3d %".split(),
    "VALUE": [*r"a.example.com 7 42 -3 010 0x1f a\nb \0101 \101 \c \' \q é \\ \x2e \0".split(), "", "a b"],
    "QUERY": r""". .. .a .b .b[] .b[0] .b[-1] .b[5] .c .c.d .c[] .c|.d .a[] .a[0] .["a"] ."e-f" .e-f .n .f .t .big .z
        .[] .b[]? .b|.[] .a,.b .b[1:] .b|length .l[].u .l[]|.u .l .a.b""".split(),
}
DOCUMENT = json.dumps({
    "a": "a.example.com", "b": ["x", "é\"\n"], "c": {"d": "https://c.example.com", "g": []}, "e-f": "y", "n": 8080,
    "f": 1.0, "t": True, "big": 10**20, "l": [{"u": "p"}, {"u": "q"}],
})  # fmt: skip
# For each program: its command lines, and the share of them that must be followed exactly.
PROGRAMS = {
    "cat": (["cat", "cat f -", "cat f g", "cat -n"], 0.5),
    "head": (["head", "head -n NUMBER", "head -2", "head -n1 f", "head -n1 f g", "head -c 3"], 0.5),
    "tail": (["tail", "tail -n NUMBER", "tail -2", "tail -n1 f", "tail -n1 f g", "tail -c 3"], 0.5),
    "rev": (["rev", "rev f", "rev f g"], 0.5),
    "tac": (["tac", "tac f", "tac f g"], 0.5),
    "sort": (["sort", "sort -u", "sort -r", "sort -ru f", "sort f g", "sort -n"], 0.15),
    "uniq": (["uniq", "uniq f", "uniq -c"], 0.4),
    "paste": (["paste -s", "paste -s -d MARK", "paste -sd, f g", "paste f g"], 0.3),
    "cut": (["cut -d MARK -f RANGE", "cut -s -d MARK -f RANGE f g", "cut -f RANGE", "cut -c RANGE"], 0.6),
    "tr": (["tr SET SET", "tr -d SET", "tr -s SET", "tr -s SET SET", "tr -ds SET SET", "tr -c a b"], 0.5),
    "grep": ([
        "grep -e BASIC", "grep -E -e BASIC", "grep -o -e BASIC", "grep -oE -e BASIC", "grep -v -e BASIC", "grep -c a",
        "grep -F -e BASIC", "grep -iw -e BASIC", "grep -x -e BASIC -e BASIC", "grep -m1 -e BASIC", "grep a f g",
        "grep -h a f g", "egrep -e BASIC", "grep -ow -e BASIC", "grep -c a f g",
    ], 0.5),
    "sed": ([
        "sed SCRIPT", "sed SCRIPT", "sed -E SCRIPT", "sed -E SCRIPT", "sed -n SCRIPT", "sed -e SCRIPT -e SCRIPT",
        "sed SCRIPT f g", "sed -s SCRIPT f g", "sed -z SCRIPT",
    ], 0.15),
    "base64": (["base64", "base64 -w0", "base64 -w 8", "base64 | base64 -d", "(base64 f; base64 g) | base64 -d"], 0.5),
    "xxd": (["xxd -r -p <<< '612e 62'", "xxd -r -p <<< 612", "xxd -p", "xxd -r -p <<< 0a41"], 0.3),
    "envsubst": (["echo '$H ${H}x $1 $$H ${G:-x} $G' | H=a G=b envsubst ONLY"], 0.6),
    "wc": (["wc -l", "wc", "wc -lw", "wc -l f"], 0),
    "jq": (["jq QUERY doc", "jq -r QUERY doc", "jq -rc QUERY doc", "jq -j QUERY doc"], 0.3),
    "echo": (["echo -e VALUE VALUE", "echo -nE VALUE", "echo -ne VALUE", "echo -eE VALUE", "echo -- -n"], 0.7),
    "printf": (["printf TEMPLATE VALUE", "printf TEMPLATE VALUE VALUE VALUE", "printf TEMPLATE"], 0.5),
    "seq": (["seq COUNT", "seq COUNT COUNT", "seq COUNT 2 COUNT", "seq -w COUNT COUNT", "seq -f FORMAT COUNT",
             "seq -s MARK COUNT"], 0.5),
    "basename": (["basename PATH", "basename PATH .txt", "basename -s .txt PATH PATH", "basename -a PATH PATH"], 0.9),
    "dirname": (["dirname PATH", "dirname PATH PATH"], 0.9),
    "realpath": (["realpath f", "realpath ./sub/../g", "readlink -f link", "realpath link", "readlink link"], 0.5),
    "printenv": (["H=a printenv H", "H=a G=b printenv G H"], 0.9),
}  # fmt: skip


def word(chance, kind):
    def some(words, most):
        return "".join(chance.choices(words, k=chance.randint(1, most)))

    if kind == "BASIC":
        return some(ATOMS, 3)
    if kind == "TEMPLATE":
        return some(WORDS["FIELD"], 3)
    if kind == "ONLY":
        return chance.choice(["$H", "${G} $H", "none"])
    if kind == "SCRIPT":
        substitution = f"s/{word(chance, 'BASIC')}/{word(chance, 'NEW')}/{word(chance, 'FLAGS')}"
        addition = chance.choice("aic") + word(chance, "ADDS") + some(WORDS["ADDED"], 2)
        return word(chance, "ADDRESS") + chance.choices([substitution, addition, word(chance, "OTHER")], [5, 3, 2])[0]
    return chance.choice(WORDS[kind])


def text(chance):
    return "\n".join(chance.choices(LINES, k=chance.randint(0, 5))) + chance.choice(["\n", "\n", ""])


def covers(answer, real):
    """An unknown part stands for any text. An unknown line may also be missing, as when `seq` counts nothing."""
    pattern = ".*".join(map(re.escape, HOLE.split(answer)))
    return bool(re.fullmatch(pattern if is_known(answer) else f"(?:{pattern})?", real, re.S))


def generated(program, seed, folder):
    chance = random.Random(f"{program}{seed}")
    for name, content in {"in": text(chance), "f": text(chance), "g": text(chance)}.items():
        (folder / name).write_bytes(content.encode())
    template = chance.choice(PROGRAMS[program][0])
    return "{ " + re.sub(r"\b[A-Z]{3,}\b", lambda found: shlex.quote(word(chance, found[0])), template) + "; } < in"


@pytest.mark.parametrize("program", PROGRAMS)
def test_known_output_is_what_the_real_program_prints(program, tmp_path):
    assert shutil.which(program), f"install {program}: see .ci/test"
    (tmp_path / "doc").write_text(DOCUMENT)
    (tmp_path / "sub").mkdir()
    (tmp_path / "link").symlink_to("sub")
    wrong, compared, exact = [], 0, 0
    for seed in range(CASES * (4 if program in ("sed", "grep") else 1) // (3 if program == "jq" else 1)):
        command = generated(program, seed, tmp_path)
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True)
        if done.returncode and done.stderr:  # the real program refuses this line
            continue
        answer, real = printed(command, tmp_path), done.stdout.decode(errors="replace")
        compared += 1
        exact += answer == real
        if not covers(answer, real):
            wrong.append(f"{command} on {(tmp_path / 'in').read_text()!r}\n  said {answer!r}\n  real {real[:200]!r}")
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n".join(sorted(wrong, key=len)[:8])
    assert compared and exact >= compared * PROGRAMS[program][1], f"only {exact} of {compared} were followed"
