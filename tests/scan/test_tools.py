import pytest

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from netguard.scan.tools import ToolSettings, name_arguments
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
