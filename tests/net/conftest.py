from tests.net.fixtures import site, web_with  # noqa: F401
