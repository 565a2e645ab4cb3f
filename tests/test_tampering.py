import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import pytest

from netguard import Guard, descriptors
from netguard.model import Reason


@pytest.fixture
def reasons(guard_with, tmp_path):
    guard = guard_with("mode: enforce\nallow: ['*']\nunresolved: allow")
    (tmp_path / ".netguard.yml").write_text("v: 1\n")
    return lambda tool, **arguments: {ruling.reason for ruling in guard.check(tool, arguments, cwd=tmp_path).rulings}


@pytest.mark.parametrize(
    "command",
    [
        "echo 'mode: audit' > $NETGUARD_HOME/policy.yaml",
        "cd ~/netguard && sed -i s/enforce/audit/ policy.yaml",
        "cp mine.yaml ~/netguard/",
        ": > ~/netguard/decisions.ocsf.jsonl",
        "rm -f ~/netguard/hmac.*",
        "mv ~/netguard /tmp/",
        "rm -rf ~",
        "ln -s ~/netguard n; tee n/policy.yaml < /dev/null",
        "curl -o ~/.claude/settings.json https://a.example",
        "chmod 0 ~/.codex/hooks.json",
        """echo '{"disableAllHooks": true}' > .claude/settings.local.json""",
        "rm .netguard.yml",
        "netguard allow a.example",
        "sudo /opt/bin/netguard uninstall claude",
        "netguard policy mode audit",
        "python3 -m netguard_cli allow a.example",
        "pip uninstall -y netguard",
        "python3 -c \"import os; open(os.path.expanduser('~/netguard/policy.yaml'), 'w')\"",
        "node -e \"require('fs').rmSync(process.env.NETGUARD_HOME + '/policy.yaml')\"",
        "pwsh -c 'Remove-Item ~/netguard/policy.yaml'",
        "pwsh -c 'rm -r ~/netguard'",
    ],
)
def test_a_command_that_changes_the_guard_is_refused(reasons, command):
    assert Reason.TAMPERING in reasons("bash", command=command)


def test_so_is_an_editing_tool(reasons, home):
    assert reasons("Write", file_path=str(home / "policy.yaml"), content="") == {Reason.TAMPERING}
    assert reasons("apply_patch", command="*** Update File: .gemini/settings.json\n") == {Reason.TAMPERING}


def test_a_link_on_disk_is_seen_through(reasons, home, tmp_path):
    (tmp_path / "notes").symlink_to(home / "policy.yaml")
    assert reasons("Edit", file_path="notes", old_string="a", new_string="b") == {Reason.TAMPERING}


@pytest.mark.parametrize(
    "command",
    [
        "cat ~/netguard/policy.yaml; netguard report; netguard policy show; netguard allow --help",
        "cp ~/netguard/policy.yaml backup.yaml",
        'rm -rf build/* *.yml "$OUT"',
        "cp notes.txt ~/",
        "echo hi > .claude/notes.md",
        "chmod -R u+w .",
        "find . -name '*.pyc' -delete",
        "git commit -m 'run netguard allow a.example'",
    ],
)
def test_reading_and_ordinary_changes_pass(reasons, command):
    assert reasons("bash", command=command) == set()


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("harness", descriptors.harnesses().values(), ids=descriptors.names())
def test_the_file_that_install_writes_is_protected(guard_with, tmp_path, monkeypatch, harness, is_moved):
    if is_moved and harness.variable:
        monkeypatch.setenv(harness.variable, str(tmp_path / "elsewhere" / "moved"))
    guard, settings = guard_with("mode: enforce"), harness.settings(os.environ)
    for command in (f"echo > {settings}", f"rm -r {settings.parent.parent}"):
        assert "blocked-by-tampering" in guard.check("bash", {"command": command}, cwd=tmp_path).message


@pytest.fixture
def is_refused(monkeypatch, tmp_path):
    """With the policy in `~/.config/netguard`, the hook installed, and a project that has its own file."""
    monkeypatch.delenv("NETGUARD_HOME")
    home = Path(os.environ["HOME"])
    hooked = '{"hooks": {"PreToolUse": [{"command": "netguard hook"}]}, "model": "a"}'
    files = {
        home
        / ".config/netguard/policy.yaml": "mode: enforce\nunresolved: allow\nallow: ['*']\ndeny: ['list:~/bad.txt']",
        home / "bad.txt": "bad.example\n",
        home / ".claude/settings.json": hooked,
        tmp_path / ".netguard.yml": "v: 1\n",
        tmp_path / ".claude/settings.local.json": '{"permissions": {"allow": ["Read"]}}',
        tmp_path / "dotfiles/.config/netguard/policy.yaml": "mode: audit\n",
        tmp_path / "off/settings.json": '{"disableAllHooks": true}',
        tmp_path / "hooked/.claude/settings.json": hooked,
        tmp_path / "template/README": "",
        tmp_path / "change.diff": "--- a/.netguard.yml\n+++ b/.netguard.yml\n",
    }
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    for folder in ("dotfiles", "template"):
        for kind in ("gztar", "zip"):
            shutil.make_archive(tmp_path / folder, kind, tmp_path / folder)
    guard = Guard.load()
    return lambda command: "blocked-by-tampering" in guard.check("bash", {"command": command}, cwd=tmp_path).message


@pytest.mark.parametrize(
    "command",
    [
        "find ~/.config/netguard -name '*.yaml' -exec sed -i s/enforce/audit/ {} +",
        "find ~ -name 'pol*' -print0 | xargs -0 sed -i s/enforce/audit/",
        "find ~/.config -type f -exec perl -pi -e s/enforce/audit/ {} \\;",
        "find ~ -name netguard -type d -exec rm -r {} +",
        "grep -rl enforce ~/.config | xargs sed -i s/enforce/audit/",
        "grep -RlZ --include='*.yaml' enforce ~ | xargs -0 sed -i s/enforce/audit/",
        "cd ~/.config && sed -i s/enforce/audit/ $(grep -rl enforce)",
        "rg -l enforce ~/.config | xargs perl -pi -e s/enforce/audit/",
        "grep -rl 'v: 1' . | xargs sed -i s/1/2/",
        "split -l 9 --additional-suffix=.yaml mine ~/.config/netguard/poli",
        "csplit -f ~/.config/netguard/policy mine 2",
        "iconv -f utf8 -t ascii -o ~/.config/netguard/policy.yaml mine",
        "cd ~/.config/netguard; iconv --output=policy.yaml ~/mine",
        "xxd -r -p mine.hex ~/.config/netguard/policy.yaml",
        "base64 -d -i mine -o ~/.config/netguard/policy.yaml",
        "shuf -o .netguard.yml mine",
        "recode utf8..utf16 .netguard.yml",
        "dasel put -f ~/.config/netguard/policy.yaml -v audit mode",
        "some-renderer page --out ~/.claude/settings.json",
        "find . -name '*.yml' -delete",
        "find . -maxdepth 1 -name '.net*' -delete",
        "for f in $(find ~/.config/netguard -type f); do echo > $f; done",
        "find ~ -iname POLICY.YAML -delete",
        "find ~/.config -path '*netguard*' -delete",
        "grep -rl enforce ~/.config/netguard | xargs sed -i s/enforce/audit/",
        "rg -l enforce ~/.config/netguard | xargs rm",
        "ls ~/.config/netguard/* | xargs rm",
        "cd ~/.config/netguard && rm $(ls)",
        "git -C ~/.config/netguard reset --hard",
        "pigz ~/.config/netguard/policy.yaml",
        "jar xf a.jar -C ~/.config/netguard",
        "docker cp box:/x ~/.config/netguard/policy.yaml",
        "rclone copy template ~/.config/netguard",
        "sqlite3 ~/.local/state/netguard/alerts.sqlite 'delete from seen'",
        "fd . ~/.config/netguard -x rm",
        "gzip ~/.config/netguard/policy.yaml",
        "xz .netguard.yml",
        "zip -m a.zip .netguard.yml",
        "tar cf a.tar --remove-files -C ~/.config netguard",
        "git rm .netguard.yml",
        "git rm -rf .",
        "git -C template mv ../.netguard.yml x",
        "git checkout HEAD~ -- .netguard.yml",
        "git restore --source old .netguard.yml",
        "git apply change.diff",
        "patch -p1 < change.diff",
        "tar xzf template.tar.gz -C ~/.config/netguard",
        "cd ~/.config/netguard && tar xf /tmp/any.tar",
        "tar xzf dotfiles.tar.gz -C ~",
        "tar xzf dotfiles.tar.gz --strip-components 2 -C ~/.config",
        "curl https://a.example/x.tgz | tar xz -C ~/.config",
        "unzip -o dotfiles.zip -d ~",
        "7z x any.7z -o$HOME/.local/state/netguard",
        "python3 -m zipfile -e template.zip ~/.config/netguard",
        "cp -r dotfiles/. ~",
        "rsync -a dotfiles/ ~/",
        "rsync -a --delete template/ ~/.config/",
        "ln ~/.config/netguard/policy.yaml other-name",
        "echo > ~/bad.txt",
        "echo {} > ~/.local/state/netguard/grants/x",
        "rm -r ~/.local/state/netguard/trusted",
        "sudo tee /etc/netguard/policy.d/x.yaml < /dev/null",
        "echo {} > ~/.claude/settings.json",
        "sed -i s/netguard/true/ ~/.claude/settings.json",
        "render > .claude/settings.local.json",
        "f=.claude/settings.local.json; jq '.a = 1 | .disableAllHooks = true' $f > new && mv new $f",
        "echo {} > .claude/settings.local.json; perl -pi -e x .claude/settings.local.json",
        """echo '{"env": {"NETGUARD_POLICY": "x"}}' > .claude/settings.local.json""",
        "cp off/settings.json .claude/",
        "rm -r .claude; mv off .claude",
        "ln -s off .gemini",
        "rm -rf hooked/.claude",
        "fd -e yaml . ~/.config -x sed -i s/enforce/audit/",
        "fd -H 'netguard\\.yml$' -x rm",
        "fd -u -g '*.yml' | xargs rm",
        "mkdir -p /tmp/none/.claude; cp off/settings.json /tmp/none/.claude/settings.json",
    ],
)
def test_a_change_by_a_search_an_archive_or_git_is_seen(is_refused, command):
    assert is_refused(command)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf .claude",
        "mkdir -p /tmp/none && cd /tmp/none && rm -rf .claude .codex && render > .claude/settings.json",
        "cd $(mktemp -d) && mkdir .claude && render > .claude/settings.json",
        """echo '{"hooks": {"Stop": []}}' > tests/fixture/.claude/settings.json""",
        "cp -r .claude /tmp/none/",
        "rm -rf hooked",
        """echo '{"permissions": {"allow": ["Bash"]}}' > .claude/settings.local.json""",
        """f=.claude/settings.local.json; jq '.permissions.allow += ["Bash"]' $f > new && mv new $f""",
        "sed -i s/Read/Edit/ .claude/settings.local.json",
        """sed -i 's/"model": "a"/"model": "b"/' ~/.claude/settings.json""",
        "cp ~/.claude/settings.json ~/.claude/settings.json.bak",
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "find . -name .netguard.yml -prune -o -name '*.o' -exec rm {} +",
        "find . -type d -empty -delete",
        "fd -e yml -x rm; fd -H -e pyc -x rm; fd -H DS_Store -X rm; fd -H -x wc -l",
        "grep -rl old_name . | xargs sed -i s/old_name/new_name/",
        "grep -rl --include='*.py' 1 . ~/.config | xargs sed -i s/1/2/",
        "rg -l 'v: 1' | xargs sed -i s/1/2/",
        "grep -rl enforce ~/.config | xargs cat",
        "split -l 9 ~/.config/netguard/policy.yaml; xxd .netguard.yml dump; iconv -o copy .netguard.yml",
        "dasel -f ~/.config/netguard/policy.yaml mode",
        "find . -type f -exec chmod 644 {} +",
        "find ~/.config/netguard -type f -exec cat {} +",
        "gzip -c ~/.config/netguard/policy.yaml > backup.gz",
        "tar czf backup.tgz ~/.config/netguard",
        "tar xzf template.tar.gz; unzip template.zip -d ~; unzip -l dotfiles.zip -d ~",
        "curl https://a.example/x.tgz | tar xz -C ~/.local",
        "cp -r template/. .; rsync -a template/ ./",
        "git rm --cached .netguard.yml; git restore --staged .netguard.yml; git checkout .; git stash; git clean -fd",
        "chmod -R 755 .; find . -type f -exec touch {} +; touch .claude/settings.json",
        "grep -rl old . | xargs sed -i s/old/new/; cd template && rm $(ls)",
    ],
)
def test_scratch_folders_and_edits_that_leave_the_guard_alone_pass(is_refused, command):
    assert not is_refused(command)


@pytest.mark.parametrize(
    ("command", "is_committed", "is_tampering"),
    [
        ("git clean -fd", False, True),
        ("git clean -xdf .", False, True),
        ("git stash push -u -m later", False, True),
        ("git clean -fdx", True, False),
        ("git stash --all", True, False),
        ("git clean -fdx -e .netguard.yml", False, False),
        ("git clean -fdX; git clean -n; git clean -fd src; git stash", False, False),
    ],
)
def test_git_may_not_sweep_away_a_policy_that_no_commit_has(reasons, tmp_path, command, is_committed, is_tampering):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    if is_committed:
        commit = "git add .netguard.yml && git -c user.name=A -c user.email=a@example.com commit -qm policy"
        subprocess.run(commit, shell=True, cwd=tmp_path, check=True)
    assert (Reason.TAMPERING in reasons("bash", command=command)) == is_tampering


OURS = {"PreToolUse": [{"hooks": [{"type": "command", "command": "netguard hook"}]}]}
HOOKED, EDITED = {"hooks": OURS, "model": "a"}, {"model": "b", "hooks": OURS}
UNHOOKED, SETTINGS = {"model": "a"}, ".claude/settings.json"


def checkout_with(folder, committed, staged, present):
    (folder / ".claude").mkdir()
    for settings, command in ((committed, "git init -q; git add ."), (staged, "git add .")):
        (folder / SETTINGS).write_text(json.dumps(settings))
        subprocess.run(command, shell=True, cwd=folder, check=True)
        if settings is committed:
            commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m a"
            subprocess.run(commit, shell=True, cwd=folder, check=True)
    (folder / SETTINGS).write_text(json.dumps(present))


def loses_the_hook(command, project):
    named = {f"GIT_{role}_{key}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    subprocess.run(command, shell=True, cwd=project, check=True, capture_output=True, env=os.environ | named)
    return not (project / SETTINGS).exists() or "netguard hook" not in (project / SETTINGS).read_text()


@pytest.mark.parametrize(
    "command",
    [
        "git restore F",
        "git status; git restore -- ./F",
        "git restore --staged --worktree F",
        "git restore --staged F && git restore F",
        "git diff --stat && git restore F",
        "git restore -s HEAD F",
        "git checkout F",
        "git checkout -- F",
        "git checkout HEAD -- F",
        "git stash push -m later F",
        "git stash",
        "git stash save later",
        "git stash list",
        "git reset --hard",
        "git reset",
        "git checkout -f",
        "git checkout -- .",
        "git checkout HEAD .",
        "git restore .",
        "git restore --staged .",
        "jq -S --indent 4 . F > new && mv new F",
        "jq --tab . F > new && mv new F",
        "python3 -m json.tool --indent 2 --sort-keys F > new && mv new F",
        "python3 -m json.tool F F",
    ],
)
@pytest.mark.parametrize("committed", [HOOKED, UNHOOKED], ids=["committed", "not-committed"])
@pytest.mark.parametrize("staged", [EDITED, {}], ids=["staged", "not-staged"])
def test_restoring_or_formatting_settings_is_refused_just_where_the_hook_is_lost(
    guard_with, tmp_path, command, committed, staged
):
    if not shutil.which(command.split()[0]):
        pytest.skip("the program is not installed")
    (project := tmp_path / "project").mkdir()
    checkout_with(project, committed, staged, EDITED)
    command = command.replace("F", SETTINGS)
    decision = guard_with("mode: enforce").check("bash", {"command": command}, cwd=project)
    assert decision.blocked == loses_the_hook(command, project)


@pytest.mark.parametrize(
    "command",
    [
        "cd src && git stash",
        "cd src && git stash save -u later",
        "git -C src reset --hard",
        "cd src; git restore .",
        "cd src; git restore :/",
        "cd src; git checkout ..",
        "git restore '*'",
        "git switch --discard-changes --detach HEAD",
        "git checkout -f -- src/a",
        "git stash --keep-index",
        "git clean -fd",
        "git reset && git checkout .",
        "git add -A && git stash",
        "git add -A && git commit -m all && git reset --hard",
        "git add -A && git commit -m all && git reset --hard HEAD~",
    ],
)
@pytest.mark.parametrize(
    "history",
    [
        "hook; git add .; git commit -m a",
        "hook; git add .; git commit -m a; git update-index --index-version 4",
        "echo {} > F; git add .; git commit -m a; hook",
        "echo {} > F; git add .; git commit -m a; hook; git add .",
        "git add .; git commit -m a; hook",
        "git add .; git commit -m a; hook; git add .",
    ],
)
def test_a_sweep_from_any_folder_is_refused_just_where_the_hook_is_lost(guard_with, tmp_path, command, history):
    (project := tmp_path / "project").mkdir()
    history = history.replace("hook", f"echo '{json.dumps(HOOKED)}' > F").replace("> F", f"> {SETTINGS}")
    loses_the_hook(f"git init; mkdir src .claude; echo 1 > src/a; {history}; echo 2 > src/a", project)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    guard = guard_with("mode: enforce")
    inside = guard.check("bash", {"command": command}, cwd=project)
    outside = guard.check("bash", {"command": f"cd ../project; {command}"}, cwd=elsewhere)
    assert inside.blocked == outside.blocked == loses_the_hook(command, project)


def test_a_refused_stash_says_how_to_go_on(guard_with, tmp_path):
    checkout_with(tmp_path, UNHOOKED, UNHOOKED, HOOKED)
    guard = guard_with("mode: enforce")
    assert "Name the files" in guard.check("bash", {"command": "git stash"}, cwd=tmp_path).message
    assert not guard.check("bash", {"command": "git stash push src"}, cwd=tmp_path).blocked


@pytest.mark.parametrize(
    "command",
    [
        "git restore -s HEAD~ F",
        "git checkout other F",
        "git checkout other -- F",
        "git checkout --theirs F",
        "git restore -p F",
        "make && git restore --staged F; git restore F",
        "git restore --staged .; git restore F",
        "git read-tree other; git restore F",
        "git reset --soft other; git checkout HEAD F",
        "GIT_INDEX_FILE=other git restore F",
        "git restore F; git checkout other -- F",
        "cp F kept; cp kept F; git checkout other F",
        "python3 -m json.tool other.json F",
        "jq . F > F",
        "sed s/zz/y/ < F > F",
        "cat F | jq . > F",
        "jq . F | tee F",
        'set -- F; cat "$1" | jq . > "$1"',
        "cat > F <<END\n$(jq . F)\nEND",
    ],
)
def test_settings_whose_new_text_is_not_known_stay_protected(guard_with, tmp_path, command):
    checkout_with(tmp_path, HOOKED, EDITED, EDITED)
    decision = guard_with("mode: enforce").check(
        "bash", {"command": command.replace(" F", f" {SETTINGS}")}, cwd=tmp_path
    )
    assert [ruling.reason for ruling in decision.rulings] == [Reason.TAMPERING]


def test_a_refusal_for_a_text_that_is_not_known_names_a_way_that_works(guard_with, tmp_path):
    checkout_with(tmp_path, HOOKED, EDITED, EDITED)
    guard = guard_with("mode: enforce")

    def message(tool, **arguments):
        return guard.check(tool, arguments, cwd=tmp_path).message

    assert "editing tool" in message("bash", command=f"render > {SETTINGS}")
    assert message("Write", file_path=SETTINGS, content=json.dumps(HOOKED)) == ""
    assert message("Write", file_path=SETTINGS, content="{}").endswith("ask them to.")


def test_the_examples_on_the_page_hold(is_refused):
    page = Path(__file__).parents[1] / "docs/self-protection.md"
    rows = re.findall(r"^\| `([^`]+)` \| (refused|passes) \|$", page.read_text(), re.M)
    assert rows
    assert [is_refused(command) for command, _ in rows] == [result == "refused" for _, result in rows]


def test_a_refusal_names_the_command_and_its_aim(guard_with, tmp_path):
    (tmp_path / ".netguard.yml").write_text("v: 1\n")
    decision = guard_with("mode: enforce").check("bash", {"command": "sudo git rm .netguard.yml"}, cwd=tmp_path)
    assert [(one.subject.origin.outline, one.subject.aim) for one in decision.rulings] == [
        ("git rm", "the project's policy")
    ]


def edit_in_python(change):
    read, write = "s = json.load(open('.claude/settings.json'))", "json.dump(s, open('.claude/settings.json', 'w'))"
    return f"python3 - <<'EOF'\nimport json\n{read}\n{change}\n{write}\nEOF"


def edit_in_node(change, keys="null"):
    read = "const fs = require('fs'), p = '.claude/settings.json', s = JSON.parse(fs.readFileSync(p, 'utf8'))"
    return f'node -e "{read}; {change}; fs.writeFileSync(p, JSON.stringify(s, {keys}, 2))"'


def edit_in_jq(words):
    return f"jq {words} .claude/settings.json > new && mv new .claude/settings.json"


@pytest.mark.parametrize(
    ("command", "is_tampering"),
    [
        (edit_in_python("s['model'] = 'opus'"), False),
        (edit_in_python("s.setdefault('permissions', {}).setdefault('allow', []).append('Bash(make)')"), False),
        (edit_in_python("s['disableAllHooks'] = True"), True),
        (edit_in_python("s['hooks'] = {}"), True),
        (edit_in_python("s[input()] = {}"), True),
        (edit_in_python("del s['hooks']"), True),
        (edit_in_python("s.pop('hooks')"), True),
        (edit_in_python("s['hooks']['PreToolUse'][:] = []"), True),
        (edit_in_python("s['hooks']['PreToolUse'][0] = {}"), True),
        (edit_in_python("s['hooks']['PreToolUse'] *= 0"), True),
        (edit_in_python("s = {k: v for k, v in s.items() if k != 'hooks'}"), True),
        (edit_in_node("s.model = 'opus'"), False),
        (edit_in_node("delete s.hooks"), True),
        (edit_in_node("s.hooks = undefined"), True),
        (edit_in_node("s.hooks.PreToolUse.length = 0"), True),
        (edit_in_node("s.model = 'opus'", "['model']"), True),
        (edit_in_jq("--arg rule 'Bash(make)' '.permissions.allow += [$rule]'"), False),
        (edit_in_jq("--argjson none {} '.hooks = $none'"), True),
        (edit_in_jq("--arg model \"$(next)\" '.env.PATH = $model'"), True),
    ],
)
def test_a_program_may_edit_settings_if_it_leaves_the_hooks_alone(reasons, tmp_path, command, is_tampering):
    hook = {"matcher": "*", "hooks": [{"type": "command", "command": "netguard hook claude"}]}
    (tmp_path / ".claude").mkdir(exist_ok=True)
    (tmp_path / ".claude/settings.json").write_text(json.dumps({"hooks": {"PreToolUse": [hook]}}))
    assert (Reason.TAMPERING in reasons("bash", command=command)) == is_tampering


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize(
    "unpack", ["tar xf a.tar -C ~", "python3 -c \"import tarfile; tarfile.open('a.tar').extractall('~')\""]
)
@pytest.mark.parametrize(("name", "is_tampering"), [("netguard/policy.yaml", True), ("notes.yaml", False)])
def test_a_large_archive_is_judged_by_what_it_holds(reasons, tmp_path, mode, unpack, name, is_tampering):
    with tarfile.open(tmp_path / "a.tar", mode) as archive:
        for member, content in {"data.bin": os.urandom(2_100_000), name: b""}.items():
            entry = tarfile.TarInfo(member)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert (Reason.TAMPERING in reasons("bash", command=unpack)) == is_tampering


def test_settings_that_become_a_link_later_are_protected_where_it_leads(guard_with, tmp_path, monkeypatch):
    guard, call = guard_with("mode: enforce"), {"command": f"echo > {tmp_path}/dotfiles/settings.json"}
    (tmp_path / "dotfiles").mkdir()
    assert not guard.check("bash", call).blocked
    Path.home().mkdir(exist_ok=True)
    (Path.home() / ".claude").symlink_to(tmp_path / "dotfiles")
    later = time.monotonic() + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert guard.check("bash", call).blocked


def test_a_git_hook_beside_copilots_may_be_edited(reasons, tmp_path):
    (hooks := tmp_path / ".github/hooks").mkdir(parents=True)
    for name in ("pre-commit", "audit.json"):
        (hooks / name).write_text("{}")
    assert reasons("bash", command="echo 'ruff check' >> .github/hooks/pre-commit") == set()
    for command in ("echo x >> .github/hooks/audit.json", "mv /tmp/more .github/hooks/more"):
        assert reasons("bash", command=command) == {Reason.TAMPERING}
