from tests.lab.fixtures import lab, lab_network  # noqa: F401
