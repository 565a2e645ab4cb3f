"""A table must agree with adding up its sightings one by one."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.audit.counts import packing
from netguard.audit.counts.columns import Groups, column, sums
from netguard.audit.counts.events import Event, What, Who
from netguard.audit.counts.sightings import HOUR, Seen, Slot, add_up
from netguard.audit.counts.table import Table
from netguard.audit.counts.tally import Tally
from tests.audit.support import T0, visit

WHATS = st.sampled_from(
    [What(f"{name}.example", 443, None, "command", "allowed", "allowed", None, None) for name in "abc"]
)
EVENTS = st.builds(Event, WHATS, st.builds(Who, st.sampled_from(["Bash", "Read"])))
SEEN = st.builds(
    lambda times, hour, sent: Seen(times, T0 + hour * HOUR, T0 + hour * HOUR + times, sent, 1),
    *(st.integers(1, 70_000), st.integers(0, 2), st.integers(0, 1 << 40)),
)
SLOTS = st.lists(st.builds(Slot, EVENTS, st.sampled_from([None, "s1", "s2"]), SEEN), max_size=12)


def by_period(slots):
    return add_up(((slot.event, slot.session, slot.hour), slot.seen) for slot in slots)


@given(st.lists(SLOTS, max_size=4))
def test_parts_add_up_the_same_once_they_are_saved(parts):
    tally, slots = Tally(), [slot for part in parts for slot in part]
    tally.parts = list(map(Table.of, parts))
    (table,) = packing.decode(packing.encode(packing.Rollup(tally)), packing.Rollup).tally().parts
    assert by_period(table.slots()) == by_period(slots)
    assert table.events() == add_up((slot.event, slot.seen) for slot in slots)
    assert table.totals() == add_up((slot.event.what, slot.seen) for slot in slots)


@given(SLOTS)
def test_a_selection_lists_only_the_halves_that_it_has(slots):
    table = Table.of(slots)
    table = table.only(table.of_whos(lambda who: who.tool == "Bash"))
    wanted = [slot for slot in slots if slot.event.who.tool == "Bash"]
    assert by_period(table.slots()) == by_period(wanted)
    assert (set(table.whats), set(table.whos)) == ({s.event.what for s in wanted}, {s.event.who for s in wanted})


def test_large_keys_do_not_wrap_round_into_one_group():
    assert len(Groups.by(column([0, 1 << 42, 0]), column([0, 0, (1 << 22) - 1])).starts) == 3


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 5, 1 << 21, 1 << 41, 1 << 61])] * 3), min_size=1, max_size=20))
def test_groups_are_in_order_however_large_their_keys(rows):
    groups, different = Groups.by(*map(column, zip(*rows, strict=True))), sorted(set(rows))
    assert groups.of_rows.tolist() == list(map(different.index, rows))
    assert groups.examples.tolist() == list(map(rows.index, different))


def test_absurd_amounts_do_not_wrap_round_to_a_small_sum():
    amounts = column([1 << 50] * (1 << 14))
    assert sums(amounts, amounts * 0, 1)[0] > 1 << 60


@pytest.mark.parametrize("command", [["why"], ["tail", "--no-follow"]])
def test_a_look_at_the_latest_records_does_not_wait_for_numpy(guard_with, command):
    visit(guard_with("mode: audit"), "a.example")
    program = "import sys; sys.modules['numpy'] = None; from netguard_cli.main import run; run()"
    result = subprocess.run([sys.executable, "-c", program, *command], capture_output=True, text=True)
    assert (result.returncode, "a.example" in result.stdout) == (0, True), result.stderr
