"""A new script is not refused for a branch that its command line rules out. Every other branch still counts."""

import pytest

from tests.support import found, scan

A = "a.example.com:443"
CURL = "curl https://a.example.com"
OPTIONS = 'PUSH=0\nfor word in "$@"; do\n  case "$word" in\n    -p|--push) PUSH=1;;\n  esac\ndone\n'
ARGPARSE = (
    "import argparse, os\nparser = argparse.ArgumentParser()\n"
    "parser.add_argument('-p', '--push', action='store_true')\n"
    "options = parser.parse_args()\n"
)
PUSH = f"if options.push:\n    os.system('{CURL}')\n"
EXEC = f"require('child_process').execSync('{CURL}')"


def run(tmp_path, name, text, arguments):
    interpreter = {"sh": "bash", "py": "python", "js": "node"}[name[-2:]]
    return found(scan(f"{interpreter} {name} {arguments}", tmp_path, files={name: text}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", f'case "$1" in test) ls;; --push) {CURL};; esac'),
        ("a.sh", f'task="${{1:-test}}"\ncase $task in test) ls;; *) {CURL};; esac'),
        ("a.sh", f'if [ "$1" = --push ]; then {CURL}; fi'),
        ("a.sh", f"[[ $1 != test ]] && {CURL}"),
        ("a.sh", f'main() {{ local task="$1"; [ "$task" = test ] || {CURL}; }}\nmain "$@"'),
        ("a.sh", OPTIONS + f'if [ "$PUSH" = 1 ]; then {CURL}; fi'),
        ("a.py", ARGPARSE.replace("options = ", "parser.add_argument('task', nargs='?')\noptions = ") + PUSH),
        ("a.py", f"import os, sys\nif '--push' in sys.argv[1:]:\n    os.system('{CURL}')"),
        ("a.js", f"const push = process.argv.includes('--push');\nif (push) {EXEC};"),
        ("a.js", f"process.argv.slice(2).includes('--push') && {EXEC};"),
    ],
)
@pytest.mark.parametrize(("arguments", "expected"), [("test", set()), ("--push", {A}), ('"$(next)"', {A})])
def test_the_command_line_picks_the_branch(tmp_path, name, text, arguments, expected):
    assert run(tmp_path, name, text, arguments) == expected


@pytest.mark.parametrize(
    "text",
    [
        f'if [ "${{CI:-no}}" = yes ]; then {CURL}; fi',
        f"mode=${{MODE:-quiet}}\ncase $mode in loud) {CURL};; esac",
        f'case "$1" in "${{WHEN:-never}}") {CURL};; esac',
        f'DRY=1\nif [ "$DRY" = 0 ]; then {CURL}; fi',
        f'f() {{ [ "$1" = loud ] && {CURL}; }}\nf "${{MODE:-quiet}}"',
        f'set -- "${{MODE:-quiet}}"\n[ "$1" = loud ] && {CURL}',
        f'M=$1\nshopt -s lastpipe\necho loud | read M\n[ "$M" = loud ] && {CURL}',
        f'M=$1\ntrap "M=loud" USR1\nsleep 9\n[ "$M" = loud ] && {CURL}',
        f"shopt -s nocasematch\n[[ $1 = TEST ]] && {CURL}",
        f'[ "$1" = test ] && [ "${{CI:-no}}" = yes ] && {CURL}',
        f'[ "$1" = deploy ] && echo no || {CURL}',
        f'case "$1" in test) ls;& deploy) {CURL};; esac',
        f'[ "$1" = deploy ] || bash "$0" deploy\n[ "$1" = deploy ] && {CURL}',
        f'[ "$1" = test ] && exit\n{CURL}',
        OPTIONS.replace("PUSH=0", "PUSH=${PUSH:-0}") + f'[ "$PUSH" = 1 ] && {CURL}',
        OPTIONS + f'read PUSH\n[ "$PUSH" = 1 ] && {CURL}',
        OPTIONS + f'[ -f ready ] && PUSH=1\n[ "$PUSH" = 1 ] && {CURL}',
        OPTIONS + f"trap '[ \"$PUSH\" = 1 ] && {CURL}' EXIT\nPUSH=1",
    ],
)
def test_a_shell_branch_counts_where_anything_else_may_decide(tmp_path, text):
    assert A in run(tmp_path, "a.sh", text, "test")


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (ARGPARSE + PUSH, "--pu"),
        (ARGPARSE + PUSH, "-vp"),
        (ARGPARSE + "options.push = input()\n" + PUSH, ""),
        (ARGPARSE + "if input():\n    options.push = True\n" + PUSH, ""),
        (ARGPARSE + "import json\nvars(options).update(json.loads(input()))\n" + PUSH, ""),
        (ARGPARSE + "setattr(options, input(), True)\n" + PUSH, ""),
        (ARGPARSE + "import settings\nsettings.apply(options)\n" + PUSH, ""),
        (ARGPARSE + PUSH.replace("push:", "push or os.environ.get('PUSH'):"), ""),
        (ARGPARSE + PUSH.replace("if ", "if not "), ""),
        (ARGPARSE + PUSH.replace(":\n", ":\n    pass\nelse:\n"), ""),
        (ARGPARSE.replace("'store_true'", "'store_true', default=os.getenv('PUSH')") + PUSH, ""),
        (ARGPARSE.replace("options =", "parser.set_defaults(**load())\noptions =") + PUSH, ""),
        (ARGPARSE.replace("options =", "parser.set_defaults(push=True)\noptions =") + PUSH, ""),
        (ARGPARSE.replace("Parser()", "Parser(fromfile_prefix_chars='@')") + PUSH, "@words"),
        (ARGPARSE.replace("parse_args()", "parse_args(input().split())") + PUSH, ""),
        ("import sys\nsys.argv.append('--push')\n" + ARGPARSE + PUSH, ""),
        (f"import os\nwords = []\nif '--push' in words:\n    os.system('{CURL}')", ""),
    ],
)
def test_so_does_one_in_python(tmp_path, text, arguments):
    assert A in run(tmp_path, "a.py", text, arguments)


@pytest.mark.parametrize("change", [".push('-p')", "[2] = '-p'", " = ['-p']", ".splice(2, 0, '-p')", ".unshift('-p')"])
def test_so_does_a_switch_that_javascript_gives_itself(tmp_path, change):
    assert A in run(tmp_path, "a.js", f"process.argv{change};\nif (process.argv.includes('-p')) {EXEC};", "")


def test_every_branch_of_the_calls_own_text_counts(tmp_path):
    assert found(scan(f"""bash -c '[ "$1" = deploy ] && {CURL}' name test""", tmp_path)) == {A}


@pytest.mark.parametrize(
    ("first_line", "expected"),
    [
        ('[ "$(id -u)" = 0 ] || exec sudo bash "$0" "$@"', {A}),
        ('[ -f ready ] || exec bash "$0" "$@" again', {"gap"}),
        ('[ -f ready ] || COUNT="x${COUNT:-}" bash "$0"', {"gap"}),
    ],
)
def test_a_script_may_start_itself_again_just_as_it_was_started(tmp_path, first_line, expected):
    assert run(tmp_path, "a.sh", f"{first_line}\n{CURL}", "") == expected


def test_a_script_that_starts_itself_in_another_language_is_read_in_both(tmp_path):
    text = '"exec" "python3" "$0" "$@"\nimport requests\nrequests.get("https://a.example.com")\n'
    assert A in run(tmp_path, "a.sh", text, "")
