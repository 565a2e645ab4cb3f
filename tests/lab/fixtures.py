import contextlib

import pytest

from tests.lab import Lab, Network


@pytest.fixture(scope="session")
def lab_network():
    with contextlib.closing(Network()) as network:
        yield network


@pytest.fixture
def lab(lab_network):
    with contextlib.closing(Lab(lab_network)) as made:
        yield made
