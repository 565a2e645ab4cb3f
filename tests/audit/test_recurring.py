from msgspec.structs import replace

from netguard.audit.event import Ending
from netguard.audit.recurring import Recurring
from netguard.model import Caller, Channel, Connection, Destination
from tests.support import records


def test_a_copied_record_is_the_one_that_would_have_been_built(guard_with, home, monkeypatch):
    guard, copies, again = guard_with("allow: [a.example]"), [], Recurring.again
    question = Connection(Destination("a.example", 443, channel=Channel.PROXY), ("93.184.215.14",))
    usual = Caller("curl%d\0", "run", session="s-1", call_id="call")

    def connections():
        for number in range(6):
            caller = replace(usual, connection=f"c-{number}", client="other" if number == 7 else None)
            decision = guard.decide([question], caller)
            guard.log.record_endings([(decision, caller, Ending(number, number + 1, number + 2, None, 100 + number))])
        written = records(home)[-10:]  # the very first is also the host's first sighting
        assert len({record["metadata"].pop("uid") for record in written}) == 10
        for record in written:
            del record["unmapped"]["netguard"]["chain"]
            record["time"] = record["time"] if "traffic" in record else None
        return written

    monkeypatch.setattr(Recurring, "again", lambda *given: copies.append(again(*given)) or copies[-1])
    copied = connections()
    monkeypatch.setattr(Recurring, "again", lambda *_: None)
    assert copied == connections() and sum(map(bool, copies)) == 9
