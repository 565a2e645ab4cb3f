"""The bash front end against second opinions: real bash and zsh running a recording stand-in, and bashlex."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import bashlex
import pytest

from netguard.model import GapKind
from netguard.scan.values import HOLE
from tests.scan.recording import printed
from tests.support import SCANNER, scan

SEEDS = range(int(os.environ.get("NETGUARD_E2E_SEEDS", 200)))
PRELUDE = "a=one.example; b='x  y'; c=https://h.example:81/p/q.tgz; e=; n=2; r=(u 'v w' z); unset k\n"
WORDS = r"""
plain ; 'single $a' ; "double $a" ; a\ b ; "" ; $a ; "$b" ; $b ; $e ; "$e" ; x$b"$b" ; ${k:-d e} ; "${e:-$b}" ;
${e-no} ; ${a:+set} ; ${k+set} ; ${#a} ; ${a:2:3} ; ${a: -3} ; ${c#*//} ; ${c##*/} ; ${c%/*} ; ${c%%:*} ;
${a/e/E} ; ${a//[aeo]/_} ; ${a/#one/two} ; ${a/%e/} ; ${a^^} ; ${a^} ; "${r[@]}" ; ${r[@]} ; "${r[*]}" ;
${r[n]} ; "${r[-1]}" ; ${#r[@]} ; "${r[@]:1}" ; "p${r[@]}s" ; "${r[@]/u/U}" ; "${!r[@]}" ; {p,q}$a ; {1..3} ;
x{08..10} ; {a,b{c,d}} ; '{a,b}' ; {a} ; $'t\tb\x41\101' ; $((n * 3 + 1)) ; $((n++)) ; $(echo $b) ;
"$(echo "$b")" ; `echo $a` ; "`echo \"q\"`" ; $(printf '%s-%03d ' x 4 y 5) ; $(echo $c | cut -d/ -f3) ;
$(echo $a | tr a-m A-M) ; $(rev <<< $a) ; $(seq 2) ; $(echo $c | sed 's|.*//\([^:]*\).*|\1|') ;
$(basename $c .tgz) ; $(echo $a | base64 | base64 -d) ; ~/x ; "~" ; ~+/x ; a#b ; "$@" ; $1 ; "$#" ; "${1:-none}" ;
\$a ; "\$a \x" ; a=b ; $ ; "it's" ; ${k:=new} ; "${k:-'q'}" ; ${c:n:n}"""
WORDS = [word.strip() for word in re.split(r" ;\s", WORDS)] + ["sp\\\nlit", '"$\\\n(echo a)"']
STRAIGHT = [
    "rec W W W", "rec 2>/dev/null W", "a=V", "b+=V", "r+=(W)", "r[1]=V", "r=(W W)", "export a=V",
    "set -- W W", "shift", "S; S", "S\nS",
    "{ S; }", "( S )", "S | cat", "f() { S; }; f W W", "g() { local a=V; S; }; g; rec $a", "eval 'rec $a' x",
    "for i in 1 'p q'; do rec $i W; done", "for ((i=0; i<2; i++)); do rec $i; done", "x=$( S ); rec x",
    "while read -r p q; do rec \"$p\" \"$q\"; done <<EOF\n1 2 3\n $a\nEOF\n:",
    "cat <<'EOF' >/dev/null; rec W\n$(rec no)\nEOF\n:",
    "cat <<-EOF >/dev/null\n\t$(rec yes) `rec too`\n\tEOF\n:", "IFS=: read -r p q <<< $c; rec $p $q", "a=V rec $a",
    "(IFS=/; rec $c)", "echo 'rec $b' > s$n; . ./s$n", ": # rec no\nS", "rec \\\n W", "command rec W", "! rec W",
    "printf -v a '%s.%s' W W", "declare -A m=([k]=$b [j]=1); rec \"${m[k]}\"", "p=a; rec ${!p}",
    "k() { rec \"$1\"; }; bash -c \"$(declare -f k); k x\"", "bash -c \"$(declare -p b r); \"'rec \"$b\" \"${r[@]}\"'",
    "i=0; while [ $i -lt 2 ]; do rec $i; i=$((i+1)); done", "function u() { S; }; u", "function v { S; }; v",
]  # fmt: skip
BRANCHING = [
    "if C; then S; fi", "if C; then S; elif C; then S; else S; fi", "C && { S; }", "C || { S; }",
    "C && { S; } || { S; }", "case V in one*) S;; x*|'') S;& *) S;; esac", "for j in 1 2; do C && continue; S; done",
    "for j in 1 2; do S; C && break; S; done", "h() { S; C && return; S; }; h", "while C; do S\nbreak; done",
    "rec $(C && echo y || echo n)", "( C && exit; S )",
]  # fmt: skip
CONDITIONS = ["true", "false", "[ -e nothing ]", "[ -d . ]", "[[ $a == o* ]]"]


ZSH_WORDS = r"""
plain ; $a ; $b ; "$b" ; $e ; x$b ; ${=b} ; $=b ; $r ; "$r" ; $r[1] ; $r[-1] ; ${r[2]} ; "$r[2]" ; ${r[1,2]} ; ${#r} ;
"${r[@]}" ; "${(@)r}" ; ${(j:,:)r} ; ${(s:.:)a} ; ${(s./.)c} ; ${(U)a} ; ${(L)a} ; ${(f)"$(print -l p q)"} ;
"${(@f)$(print -l 'p q' r)}" ; ${c:t} ; ${c:h} ; ${c:t:r} ; ${a:u} ; ${${c#*//}%%/*} ; ${k:-d} ; ${a:2:3} ; $a[1] ;
$(print -r -- $b) ; $(cat =(echo $a)) ; f.py(N) ; *.py(.) ; *.py(Nom[1]) ; f.(py|js) ; f<1-9>.txt ; {1..2}"""
ZSH_WORDS = [word.strip() for word in re.split(r" ;\s", ZSH_WORDS)]
ZSH = [
    "rec W W", "rec W W", "r=(W W)", "r+=(W)", "r[1]=$a", "true &; S", "true &!\nS", "true &|\nS", "{ rec W }",
    "for i (1 'p q') rec $i W", "for i (1 2) { rec $i }", "for i in W 2; rec $i", "for i in 1 2; { S; }",
    "for i j (1 2 3 4) rec $i $j", "foreach i (1 2)\nrec $i\nend", "repeat 2 rec W", "repeat 2 { rec W }",
    "repeat 2; do rec W; done", "if [[ -d . ]] { S; } else { S; }", "if (( n )) rec W", "if [[ -d . ]] then S; fi",
    "if [[ -z $a ]] { S; } elif (( n )) { S; }", "i=0; while (( i++ < 2 )) { rec $i }", "{ S; } always { S; }",
    "() { rec $1 } W", "function { rec $@ } W W", "function p q { rec W }; q", "p() { rec $1 }; p W",
    "case $a { one*) S;; *) S;; }", "case $a in one*) S;| *) S;; esac", "echo $b | read a", "read -A r <<< $b",
    "[[ $a == (one|two).* ]] && rec W", "case $a in (two|one)*) S;; (x) S;; esac", "function () { rec W }",
    "set -A r W W", "echo rec W >! s; . ./s", "noglob rec *.x", "emulate sh -c 'rec $b'", "p='$(rec x)'; : ${(e)p}",
    ": f.py(e:'rec x':)", ": *.py(e{rec y})", "typeset -A m; m=(k $a j 1); rec $m[k]", "print -v a -r -- $b",
    "function u() { rec W }; u",
]  # fmt: skip


def generate(chance, templates, depth=0):
    def fill(found):
        if found[0] == "S":
            return generate(chance, templates, depth + 1)
        return chance.choice(CONDITIONS if found[0] == "C" else ZSH_WORDS if templates is ZSH else WORDS)

    template = chance.choice(templates if depth < 3 else ["rec W W", "a=V" if templates is not ZSH else "a=x"])
    return re.sub(r"(?<![-\w])[SWVC]\b", fill, template)


class Recorder:
    def __init__(self, only="rec"):
        self.calls, self.only = [], only

    def describe(self, argv):
        return SCANNER.describe(argv)

    def run_program(self, running, invocation):
        if self.only and invocation.argv[0] != self.only:
            return SCANNER.run_program(running, invocation)
        self.calls.append(tuple(invocation.argv))
        return ""


def scanned(source, cwd, recorder, shell="bash"):
    printed(f"{shell} -c {shlex.quote(source)}" if shell == "zsh" else source, cwd, recorder)
    return recorder.calls


def executed(source, cwd, tools, shell="bash"):
    log = cwd / ".log"
    log.write_text("")
    env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(cwd), "LOG": str(log)}
    subprocess.run([shell, "-c", source], cwd=cwd, env=env, input=b"", capture_output=True, timeout=20)
    return [tuple(call.split("\0")[:-1]) for call in log.read_text().split("\1")[:-1]]


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "rec").write_text('#!/bin/sh\n{ printf "%s\\0" rec "$@"; printf "\\1"; } >> "$LOG"\n')
    (folder / "rec").chmod(0o755)
    return folder


def covers(seen, real):
    pattern = ".*".join(map(re.escape, HOLE.split("\0".join(seen))))
    return re.fullmatch(pattern, "\0".join(real), re.S) or re.fullmatch(pattern, "\0".join([*real, ""]), re.S)


@pytest.mark.parametrize("templates", [STRAIGHT, STRAIGHT + BRANCHING * 3], ids=["straight", "branching"])
def test_every_call_that_bash_makes_is_seen(templates, tools, tmp_path):
    """Without branches, nothing else is seen either."""
    wrong, calls = [], 0
    for seed in SEEDS:
        chance = random.Random(seed)
        source = PRELUDE + "\n".join(generate(chance, templates) for _ in range(3)) + '\nrec "$a" $b "${r[@]}"'
        (cwd := tmp_path / str(seed)).mkdir()
        seen, real = scanned(source, cwd, Recorder()), executed(source, cwd, tools)
        calls += len(real)
        missed = [call for call in real if not any(covers(each, call) for each in seen)]
        extra = [each for each in seen if templates is STRAIGHT and not any(covers(each, call) for call in real)]
        if missed or extra:
            wrong.append(f"{source[len(PRELUDE) :]}\n  missed {missed[:2]}\n  extra {extra[:2]}")
    assert calls > len(SEEDS)
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n\n".join(sorted(wrong, key=len)[:12])


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_every_call_that_zsh_makes_is_seen(tools, tmp_path):
    wrong, calls, exact = [], 0, 0
    for seed in SEEDS:
        chance = random.Random(seed)
        source = PRELUDE + "\n".join(generate(chance, ZSH) for _ in range(2)) + '\nrec "$a" $r'
        (cwd := tmp_path / str(seed)).mkdir()
        for name in ("f.py", "f2.txt"):
            (cwd / name).touch()
        seen, real = scanned(source, cwd, Recorder(), "zsh"), executed(source, cwd, tools, "zsh")
        calls += len(real)
        exact += sum(call in seen for call in real)
        missed = [call for call in real if not any(covers(each, call) for each in seen)]
        if missed or GapKind.PARSE_ERROR in [gap.kind for gap in scan(source, cwd).gaps]:
            wrong.append(f"{source[len(PRELUDE) :]}\n  missed {missed[:2]}\n  seen {seen[:4]}")
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n\n".join(sorted(wrong, key=len)[:12])
    assert exact > calls / 2 > len(SEEDS) / 2


def test_words_are_split_as_bashlex_splits_them(tmp_path):
    """On the corpus's single commands with nothing to expand: bashlex does not expand."""
    lines = (Path(__file__).parents[2] / "corpus/bash.jsonl").read_text().splitlines()
    compared = 0
    for source in (json.loads(line)["source"] for line in lines):
        try:
            (tree,) = bashlex.parse(source)
        except (bashlex.errors.ParsingError, NotImplementedError, ValueError):
            continue
        if tree.kind != "command" or re.search(r"[$`~{]|<\(|'[^']*[\\\"]", source):  # it mangles `\` and `"` in '...'
            continue
        words = tuple(part.word for part in tree.parts if part.kind == "word")
        seen = scanned(source, tmp_path, Recorder(only=None))
        if seen and words and seen[0][0] == words[0]:  # not a builtin
            assert seen == [words], source
            compared += 1
    assert compared > 250
