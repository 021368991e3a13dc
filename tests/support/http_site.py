"""The HTTP app inside the test's own process, for the many checks that need no socket."""

from contextlib import ExitStack

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from starlette.testclient import TestClient

from honcho_mcp.tools.server import ToolFilter
from honcho_mcp.web.address import Address
from honcho_mcp.web.app import App
from honcho_mcp.web.oauth.documents import Fetcher
from honcho_mcp.web.service import Service
from tests.support.oauth_host import OAuthHost

PUBLIC = "https://memory.test"


async def _no_such_host(_name):
    raise OSError


# So that no test can look a name up, or connect to one.
_OFFLINE = Fetcher(_no_such_host, httpx.MockTransport(lambda _request: httpx.Response(500)))


class Site:
    def __init__(self, app, portal):
        self.app = app
        self.service = app.service
        self.portal = portal
        self.passcode = app.service.passcode and app.service.passcode.generated
        self.http = self.browser()

    def browser(self, address="192.0.2.1", origin=None):
        """An HTTP client with cookies of its own, which the app sees as coming from `address`."""
        origin = origin or self.service.address.public or "http://127.0.0.1:8765"
        http = TestClient(self.app.asgi, origin, follow_redirects=False, client=(address, 1))
        http.portal = self.portal
        return http

    def host(self, client_id=None, **metadata):
        return OAuthHost(self.browser(), client_id, **metadata)

    def token(self, **changes):
        """An access token of a one-owner server."""
        return self.host().connect(self.passcode, **changes)["access_token"]


@pytest.fixture
def open_site(home):
    """Starts an app. Several share one journal, as replicas do."""
    with ExitStack() as stack:

        def start(public=PUBLIC, *, multi_user=False, database_url=None, toolsets=("memory",), **options):
            service = Service(Address(public), database_url, multi_user=multi_user)
            app = App(service, ToolFilter(toolsets), **{"fetcher": _OFFLINE} | options)
            portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(portal.wrap_async_context_manager(app.running()))
            return Site(app, portal)

        yield start


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Ask for it before `open_site`, so that the database outlasts the app."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None
