"""Find the program text on an interpreter's command line, and hand it to that language's front end."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan import endpoints, programs
from netguard.scan.driver import Scan
from netguard.scan.handlers import netguard_command
from netguard.scan.handlers.shells import run_file, run_stdin
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach
from netguard.scan.values import UNKNOWN, is_known

_PYTHON_ENDS_OPTIONS = re.compile(r"-[bBdEiIOPqRsSuvx]*([cm])(.*)", re.S)
_NODE_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", "/index.js", "/index.ts")
_BUN_PACKAGES = frozenset("install i ci add a update publish outdated info audit create c pm remove rm link".split())
_BUN_LOCAL = frozenset({"test", "build", "init", "unlink", "patch", "why", "repl", "completions", "help"})
_DENO_LOCAL = frozenset(
    "fmt lint test bench coverage init lsp types completions clean remove uninstall help eval task publish".split()
)
_DENO_FETCHES = frozenset({"cache", "check", "info", "doc", "compile", "bundle"})
_DENO_INSTALLS = frozenset({"add", "install", "i", "outdated", "update"})


def python(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`-c` and `-m` end the options, which the option tables cannot say."""
    words = invocation.argv[1:]
    for at, word in enumerate(words[: len(words) - len(arguments.operands)]):
        if found := _PYTHON_ENDS_OPTIONS.fullmatch(word):
            rest = [found[2], *words[at + 1 :]] if found[2] else words[at + 1 :]
            if not rest:
                return UNKNOWN
            if found[1] == "m":
                return _python_module(scan, invocation, rest)
            netguard_command.note_source(scan, rest[0])
            return scan.code("python", rest[0], invocation.running("-c", *rest[1:]))
    if arguments.has("-V", "--version", "-h", "--help"):
        return UNKNOWN
    script = _located(scan, invocation, arguments.operands, ("/__main__.py",))
    if (output := netguard_command.run_if_launcher(scan, invocation.running(*(script or ["-"])))) is not None:
        return output
    return _run(scan, "python", invocation, script)


def python_tool(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A profiler, debugger or tracer, which runs a script or `-m` module in turn."""
    if not arguments.operands:
        return UNKNOWN
    return scan.run(invocation.running("python", *(["-m"] if arguments.has("-m") else []), *arguments.operands))


def timeit(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    source = "\n".join([*arguments.all("-s", "--setup"), *arguments.operands])
    return scan.code("python", source, invocation.running("-c"))


def _python_module(scan: Scan, invocation: Invocation, words: Sequence[str]) -> str:
    if netguard_command.is_own_module(words[0]):
        netguard_command.run_module(scan, invocation.running(*words))
    stem = words[0].replace(".", "/")
    for path in (f"{folder}{stem}{ending}" for folder in ("", "src/") for ending in (".py", "/__main__.py")):
        if is_known(path) and scan.workspace.exists(path, invocation.cwd):
            return scan.script(invocation.running(path, *words[1:]), "python")
    if netguard_command.is_own_module(words[0]):
        return UNKNOWN
    return scan.run(invocation.running(words[0].removesuffix(".__main__"), *words[1:]))


def node(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.in_folder(scan, invocation, arguments.last("--cwd"))
    invocation = launch.with_env_files(scan, invocation, arguments.all("--env-file", "--env-file-if-exists"))
    for module in arguments.all("-r", "--require", "--import", "--preload"):
        if module == "dotenv/config":
            invocation = launch.with_env_files(scan, invocation, [invocation.env.get("DOTENV_CONFIG_PATH") or ".env"])
        elif module.startswith((".", "/")):
            scan.script(invocation.running(*_located(scan, invocation, [module], _NODE_ENDINGS)), "javascript")
    operands, source = arguments.operands, arguments.last("-e", "--eval")
    if source is None and arguments.has("-p", "--print") and operands:
        source, *operands = operands
    if source is not None:
        return scan.code("javascript", source, invocation.running("-e", *operands))
    if name := arguments.last("--run"):
        return scan.run(invocation.running("npm", "run", name, "--", *operands))
    if arguments.has("--test"):
        return UNKNOWN
    if operands[:1] == ["watch"] and len(operands) > 1:
        return scan.run(invocation.running("node", *operands[1:]))
    return _run(scan, "javascript", invocation, _located(scan, invocation, operands, _NODE_ENDINGS))


def _bun_program(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Bun loads `.env` and its kin unasked."""
    if not arguments.has("--env-file", "--no-env-file"):
        mode = invocation.env.get("NODE_ENV") or "development"
        names = [".env", f".env.{mode}", *([] if mode == "test" else [".env.local"]), f".env.{mode}.local"]
        folder = arguments.last("--cwd") or "."
        invocation = launch.with_env_files(scan, invocation, [f"{folder}/{name}" for name in names])
    return node(scan, invocation, arguments)


def bun(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-e", "--eval", "-p", "--print"):
        return _bun_program(scan, invocation, arguments)
    moved = launch.in_folder(scan, invocation, arguments.last("--cwd"))
    first, *rest = arguments.operands or ["help"]
    if first in _BUN_PACKAGES:
        return scan.run(moved.running("bun-pm", first, *rest))
    if first in ("x", "exec"):
        return scan.run(moved.running(*(["bunx"] if first == "x" else ["sh", "-c"]), *rest))
    if first == "upgrade":
        return reach.url(scan, invocation, "https://github.com")
    if first in _BUN_LOCAL:
        return UNKNOWN
    if first == "run":
        given = inputs.parse_as("bun", rest)
        first, *rest = given.operands or ["help"]
        arguments = Arguments(arguments.options + given.options, [first, *rest])
        moved = launch.in_folder(scan, invocation, arguments.last("--cwd"))
    if first == "-" or os.path.splitext(first)[1] or "/" in first:
        return _bun_program(scan, invocation, arguments)
    filters = [f"--workspace={pattern}" for pattern in arguments.all("--filter", "-F")]
    return scan.run(moved.running("npm", "run", *filters, first, "--", *rest))


def deno(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    from netguard.scan.handlers.packages import deno as packages  # few calls need the package managers

    action, *rest = arguments.operands or ["help"]
    if action == "eval" and rest:
        return scan.code("javascript", rest[0], invocation.running("-e", *rest[1:]))
    if action == "task" and rest:
        return packages.task(scan, invocation, rest[0], rest[1:])
    if action in _DENO_INSTALLS:
        return packages.install(scan, invocation, rest)
    if action == "publish" and not arguments.has("--dry-run"):
        return packages.publish(scan, invocation)
    if action == "upgrade":
        scan.url("https://dl.deno.land/")
    elif action in _DENO_FETCHES:
        for specifier in rest:
            packages.fetch(scan, specifier)
    elif action not in _DENO_LOCAL:
        words = rest if action in ("run", "serve") else arguments.operands
        if not words or not packages.fetch(scan, words[0]):
            return _run(scan, "javascript", invocation, words)
        if endpoints.has_scheme(words[0]):
            scan.gap(GapKind.DOWNLOADED_CODE)
    return UNKNOWN


def java(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The program is compiled, so only its arguments tell anything."""
    properties = dict(text[2:].split("=", 1) for text in invocation.argv if text.startswith("-D") and "=" in text)
    for prefix, port in (("http.proxy", 80), ("https.proxy", 443), ("socksProxy", 1080)):
        if host := properties.get(f"{prefix}Host"):
            scan.host(host, properties.get(f"{prefix}Port") or port)
    return programs.unknown_program(scan, invocation)


def ruby(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-S"):
        return launch.command(scan, invocation, arguments.operands)
    imports = [f"require '{name}'" for name in arguments.all("-r")]
    return _run_other(scan, invocation, arguments, imports, arguments.all("-e"))


def perl(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    imports = [f"use {name.partition('=')[0]};" for name in arguments.all("-M", "-m")]
    return _run_other(scan, invocation, arguments, imports, arguments.all("-e", "-E"))


def php(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    arguments = replace(arguments, operands=[*arguments.all("-f", "--file", "-F"), *arguments.operands])
    return _run_other(scan, invocation, arguments, [], arguments.all("-B", "-r", "--run", "-R", "-E"))


def other(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands[:1] == ["CMD"]:  # R's own tools
        return programs.unknown_program(scan, invocation)
    arguments = replace(arguments, operands=[*arguments.all("-f", "--file"), *arguments.operands])
    return _run_other(scan, invocation, arguments, [], arguments.all("-e", "-E", "--eval", "-c"))


def _run_other(scan: Scan, invocation: Invocation, arguments: Arguments, imports: list[str], lines: list[str]) -> str:
    if arguments.options == [("-v", "")] and not arguments.operands:  # with a script, Ruby and Lua go on to run it
        return UNKNOWN
    if not lines:
        return _run(scan, "other", invocation, arguments.operands)
    if arguments.has("-i"):
        for path in arguments.operands:
            scan.workspace.change(path, invocation.cwd)
    return scan.code("other", "\n".join([*imports, *lines]), invocation.running("-e", *arguments.operands))


def _run(scan: Scan, language: str, invocation: Invocation, words: list[str]) -> str:
    if words:
        return run_file(scan, language, invocation.running(*words))
    return run_stdin(scan, language, invocation.running("-"))


def _located(scan: Scan, invocation: Invocation, words: list[str], endings: tuple[str, ...]) -> list[str]:
    """With the file that the first word stands for, where that is a folder or lacks its extension."""
    workspace, cwd = scan.workspace, invocation.cwd
    if not words or not is_known(words[0]):
        return words
    for path in (words[0] + ending for ending in endings):
        if workspace.exists(path, cwd) and not workspace.is_folder(path, cwd):
            return [path, *words[1:]]
    return words
