import time

from netguard.paths import Pace


def test_a_file_is_looked_at_each_time_except_in_a_long_rush(monkeypatch):
    clock, pace = [1.0], Pace()
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def looks(calls, apart):
        for _ in range(calls):
            clock[0] += apart
            yield pace.is_due()

    assert all(looks(500, 0.01)) and all(looks(100, 0.0001))
    assert 19 <= sum(looks(1000, 0.0001)) <= 21
    assert all(looks(1, 0.006)) and all(looks(100, 0.0001))
