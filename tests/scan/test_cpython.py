"""A scan leaves the garbage collector of the program that embeds it as it was."""

import gc

import pytest

from netguard.scan import cpython


def test_the_collector_is_paused_until_the_outermost_run_ends():
    assert cpython.collect_after(lambda: [cpython.collect_after(gc.isenabled), gc.isenabled()]) == [False, False]
    assert gc.isenabled()


def test_it_goes_on_after_an_error():
    with pytest.raises(ZeroDivisionError):
        cpython.collect_after(lambda: 1 / 0)
    assert gc.isenabled()


def test_one_that_was_switched_off_stays_off():
    gc.disable()
    try:
        cpython.collect_after(list)
        assert not gc.isenabled()
    finally:
        gc.enable()
