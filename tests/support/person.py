"""A person in Chromium, at the pages of real processes. They go by what they read: roles and labels."""

import queue
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode, urljoin

from mcp.client.oauth import BrowserAuth

from tests.support.http_server import http_host


class Person:
    def __init__(self, page, stack):
        self.page = page
        self._stack = stack
        # Where the memory pages begin.
        self.root = None

    def press(self, name, role="button", within=None):
        with self.page.expect_navigation():
            (within or self.page).get_by_role(role, name=re.compile(f"^({name})")).first.click()

    def fill(self, label, text):
        self.page.get_by_label(re.compile(label)).first.fill(text)

    def reads(self, path=None):
        """The words of one of the memory pages, or of the page in view."""
        if path is not None:
            self.page.goto(urljoin(self.root, path))
        return self.page.get_by_role("main").inner_text()

    def row(self, text):
        return self.page.get_by_role("listitem").filter(has_text=text)

    def runs_ui(self, machine):
        command = machine.command("ui", "--no-browser")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        process = self._stack.enter_context(subprocess.Popen(command, env=machine.env, **options))
        self._stack.callback(process.terminate)
        self.page.goto(process.stdout.readline().strip())
        self.root = self.page.url

    def opens_pages(self, origin, sign_in):
        """Of an HTTP server."""
        self.root = f"{origin}/ui/"
        self.page.goto(self.root)
        sign_in()
        assert self.page.url == self.root

    def gives_passcode(self, server):
        self.fill("passcode", server.passcode)
        self.press("Allow|Sign in")

    def gives_key(self, key, peer="dana"):
        self.fill("Honcho key", key)
        self.press("Continue")
        self.chooses_memory(peer)

    def goes_through_honcho(self):
        self.press("Sign in with Honcho")
        self.press("Authorize")
        self.chooses_memory()

    def chooses_memory(self, peer="dana"):
        self.fill("^Workspace", "team")
        self.fill("^Your (peer )?name", peer)
        self.press("Connect|Sign in")

    def enters_device_code(self, link, code, answer="Authorize"):
        self.page.goto(link)
        self.fill("Code", code)
        self.press(answer)

    def makes_token(self, name):
        self.reads("account")
        self.fill("^Name", name)
        self.press("Create")
        return re.search(r"hmcp_\w+", self.reads())[0]

    def adds_fact(self, text):
        self.reads("facts")
        self.fill("new fact", text)
        self.press("Add")

    def deletes_fact(self, text):
        self.press("Delete", within=self._edits(text))

    def corrects_fact(self, text, correction):
        row = self._edits(text)
        row.get_by_role("textbox").fill(correction)
        self.press("Save", within=row)

    def _edits(self, text):
        self.reads("facts")
        self.row(text).get_by_text("Edit", exact=True).click()
        return self.row(text)

    def forgets_message(self, text):
        self.reads("search?" + urlencode({"q": f'"{text}"'}))
        self.press("Forget this message", "link", within=self.row(text))
        self.press("Forget")


class ConnectedApp:
    """An MCP client that knows only the URL, and sends the person to the browser whenever it gets a 401."""

    def __init__(self, person, stack, url, consent, name="Miso", **auth_options):
        self._page = person.page
        self._links = queue.Queue()

        async def open_url(link):
            self._links.put(link)

        self._pool = stack.enter_context(ThreadPoolExecutor(1))
        connection = http_host(url, auth=BrowserAuth(name, open_url=open_url, **auth_options))
        self.host = self.asking(consent, lambda: stack.enter_context(connection))

    def asking(self, consent, work):
        """The result of `work`, which cannot finish before the person has consented."""
        working = self._pool.submit(work)
        working.add_done_callback(lambda _: self._links.put(None))
        link = self._links.get(timeout=60)
        assert link, f"The person was not asked: {working.result()}"
        self._page.goto(link)
        consent()
        assert self._links.get(timeout=60) is None, "The person was asked twice."
        return working.result()
