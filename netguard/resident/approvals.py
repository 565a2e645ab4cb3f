"""Approvals stick: a call that netguard asked about and that then ran was approved, and its session is not asked again.

The question leaves a note, named by a digest of the whole call. The event after that very call finds the note and turns
it into grants. Only the hook's own process does that, never the resident, so it takes the right to write the state
folder, with which the policy could be edited as well.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from netguard import paths
from netguard.audit.event import Change, ChangeKind
from netguard.guard import Guard
from netguard.model import Caller, Decision, Outcome, Ruling
from netguard.policy.grants import Grant
from netguard.resident import transport

_NOTE_SECONDS = 24 * 3600  # then the question counts as refused


class Note:
    """For one call. Raises OSError."""

    def __init__(self, caller: Caller, arguments: Mapping[str, object], env: Mapping[str, str]) -> None:
        self._caller, self._env = caller, env
        call = json.dumps([caller.agent, caller.session, caller.call_id, caller.tool, arguments], sort_keys=True)
        self._file = Path(transport.folder(env), transport.ASKED, hashlib.sha256(call.encode()).hexdigest())

    def exists(self) -> bool:
        return self._file.exists()

    def write(self, decision: Decision) -> None:
        asked = [ruling for ruling in decision.rulings if ruling.outcome is Outcome.ASKED]
        transport.make_folder(transport.folder(self._env))
        paths.write_atomically(self._file, json.dumps([entry for each in asked if (entry := _entry(each))]).encode())

    def discard(self) -> None:
        """A harness that gives calls no id may run the same call later, with no question."""
        self._file.unlink(missing_ok=True)

    def grant(self, guard: Guard) -> str | None:
        """Gives a warning if it cannot be recorded."""
        from netguard.policy import changes

        entries: list[Grant] = json.loads(self._file.read_bytes())
        self._file.unlink()
        who = self._caller
        scope = changes.Scope(session=who.session, agent=who.agent, reason="approved")
        unique = list({json.dumps(entry): entry for entry in entries}.values())
        granted = changes.allow(unique, guard.file, self._env, scope, who.cwd).granted if unique else []
        change = Change(
            ChangeKind.APPROVAL,
            entries=tuple(grant["host"] for grant in granted if "host" in grant),
            commands=tuple(grant["command"] for grant in granted if "command" in grant),
            scope="session" if granted else "once",
            session=who.session,
            agent=who.agent,
            project=who.cwd,
        )
        return guard.log.record_change(change)


def forget_old_notes(env: Mapping[str, str]) -> None:
    paths.remove_old_files(Path(transport.folder(env), transport.ASKED), _NOTE_SECONDS)


def _entry(ruling: Ruling) -> Grant | None:
    """The narrowest that stops the question. None where no grant would hold, as under a locked policy."""
    from netguard.policy import changes

    if ruling.asked_about:  # a yes to one upload is no yes to the next, which may go to anyone's repository
        return None
    return changes.entry_for(ruling) if ruling.remedy else None
