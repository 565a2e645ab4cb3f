"""`netguard approve`."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Iterator

import click
import msgspec

from netguard.confine.approval_socket import Answer, Question
from netguard.confine.approver import Approver, watching
from netguard.terminal import printable

from .common import warn

_KEYS = {word: answer for answer in Answer for word in (answer[0], answer.value)} | {"y": Answer.ONCE, "n": Answer.DENY}
_CHOICES = "  [o]nce  [s]ession  [p]roject  [a]lways  [d]eny: "
_SHOWN = ("destination", "host", "port", "method", "program", "parents", "project", "agent", "session", "rule")
_LONGEST_LINE = 65_536
_KEYBOARD = 0


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print questions and read answers as lines of JSON.")
def approve(as_json: bool) -> None:
    """Answer for each connection under `netguard run` to a host on the policy's `ask` list.

    Keep it open in a second terminal. The connection waits while you answer. With this closed, it is refused at once.

    \b
    Example:
      netguard approve
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with watching() as approver, contextlib.suppress(KeyboardInterrupt):
        (_converse_in_json if as_json else _converse)(approver)


def _converse(approver: Approver) -> None:
    click.echo("Waiting for connections that a run in enforce mode asks about. Ctrl-C ends this.")
    with _single_keys() as is_terminal:
        while True:
            while not approver.waiting:
                approver.wait(None)
            name, question = next(iter(approver.waiting.items()))
            if is_terminal:
                _forget_typed_keys()
            click.echo(f"\n{_describe(question)}\n{_CHOICES}", nl=False)
            if not _take_answer(approver, name, is_terminal):
                return


def _take_answer(approver: Approver, name: str, is_terminal: bool) -> bool:
    """False at the end of the input."""
    while name in approver.waiting:
        if not approver.wait(_KEYBOARD) or name not in approver.waiting:
            continue
        # All that came at once is one key: the up arrow ends in `A`, and pasted text may hold any letter.
        key = os.read(_KEYBOARD, _LONGEST_LINE if is_terminal else 1)
        if key in (b"", b"\x04"):
            click.echo()
            return False
        if answer := _KEYS.get(key.decode("latin-1").strip().lower()):
            click.echo(answer.value)
            warn(approver.answer(name, answer))
            return True
    click.echo("no longer waiting")
    return True


def _describe(question: Question) -> str:
    wish = "connect to" if question.host else "run"
    if question.method:
        wish = f"send {question.method} to"
    lines = [f"{printable(question.program or 'A program')} wants to {wish} {printable(question.destination)}"]
    details = {"started by": " > ".join(question.parents), "project": question.project, "rule": question.rule}
    lines += [f"  {label:<11}{printable(text)}" for label, text in details.items() if text]
    return "\n".join(lines)


@contextlib.contextmanager
def _single_keys() -> Iterator[bool]:
    """Yields whether the input is a terminal."""
    import termios
    import tty

    if not os.isatty(_KEYBOARD):
        yield False
        return
    before = termios.tcgetattr(_KEYBOARD)
    tty.setcbreak(_KEYBOARD)
    try:
        yield True
    finally:
        termios.tcsetattr(_KEYBOARD, termios.TCSAFLUSH, before)


def _forget_typed_keys() -> None:
    """A key that was pressed before the question showed is no answer to it."""
    import termios

    termios.tcflush(_KEYBOARD, termios.TCIFLUSH)


def _converse_in_json(approver: Approver) -> None:
    _print({"ready": True})
    shown: set[str] = set()
    unread = b""
    while True:
        is_readable = approver.wait(_KEYBOARD)
        for name, question in approver.waiting.items():
            if name not in shown:
                _print({"id": name} | {field: getattr(question, field) for field in _SHOWN})
        shown = set(approver.waiting)
        if not is_readable:
            continue
        more = os.read(_KEYBOARD, _LONGEST_LINE)
        *lines, unread = (unread + (more or b"\n")).split(b"\n")
        if len(unread) > _LONGEST_LINE:
            raise click.ClickException(f"an answer is longer than the limit of {_LONGEST_LINE} bytes")
        for line in filter(bytes.strip, lines):
            warn(_obey(approver, line))
        if not more:
            return


def _obey(approver: Approver, line: bytes) -> list[str]:
    """Gives warnings. A line that is not understood leaves its question open."""
    try:
        given = json.loads(line)
        name, answer = str(given["id"]), Answer(str(given["answer"]).strip().lower())
    except (ValueError, KeyError, TypeError, RecursionError):
        return [f'a line must be {{"id": ID, "answer": ANSWER}}, where ANSWER is one of {", ".join(Answer)}']
    return approver.answer(name, answer) if name in approver.waiting else [f"no question with the id {name} is waiting"]


def _print(value: object) -> None:
    click.echo(msgspec.json.encode(value))
