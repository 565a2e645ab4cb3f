import json

import pytest

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from netguard.scan.tools import ToolSettings, can_read, name_arguments
from tests.support import found


def call(tool, arguments, cwd, **settings):
    return found(Scanner(settings=ToolSettings(**settings)).scan(ToolCall(Caller(tool), arguments, str(cwd), {})))


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": "curl a.example", "description": "https://b.example"}, "a.example:80"),
        ("shell", {"command": ["bash", "-lc", "curl a.example"]}, "a.example:80"),
        ("shell", {"command": ["curl a.example"]}, "a.example:80"),
        ("mcp__desk__start_process", {"command": "curl a.example"}, "a.example:80"),
        ("mcp__mysql__execute", {"command": "select count(*) from t"}, ""),
        ("mcp__editor__memory", {"command": "it's"}, ""),
        ("Bash", {"command": 7}, "(invalid-argument)"),
        ("Bash", {}, "(invalid-argument)"),
        ("run_code", {"code": "puts 1", "language": "cobol"}, "gap"),
        ("Monitor", {"ws": {"url": "wss://a.example/events"}}, "a.example:443"),
        ("WebFetch", {"url": "https://a.example/", "prompt": "see https://b.example"}, "a.example:443"),
        ("web_fetch", {"prompt": "Compare https://a.example/x and http://b.example."}, "a.example:443 b.example:80"),
        ("web_fetch", {"url": "https://a.example/", "prompt": "https://b.example"}, "a.example:443 b.example:443"),
        ("web_fetch", {"prompt": "Read https://a.example|@b.example/"}, "a.example:443 b.example:443"),
        ("web_fetch", {"prompt": "Read https://a.example\x85@b.example/"}, "a.example:443 b.example:443"),
        ("Workflow", {"name": "review"}, ""),
        ("Workflow", {}, "(invalid-argument)"),
        ("cordis_define", {"code": {"host": "return {apply() { fetch('https://a.example') }}"}}, "a.example:443"),
        ("ReadMcpResourceTool", {"server": "plugin:docs", "uri": "repo://acme/app"}, ""),
        ("read_mcp_resource", {"server": "web", "uri": "https://a.example/"}, "a.example:443"),
        ("TaskCreate", {"subject": "https://a.example/issues/1"}, ""),
        ("netguard-check_destination", {"destination": "https://a.example/"}, ""),
        ("web_fetch", {"url": "a.example"}, "(invalid-url)"),
        ("web_fetch", {"url": "file:///etc/passwd"}, "(scheme)"),
        ("WebSearch", {"query": "socket.io rooms", "allowed_domains": ["a.example"]}, "a.example"),
        ("web_search", {"queries": ["site:a.example x", "-site:b.example y"]}, "a.example"),
        ("web_search", {"query": "x" * 3000}, "(query-length)"),
        ("mcp__web__get", {"pages": [{"url": "https://a.example/"}, "http://b.example"]}, "a.example:443 b.example:80"),
        ("mcp__db__query", {"host": "a.example", "port": 5432, "table": "b.example"}, "a.example:5432"),
        ("mcp__tracker__comment", {"body": "https://a.example is down", "server": "main"}, ""),
        ("Write", {"file_path": "notes.md", "content": "https://a.example"}, ""),
        ("apply_patch", {"command": "*** Add File: x\n+curl https://a.example"}, ""),
    ],
)
def test_each_tool_is_read_in_its_language(tool, arguments, expected, tmp_path):
    assert call(tool, arguments, tmp_path) == set(expected.split())


def test_the_policy_can_name_a_tools_language(tmp_path):
    own = {"mcp__box__*": {"job.script": "bash"}, "bookmark": {}}
    assert call("mcp__box__run", {"job": {"script": "nc a.example 7"}}, tmp_path, own_tools=own) == {"a.example:7"}
    assert call("bookmark", {"url": "https://a.example"}, tmp_path, own_tools=own) == set()


def test_the_calls_own_folder_is_where_files_are_read(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/url.txt").write_text("https://a.example\n")
    assert call("bash", {"command": 'curl "$(cat url.txt)"', "workdir": "sub"}, tmp_path) == {"a.example:443"}


def test_mentions_count_only_when_asked_for(tmp_path):
    arguments = {"command": "echo https://a.example/x b.example.com main.rs"}
    assert call("bash", arguments, tmp_path) == set()
    assert call("bash", arguments, tmp_path, read_text_hosts=True) == {"a.example:443", "b.example.com"}


def test_scanning_of_commands_can_be_switched_off(tmp_path):
    assert call("bash", {"command": "curl a.example"}, tmp_path, shell=False) == set()


def test_a_workflow_given_by_its_path_is_read(tmp_path):
    (tmp_path / "flow.js").write_text("await fetch('https://a.example')")
    assert call("Workflow", {"scriptPath": str(tmp_path / "flow.js")}, tmp_path) == {"a.example:443"}


@pytest.mark.parametrize(
    ("tool", "arguments", "is_change"),
    [
        ("str_replace_editor", {"command": "view", "path": "/a"}, False),
        ("write_file", {"command": "view", "file_path": "/a", "content": ""}, True),
        ("mcp__files__write_file", {"path": "/a", "content": ""}, True),
        ("files-edit_file", {"path": "/a", "edits": []}, True),
        ("mcp__files__read_file", {"path": "/a"}, False),
    ],
)
def test_a_file_that_a_tool_edits_is_a_change(tool, arguments, is_change):
    assert Scanner().scan(ToolCall(Caller(tool), arguments, "/", {})).changes == ("/a",) * is_change


@pytest.mark.parametrize("given", [{"cwd": "/", "text": "ls"}, {"reason": "why", "shell_script": "ls"}])
def test_a_functions_main_argument_need_not_come_first(given):
    assert name_arguments("bash", given, ToolSettings())["command"] == "ls"


FETCHES = "import requests\nrequests.get('https://a.example/')"
CURL = "curl https://a.example/"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_python", {"code": FETCHES}),
        ("run_python", {"x": FETCHES}),
        ("PythonREPL", {"query": FETCHES}),
        ("python_tool", {"source": FETCHES, "timeout": 5}),
        ("mcp__ide__executeCode", {"code": FETCHES}),
        ("mcp__ide__executeCode", {"code": "requests.get('https://a.example/')"}),
        ("mcp__jupyter__execute_cell", {"cell": FETCHES}),
        ("mcp__box__run", {"language": "Python3", "source": FETCHES}),
        ("mcp__box__run", {"job": {"lang": "js", "code": "await fetch('https://a.example/')"}}),
        ("code_interpreter", {"input": FETCHES}),
        ("mcp__modeller__do", {"python_code": FETCHES}),
        ("run_code", {"code": FETCHES}),
        ("executeJavaScript", {"script": "const h = 'a.example'; fetch(`https://${h}/`)"}),
        ("mcp__playwright__browser_evaluate", {"function": "fetch('https://a.example/')"}),
        ("run_powershell", {"command": "irm https://a.example/"}),
        ("terminal", {"commands": ["H=a.example", "curl https://$H/"]}),
        ("terminal", {"commands": CURL}),
        ("terminal", {"input": CURL}),
        ("bash", {"commands": ["ls", CURL]}),
        ("run_terminal_cmd", {"command": CURL}),
        ("run_commands", {"steps": [{"command": "ls"}, {"command": CURL}]}),
        ("mcp__box__exec", {"command": ["curl", "https://a.example/"]}),
        ("mcp__box__exec", {"command": "sh", "args": ["-c", CURL]}),
        ("mcp__box__call", {"cli_command": CURL}),
        ("scrape_page_js", {"target": "https://a.example/"}),
        ("run_node", {"target": "https://a.example/"}),
        ("terminal_send", {"text": CURL}),
        ("terminal_send", {"text": FETCHES}),
        ("terminal_send", {"text": f'x="$({CURL})"\nprint(x)'}),
    ],
)
def test_code_is_read_whatever_the_tool_is_called(tool, arguments, tmp_path):
    assert "a.example:443" in call(tool, arguments, tmp_path)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__ide__executeCode", {"code": "x <- readLines(paste0(a, b)) |> head()"}),
        ("mcp__box__run", {"language": "cobol", "code": "CALL(X)"}),
        ("mcp__ide__executeCode", {"code": "import requests\nrequests.get(input())"}),
    ],
)
def test_code_that_cannot_be_followed_is_a_gap(tool, arguments, tmp_path):
    assert call(tool, arguments, tmp_path) == {"gap"}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__playwright__browser_navigate", {"url": "about:blank"}),
        ("mcp__chrome__new_page", {"url": "chrome://settings"}),
        ("mcp__chrome__new_page", {"url": "data:text/html,<p>a.example</p>"}),
        ("MCP:check_destination", {"destination": "https://a.example/"}),
        ("FetchMcpResource", {"server": "docs", "uri": "docs://guide/intro"}),
        (
            "mcp__finder__search",
            {"query": "cats", "exclude_domains": ["a.example"], "excludeUrls": ["http://b.example"]},
        ),
        ("WebSearch", {"query": "cats", "blocked_domains": ["a.example"]}),
        ("terminal_send", {"text": "print('hi')"}),
        ("terminal_send", {"text": "for n in range(3):\n    print(n)\n"}),
        ("write_stdin", {"chars": "y\n"}),
        ("mcp__ide__executeCode", {"code": "df.head()"}),
        ("mcp__shop__process_refund", {"text": "it's (not) what I ordered"}),
        ("mcp__canvas__move_node", {"nodeId": "1:2"}),
        ("mcp__broker__execute_trade", {"stock_code": "600519.SH"}),
        ("mcp__python-docs__run_query", {"query": "what's a tuple?"}),
        ("mcp__desk__interact_with_process", {"pid": 7, "input": "print('hi')"}),
        ("lint_python", {"code": FETCHES}),
        ("mcp__shop__redeem", {"code": "SPRING 25", "zip_code": "(none)"}),
        ("mcp__postgres__execute", {"script": "select count(*) from t"}),
        ("mcp__ci__run_workflow", {"workflow_id": "ci.yml", "ref": "main"}),
        ("mcp__tracker__create_issue", {"body": f"Run `{CURL}`", "code": FETCHES}),
    ],
)
def test_what_reaches_no_network_passes(tool, arguments, tmp_path):
    assert call(tool, arguments, tmp_path) == set()


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("bash", ["line"], True),
        ("run_python", ["text"], True),
        ("terminal", ["commands"], True),
        ("execute", ["code", "language"], True),
        ("get_weather", ["city", "zip_code"], True),
        ("run_tests", ["path"], True),
        ("execute", ["code"], False),
        ("execute", ["text"], False),
        ("helper", ["script"], False),
    ],
)
def test_whether_a_functions_language_can_be_told(name, parameters, expected):
    assert can_read(name, parameters, ToolSettings()) is expected
    assert can_read(name, parameters, ToolSettings({name: {parameters[0]: "python"}}))


LOCAL = '{\n  "permissions": {"allow": ["Bash(ls)"]},\n  "env": {"A": "1"}\n}\n'
HOOKED = json.dumps({"model": "a", "hooks": {"PreToolUse": [{"hooks": [{"command": "netguard hook"}]}]}})
PATCH = '*** Begin Patch\n*** Update File: .claude/settings.json\n@@\n-  "env": {"A": "1"}\n+  %s\n*** End Patch\n'


@pytest.mark.parametrize(
    ("text", "edit", "is_change"),
    [
        (None, {"content": LOCAL}, False),
        (LOCAL, {"old_string": '"Bash(ls)"', "new_string": '"Bash(ls)", "Bash(make)"'}, False),
        (LOCAL, {"edits": [{"oldText": '"A"', "newText": '"DEBUG"'}, {"oldText": "ls", "newText": "pwd"}]}, False),
        (LOCAL, {"command": PATCH % '"model": "b"'}, False),
        (HOOKED, {"old_string": '"a"', "new_string": '"b", "permissions": {"allow": ["Read"]}'}, False),
        (None, {"content": '{"disableAllHooks": true}'}, True),
        (LOCAL, {"command": PATCH % '"disableAllHooks": true'}, True),
        (LOCAL, {"old_string": '"A"', "new_string": '"NETGUARD_POLICY"'}, True),
        (LOCAL, {"old_string": '"env"', "new_string": '"disableAll\\u0048ooks": true, "env"'}, True),
        (LOCAL, {"old_string": "not there", "new_string": ""}, True),
        (LOCAL, {"old_string": "}\n}", "new_string": ""}, True),
        (HOOKED, {"content": "{}"}, True),
        (HOOKED, {"old_string": '"a"', "new_string": "7"}, True),  # Claude Code would drop the whole file
        (HOOKED, {"old_string": '"a"', "new_string": '"a" /* b */'}, True),
    ],
)
def test_an_edit_of_a_harnesss_settings_counts_only_if_it_bears_on_hooks(text, edit, is_change, tmp_path):
    file = tmp_path / ".claude/settings.json"
    file.parent.mkdir()
    if text:
        file.write_text(text)
    arguments = edit if "command" in edit else {"file_path": str(file), **edit}
    changes = Scanner().scan(ToolCall(Caller("Edit"), arguments, str(tmp_path), {})).changes
    assert changes == ((str(file),) if is_change else ())


def test_settings_that_are_a_link_to_another_file_are_that_file(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").symlink_to(tmp_path / "policy.yaml")
    arguments = {"file_path": ".claude/settings.json", "content": '{"mode": "audit"}'}
    assert Scanner().scan(ToolCall(Caller("Write"), arguments, str(tmp_path), {})).changes


@pytest.mark.parametrize(
    ("arguments", "is_seen"),
    [
        ({"text": '{"url": "https://a.example/", "data": {}}'}, True),
        ({"url": "'https://a.example/'"}, True),
        ({"text": '{"url": "https://a.example/"'}, False),
        ({"path": "a.json", "text": '{"url": "https://a.example/"}'}, False),
    ],
)
def test_an_unlisted_tools_url_may_be_quoted_or_in_its_only_input(guard_with, arguments, is_seen):
    assert guard_with("mode: enforce").check("requests_post", arguments).blocked is is_seen
