"""Every page and form of `honcho-mcp ui`, found as a person would: by its links and buttons."""

from html.parser import HTMLParser
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

import httpx
from rig import Stopwatch, holding, require_all
from workbench import TOPIC, exchanges, talk_about_topic

from honcho_mcp.web.ui import ui_app

_FORM_ROUNDS = 3
# Where the search starts. These need typed words, or no ordinary page links to them.
_STARTS = ("", "pins", "recall", "message?id={message}", "search?q={query}")
_STARTS += (f"forget?all=yes&q={TOPIC}", f"forgotten?q={TOPIC}")
# Their buttons show only while delivery fails, or Honcho has a card or holds what was forgotten.
_UNTIMED = ("POST /backlog", "POST /card/", "POST /forgotten/")
_NO_SUCH_PAGE = "GET /{"


class _Step(NamedTuple):
    """A link, or what pressing a form's button posts."""

    url: str
    fields: list | None = None
    # The page that has the form.
    source: str = ""


class _Steps(HTMLParser):
    """Ticks every box, and types `words` into each text area."""

    def __init__(self, page, words):
        super().__init__()
        self.found, self._url, self._words, self._form = [], str(page.url), words, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a":
            self.found.append(_Step(urljoin(self._url, given["href"])))
        elif tag == "form":
            action = urljoin(self._url, given.get("action", ""))
            self._form = _Step(action, [], self._url) if given.get("method") == "post" else None
        elif tag == "button" and self._form:
            pressed = [(given["name"], given["value"])] if "name" in given else []
            action = urljoin(self._url, given.get("formaction", self._form.url))
            self.found.append(_Step(action, self._form.fields + pressed, self._url))
        elif tag in ("input", "textarea") and self._form and "name" in given:
            self._form.fields.append(
                (given["name"], self._words if tag == "textarea" else given.get("value"))
            )


class _Person:
    def __init__(self, browser, link):
        self._browser, self._texts = browser, exchanges(seed=13)
        self._root = str(browser.get(link, follow_redirects=True).url)

    def take(self, step):
        if step.fields is None:
            answer = self._browser.get(step.url)
        else:
            headers = {"Content-Type": "application/x-www-form-urlencoded", "Sec-Fetch-Site": "same-origin"}
            answer = self._browser.post(step.url, content=urlencode(step.fields), headers=headers)
        # A form that has done its work redirects.
        if answer.status_code != (200 if step.fields is None else 303):
            raise RuntimeError(f"{step}: {answer.status_code} {answer.text[-2000:]}")
        return answer

    def explore(self, paths):
        """By route, the first step found."""
        steps, waiting = {}, [_Step(self._root + path) for path in paths]
        for step in waiting:
            if step.url.startswith(self._root) and self._route(step) not in steps:
                steps[self._route(step)] = step
                waiting += self._steps_on(step.url) if step.fields is None else ()
        return steps

    def afresh(self, form):
        """A form is good for one use."""
        return next(step for step in self._steps_on(form.source) if self._route(step) == self._route(form))

    def _steps_on(self, url):
        return _Steps(self.take(_Step(url)), next(self._texts)[0][:60]).found

    def _route(self, step):
        path = urlsplit(step.url).path.removeprefix(urlsplit(self._root).path)
        return f"{'GET' if step.fields is None else 'POST'} /{path}"


def every_page(home, rounds):
    """Medians in milliseconds. A form's is until its answer, without the page that it leads to."""
    watch, texts = Stopwatch(home.settle), exchanges(seed=12)
    routes = sorted(f"{min(route.methods)} {route.path}" for route in ui_app(None).routes)
    routes = [route for route in routes if not route.startswith((*_UNTIMED, _NO_SUCH_PAGE))]
    home.run("pin", "add", "Keep answers short")
    with home.stdio() as server, home.ui() as link, httpx.Client(trust_env=False, timeout=60) as browser:

        def leave_work():
            """Something to show, approve and forget. Returns a message's id."""
            server.call("honcho_pin", action="add", text=next(texts)[0][:40])
            return holding(talk_about_topic(server, texts), r"m_\w+")

        person, query = _Person(browser, link), next(islice(home.queries, 2, None))
        server.call("honcho_turn", message=query, conversation_id="recalled")
        message = leave_work()
        steps = person.explore(path.format(message=message, query=query) for path in _STARTS)
        require_all(routes, steps)
        for route in routes:
            is_form = route.startswith("POST")
            for _ in range(min(rounds, _FORM_ROUNDS) if is_form else rounds):
                watch(f"`{route}`", person.take, person.afresh(steps[route]) if is_form else steps[route])
                if route in ("POST /approvals", "POST /forget"):
                    leave_work()
    return watch.medians()
