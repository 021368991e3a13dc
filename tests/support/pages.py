"""The memory pages, in Chromium. They are mounted under a prefix, as on the HTTP server."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from html import unescape
from urllib.parse import urlencode, urljoin

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette
from starlette.routing import Mount

from honcho_mcp.memory import approvals, pins, turn
from honcho_mcp.memory.context import recall
from honcho_mcp.memory.recording import Turn, prepare, save
from honcho_mcp.results import context
from honcho_mcp.results.changes import summary
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.sender import sending
from honcho_mcp.web.local import serve_locally
from honcho_mcp.web.ui import ui_app
from tests.support import hook_chats
from tests.support.honcho import HonchoView

MARKUP = (
    """</textarea></pre>"'><img src=x onerror=alert(1)><script>alert(2)</script> {{ 7*7 }} &amp; 日本 🐝"""
)
TABS = ["About you", "Facts", "Conversations", "Search", "Approvals", "Status"]


class HookChat(hook_chats.Chat):
    def send(self, *arguments, **fields):
        """In a thread, since Playwright holds this one's event loop."""
        with ThreadPoolExecutor() as pool:
            return pool.submit(super().send, *arguments, **fields).result()


class Pages:
    """A person at the pages, and a model that uses the same memory."""

    def __init__(self, page, stack, database_url=None):
        self.page = page
        self.stack = stack
        self.portal = stack.enter_context(start_blocking_portal())
        self.stopped_at = None
        runtime = Runtime(database_url, clock=lambda: self.stopped_at or time.time())
        self.enter(sending(runtime, exit_wait=0))
        self.model = Caller(runtime, MachineOwner())

        async def person(_request):
            return Caller(runtime, MachineOwner(), in_person=True)

        app = Starlette(routes=[Mount("/ui", ui_app(person, {"Account": "/account"}))])
        page.goto(self.enter(serve_locally(app)).link("/ui/"))
        self.root = page.url

    def enter(self, manager):
        return self.stack.enter_context(self.portal.wrap_async_context_manager(manager))

    def say(self, text, reply=None, speaker=None, **where):
        receipt = save(prepare(self.model, SessionHints(**where), Turn(text, reply, speaker)))
        self.portal.call(self.model.runtime.wake)
        return receipt.scope.session

    def take_turn(self, text, core=(), plain=(), **where):
        request = turn.TurnRequest(text, facts=plain, core_facts=core)
        self.portal.call(turn.take, self.model, SessionHints(**where), request)

    def recall(self, query=None):
        recalled = self.portal.call(recall.context, self.model, SessionHints(), query)
        worded = context.worded(recalled)
        self.portal.call(recall.save, recalled, worded)
        return worded.text

    def ask_to_pin(self, text):
        with pytest.raises(approvals.ApprovalNeeded) as needed:
            self.portal.call(pins.add, self.model, SessionHints(), text)
        approvals.defer(self.model, needed.value.change, summary(needed.value.change))

    def open(self, path):
        return self.page.goto(urljoin(self.root, path))

    def press(self, role, name):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name).first.click()

    def add(self, text, kind="fact"):
        self.page.get_by_label(re.compile(f"^A new (core )?{kind}")).fill(text)
        self.press("button", f"Add the {kind}")

    def row(self, text):
        return self.page.locator(".known > li").filter(has_text=text).first

    def edit(self, old, new=None, core=None, button="Save"):
        row = self.row(old)
        row.locator("summary").click()
        if new is not None:
            row.get_by_role("textbox").fill(new)
        if core is not None:
            row.get_by_role("checkbox").set_checked(core)
        with self.page.expect_navigation():
            row.get_by_role("button", name=button).click()

    def is_in_sight(self, selector):
        box, size = self.page.locator(selector).bounding_box(), self.page.viewport_size
        return box["y"] >= 0 and box["y"] + box["height"] <= size["height"]

    def send_thrice(self, selector, **pressed):
        """Sends a form twice at once and then again. Gives what each answer says."""
        form = self.page.locator(selector).first
        action, fields = form.evaluate("form => [form.action, [...new FormData(form)]]")
        cookies = {each["name"]: each["value"] for each in self.page.context.cookies()}
        cookies.pop("honcho_mcp_outcome", None)

        def send(_):
            with httpx.Client(cookies=cookies, follow_redirects=True, trust_env=False, timeout=60) as client:
                page = client.post(action, content=urlencode([*map(tuple, fields), *pressed.items()])).text
            return unescape(" ".join(re.findall(r'role="(?:status|alert)">(.*?)</p>', page)))

        with ThreadPoolExecutor() as pool:
            return [*pool.map(send, range(2)), send(2)]

    def texts(self, selector=".text"):
        return self.page.locator(selector).all_text_contents()

    def reloaded(self):
        self.page.reload()
        return self.page.inner_text("main")


@pytest.fixture
def ui(page):
    with ExitStack() as stack:
        yield Pages(page, stack)


@pytest.fixture
def ui_on_each_database(page, journal_location):
    with ExitStack() as stack:
        yield Pages(page, stack, journal_location)


@pytest.fixture
def sign_in(double, monkeypatch):
    def use_honcho():
        honcho = HonchoView(double.url, workspace="cursor")
        monkeypatch.setenv("HONCHO_BASE_URL", honcho.url)
        monkeypatch.setenv("HONCHO_PEER_NAME", "dana")
        return honcho

    return use_honcho
