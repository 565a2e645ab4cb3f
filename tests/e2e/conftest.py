import pytest

from tests.e2e.machine import Machine
from tests.support import NETGUARD


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.run(NETGUARD, "stop")
