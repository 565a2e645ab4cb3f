"""All that a report knows of a log: its events, its changes and its machines' signs of life."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from netguard.audit.counts.events import ADDRESS_CHECK, Event, Noted, Unreadable, What, Who
from netguard.audit.counts.query import Query
from netguard.audit.counts.sightings import Seen, Sign, Slot, add_up
from netguard.audit.counts.table import Table
from netguard.model import Outcome, Reason

_MOST_PARTS = 64  # before they are added up, which bounds their memory


class Tally:
    """Records are counted into `parts`. From those, `settle` makes `table`, `traffic` and `hourly`."""

    def __init__(self) -> None:
        self.parts: list[Table] = []
        self.table = Table.of([])  # decisions
        self.traffic = self.table  # connections that ended, with their bytes
        self.hourly = self.table  # both, by hour and session; only for a detailed query
        self.changes: dict[Noted, Seen] = {}  # without checkpoints
        self.signs: dict[Sign, int] = {}  # the time of the latest of each, whatever the window
        self.unreadable = Unreadable()

    @functools.cached_property
    def totals(self) -> dict[What, Seen]:
        """The decisions whoever tried them, once they are settled."""
        return self.table.totals()

    @property
    def callers(self) -> list[Who]:
        return self.table.whos

    def by_destination(self) -> dict[str, Seen]:
        return add_up((what.destination, seen) for what, seen in self.totals.items())

    def absorb(self, other: "Tally") -> None:
        self.parts += other.parts
        if len(self.parts) > _MOST_PARTS:
            self.parts = [Table.sum_of(self.parts)]
        add_up(other.changes.items(), self.changes)

    def note_signs(self, signs: Iterable[tuple[Sign, int]]) -> None:
        for sign, time in signs:
            self.signs[sign] = max(time, self.signs.get(sign, 0))


def add_change(tally: Tally, change: Noted, seen: Seen, query: Query) -> None:
    tally.note_signs([(Sign(change.device, change.mode, change.policy, change.policy_uid), seen.last)])
    if change.kind != "checkpoint" and query.covers(seen.last) and query.wants_session(change.session):
        add_up([(change, seen)], tally.changes)


def settle(tally: Tally, query: Query) -> Tally:
    """The final figures: one decision for each of dsh-netguard's fetches, and only the events that were asked for."""
    table, tally.parts = Table.joined(tally.parts), []
    hourly = table if query.detailed else Table.of([])
    if any(what.note == ADDRESS_CHECK for what in table.whats):
        events = table.events()
        fetches = {_fetch_of(event) for event in events if event.what.note == ADDRESS_CHECK}
        table = Table.of(Slot(event, None, seen) for event, seen in _fold_address_checks(events).items())
        hourly = Table.of(_fold_in_slots(hourly.slots(), fetches))
    if query.has_filters:
        table, hourly = _filtered(table, query), _filtered(hourly, query)
    is_ending = table.of_whats(lambda what: what.is_ending)
    tally.table, tally.traffic, tally.hourly = table.only(~is_ending), table.only(is_ending), hourly
    tally.changes = {change: seen for change, seen in tally.changes.items() if query.wants_change(change)}
    tally.signs = {sign: time for sign, time in tally.signs.items() if query.wants_device(sign.device)}
    return tally


def _filtered(table: Table, query: Query) -> Table:
    return table.only(table.of_whats(query.wants_what) & table.of_whos(query.wants_who))


def _fetch_of(event: Event) -> object:
    resolved = event.what.outcome != Outcome.BLOCKED and event.what.reason in (None, Reason.ALLOWLIST, Reason.DENYLIST)
    is_part = event.what.note == ADDRESS_CHECK or (resolved and event.who.agent == "dsh")
    return is_part and (event.what.destination, event.what.port, event.who.tool, event.what.channel, event.who.device)


def _fold_address_checks(table: dict[Event, Seen]) -> dict[Event, Seen]:
    """An address check that refuses replaces the name check that dsh-netguard recorded just before it."""
    owed: Counter[object] = Counter()
    for event in [event for event in table if event.what.note == ADDRESS_CHECK]:
        owed[_fetch_of(event)] += table[event].times
    if not owed:
        return table
    table = dict(table)
    for event in sorted((event for event in table if not event.what.note and owed[_fetch_of(event)]), key=repr):
        taken = min(owed[_fetch_of(event)], table[event].times)
        owed[_fetch_of(event)] -= taken
        table[event] = replace(table[event], times=table[event].times - taken)
    return {event: seen for event, seen in table.items() if seen.times}


def _fold_in_slots(slots: list[Slot], fetches: set[object]) -> list[Slot]:
    by_period: defaultdict[tuple[int, str | None], dict[Event, Seen]] = defaultdict(dict)
    folded = []
    for slot in slots:
        if _fetch_of(slot.event) in fetches:
            add_up([(slot.event, slot.seen)], by_period[slot.hour, slot.session])
        else:
            folded.append(slot)
    for (_, session), events in by_period.items():
        folded += [Slot(event, session, seen) for event, seen in _fold_address_checks(events).items()]
    return folded
