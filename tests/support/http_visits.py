"""An impatient person in Chromium, at a server's process, and the app that sent them there."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.schema import grants
from tests.support.authorization_server import HonchoWithOAuth
from tests.support.http_server import HttpServer
from tests.support.oauth_host import OAuthHost, call
from tests.support.person import Person


@contextmanager
def clicking_twice(page, port=None):
    """Each form is sent twice at once, and as in a browser the first answer is dropped.

    The first goes to `port` if that is given, as to another replica.
    """

    def send(url, headers, body):
        url = httpx.URL(url)
        options = {"headers": headers | {"host": url.netloc.decode()}, "timeout": 60, "trust_env": False}
        return httpx.post(url.copy_with(port=port or url.port), content=body, **options)

    def double(route):
        if (request := route.request).method == "POST":
            cookies = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())
            headers = request.headers | {"cookie": cookies}
            firsts.append(pool.submit(send, request.url, headers, request.post_data))
        route.continue_()

    firsts = []
    with ThreadPoolExecutor() as pool:
        page.route("**/*", double)
        yield
        page.unroute("**/*")
    assert firsts and all(first.result().status_code < 400 for first in firsts)


class LocalApp:
    """A host that listens on loopback, and exchanges every code that comes."""

    def __init__(self, visit, name="Miso"):
        app, self.answers, self.tokens = self, [], []

        class Callback(BaseHTTPRequestHandler):
            def do_GET(self):
                if self.path.startswith("/callback"):
                    app.take(dict(httpx.URL(self.path).params))
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"Back in the app")

            def log_message(self, *_):
                pass

        listener = visit.stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Callback))
        threading.Thread(target=listener.serve_forever, args=[0.05]).start()
        visit.stack.callback(listener.shutdown)
        callback = f"http://127.0.0.1:{listener.server_port}/callback"
        self.host = OAuthHost(visit.http, client_name=name, redirect_uris=[callback])
        self.link = str(self.host.ask().url)

    def take(self, answer):
        self.answers.append(answer)
        if "code" in answer:
            self.tokens.append(self.host.exchange(answer["code"]).json().get("access_token"))


class Visit(Person):
    """Members get two replicas on PostgreSQL, and an owner one server on SQLite."""

    def __init__(self, page, stack, machine, database_url=None):
        super().__init__(page, stack)
        self.stack, self.machine, self.key = stack, machine, None
        self._database = database_url or machine.data / "journal.db"
        if database_url:
            self.honcho = stack.enter_context(HonchoWithOAuth())
            self.key = self.honcho.key()
            machine.env |= {"HONCHO_BASE_URL": self.honcho.url, "HONCHO_MCP_DATABASE_URL": database_url}
        arguments = [["--multi-user"]] * 2 if database_url else [[]]
        self.servers = [stack.enter_context(HttpServer(machine, *each)) for each in arguments]
        self.origin = self.servers[0].origin
        self.root = f"{self.origin}/ui/"
        self.http = stack.enter_context(httpx.Client(base_url=self.origin, timeout=60, trust_env=False))

    def twice(self):
        return clicking_twice(self.page, self.servers[-1].port)

    def reaches_last_step(self):
        """Of consent or signing in. Only the button is left to press."""
        if self.key:
            self.fill("Honcho key", self.key)
            self.press("Continue")
            self.fill("^Workspace", "team")
            self.fill("^Your peer name", "dana")
        else:
            self.fill("passcode", self.servers[0].passcode)

    def says_yes(self):
        self.reaches_last_step()
        self.press("Allow|Connect|Sign in$")

    def signs_in(self):
        self.page.goto(f"{self.root}account")
        self.says_yes()

    def connects(self, app):
        self.page.goto(app.link)
        self.says_yes()
        return app.tokens[-1]

    def loses_sign_in(self):
        """As after eight hours: both the grant and the cookie are gone."""
        with closing(Journal(self._database)) as journal, journal.write("") as db:
            db.execute(grants.delete().where(grants.c.kind == "browser"))
        self.page.context.clear_cookies(name="honcho_mcp_session")

    def listed(self, kind):
        return [row for row in self.machine.json("token", "list") if row["kind"] == kind]

    def works(self, token, **headers):
        return call(self.http, token, headers=headers).status_code == 200

    def is_told(self, role="status"):
        return self.page.get_by_role(role).inner_text()


@pytest.fixture(params=["one owner", "multi-user"])
def visit(request, page, machine):
    database_url = request.getfixturevalue("postgres_url") if request.param == "multi-user" else None
    with ExitStack() as stack:
        yield Visit(page, stack, machine, database_url)
