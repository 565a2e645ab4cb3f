"""A quick, seeded run of the fuzz targets, and the inputs that once broke them."""

import random

import pytest

from tests.fuzz.targets import TARGETS

REGRESSIONS = [
    ("javascript", b"a[" * 40 + b"0" + b"]++" * 40),
    ("javascript", b"a.b" + b"++" * 40),
    ("bash", b"php -=x"),
    ("python", rb"open('\ud800\0').read()"),
]


def escapes(name, data):
    try:
        TARGETS[name][0](data)
    except Exception as error:
        return f"{data!r}: {error!r}"
    return None


@pytest.mark.parametrize("name", TARGETS)
def test_spliced_inputs_raise_nothing_unexpected(name):
    chance, seeds = random.Random(0), TARGETS[name][1]

    def spliced():
        first, second = chance.choice(seeds), chance.choice(seeds)
        return first[: chance.randint(0, len(first))] + second[chance.randint(0, len(second)) :]

    assert [problem for _ in range(1000) if (problem := escapes(name, spliced()))] == []


@pytest.mark.parametrize(("name", "data"), REGRESSIONS)
def test_input_that_once_crashed(name, data):
    assert escapes(name, data) is None
