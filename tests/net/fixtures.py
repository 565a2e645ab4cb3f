import contextlib

import pytest

from netguard.web.web import Web
from tests.net.mocks import Resolver, Site, trusting


@pytest.fixture
def site():
    with contextlib.ExitStack() as stack:

        def start(routes=None, **options):
            server = Site(routes or {}, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def web_with(guard_with):
    """A Web under this policy, whose names all lead to loopback unless a resolver is given."""
    with contextlib.ExitStack() as stack:

        def build(policy, resolver=None, env=None, tls=False):
            context = trusting() if tls else None
            web = Web(guard_with(policy), resolver=resolver or Resolver(), env=env or {}, ssl_context=context)
            return stack.enter_context(web)

        yield build
