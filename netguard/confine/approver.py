"""The person's side of `netguard approve`: the questions that wait, and what an answer changes."""

import contextlib
import itertools
import select
import socket
from collections.abc import Iterator

import msgspec

from netguard.audit.event import Change, ChangeKind
from netguard.audit.log import record_changes
from netguard.confine import approval_socket
from netguard.confine.approval_socket import Answer, Question
from netguard.errors import NetguardError
from netguard.policy import changes

_LONGEST_QUESTION = 65_536


class Approver:
    """`waiting` holds the open questions by id, the oldest first. One leaves it when its run stops waiting."""

    def __init__(self, listener: socket.socket) -> None:
        self.waiting: dict[str, Question] = {}
        self._listener = listener
        self._ids = map(str, itertools.count(1))
        self._askers: dict[str, socket.socket] = {}

    def wait(self, keyboard: int | None) -> bool:
        """Until a question comes or goes, or `keyboard` can be read. True in the last case."""
        poller, askers = select.poll(), {sock.fileno(): name for name, sock in self._askers.items()}
        for source in (self._listener.fileno(), *askers, *([] if keyboard is None else [keyboard])):
            poller.register(source, select.POLLIN)
        ready = [source for source, _ in poller.poll()]
        for source in ready:
            if source in askers:
                self._read(askers[source])
        if self._listener.fileno() in ready:
            self._askers[next(self._ids)] = self._listener.accept()[0]
        return keyboard in ready

    def answer(self, name: str, answer: Answer) -> list[str]:
        """Gives warnings. A lasting answer is stored first, so that the next connection is not asked about."""
        question, warnings = self.waiting[name], []
        if answer not in (Answer.ONCE, Answer.DENY) and (problem := _store(question, answer)):
            warnings.append(f"the answer counts only this once, as it cannot be kept: {problem}")
            answer = Answer.ONCE
        warnings += record_changes([_as_change(question, answer)], question.policy)
        with contextlib.suppress(OSError):  # the run has ended meanwhile
            self._askers[name].sendall(answer.encode())
        self._drop(name)
        return warnings

    def close(self) -> None:
        for name in list(self._askers):
            self._drop(name)

    def _read(self, name: str) -> None:
        """A run that only wants to know whether somebody is watching sends nothing."""
        try:
            self.waiting[name] = msgspec.json.decode(self._askers[name].recv(_LONGEST_QUESTION), type=Question)
        except (OSError, msgspec.DecodeError):
            self._drop(name)

    def _drop(self, name: str) -> None:
        self.waiting.pop(name, None)
        self._askers.pop(name).close()


@contextlib.contextmanager
def watching() -> Iterator[Approver]:
    """Raises NetguardError if another is open."""
    if not hasattr(socket, "AF_UNIX"):
        raise NetguardError("`netguard approve` answers for `netguard run`, which needs Linux or WSL 2")
    if approval_socket.is_watched():
        raise NetguardError("`netguard approve` is already open in another terminal; answer there, or close it first")
    with approval_socket.listening() as listener, contextlib.closing(Approver(listener)) as approver:
        yield approver


def _store(question: Question, answer: Answer) -> str | None:
    """Gives the reason if it fails."""
    # An entry in the file outranks only `ask: ['*']`, and a run does not follow a file that its command can write.
    needs_grant = question.policy_is_fixed or (question.rule != "ask:*" and str(question.rule).startswith("ask:"))
    scope = {
        Answer.SESSION: changes.Scope(session=question.session),
        Answer.PROJECT: changes.Scope(project=question.project),
        Answer.ALWAYS: changes.Scope(reason="approved") if needs_grant else None,
    }[answer]
    if not question.entry or scope == changes.Scope():
        return f"netguard cannot tell the {answer if question.entry else 'command'}"
    try:
        result = changes.allow([question.entry], question.policy, scope=scope, cwd=question.project)
    except (NetguardError, OSError) as error:
        return str(error)
    return next(iter(result.failures), None)


def _as_change(question: Question, answer: Answer) -> Change:
    return Change(
        ChangeKind.APPROVAL,
        entries=(question.destination,) if question.host else (),
        commands=() if question.host else (question.destination,),
        scope=answer.value,
        session=question.session,
        project=question.project,
        program=question.program,
    )
