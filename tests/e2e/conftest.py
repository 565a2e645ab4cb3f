import pytest

from tests.e2e.browser import Browser
from tests.e2e.machine import Machine
from tests.support import NETGUARD


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.run(NETGUARD, "stop")


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser
