"""A scan leaves the garbage collector of the program that embeds it as it was."""

import gc

import pytest

from netguard.scan import cpython


def test_the_collector_is_paused_until_the_outermost_run_ends():
    assert cpython.run_deep(lambda: [cpython.run_deep(gc.isenabled), gc.isenabled()]) == [False, False]
    assert gc.isenabled()


def test_it_goes_on_after_an_error():
    with pytest.raises(ZeroDivisionError):
        cpython.run_deep(lambda: 1 / 0)
    assert gc.isenabled()


def test_one_that_was_switched_off_stays_off():
    gc.disable()
    try:
        cpython.run_deep(list)
        assert not gc.isenabled()
    finally:
        gc.enable()
