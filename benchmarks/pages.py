"""Every page and form of `honcho-mcp ui`, found as a person would: by its links and buttons."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import httpx
from rig import Stopwatch, holding, require_all
from workbench import exchanges

from honcho_mcp.web.ui import ui_app

_FORM_ROUNDS = 3
# Their buttons show only while delivery fails, or Honcho has a card or holds what was forgotten.
_UNTIMED = ("POST /backlog", "POST /card/", "POST /forgotten/")
_NO_SUCH_PAGE = "GET /{"
# No link of an ordinary page leads to these.
_UNLINKED = ("message?id={message}", "forgotten?q={words}", "pins", "recall")


@dataclass
class _Step:
    """A link, or a form with what pressing one of its buttons sends."""

    method: str
    url: str
    fields: list = field(default_factory=list)


class _Steps(HTMLParser):
    """Ticks every box, and types `words` into a search box or a text area."""

    def __init__(self, page, words):
        super().__init__()
        self.found, self._url, self._words, self._form = [], str(page.url), words, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a":
            self.found.append(_Step("GET", urljoin(self._url, given["href"])))
        elif tag == "form":
            self._form = _Step(
                given.get("method", "get").upper(), urljoin(self._url, given.get("action", ""))
            )
        elif tag == "button" and self._form:
            pressed = [(given["name"], given["value"])] if "name" in given else []
            url = urljoin(self._url, given.get("formaction", self._form.url))
            self.found.append(_Step(self._form.method, url, self._form.fields + pressed))
        elif tag in ("input", "textarea") and self._form and "name" in given:
            is_typed = tag == "textarea" or given.get("type") == "search"
            self._form.fields.append((given["name"], self._words if is_typed else given.get("value", "")))


class _Person:
    def __init__(self, browser, link, queries):
        self._browser, self._queries = browser, queries
        self._root = str(browser.get(link, follow_redirects=True).url)

    def route(self, step):
        return f"{step.method} /{urlsplit(step.url).path.removeprefix(urlsplit(self._root).path)}"

    def address(self, path):
        return _Step("GET", self._root + path)

    def take(self, step):
        fields = httpx.QueryParams(step.fields)
        if step.method == "GET":
            answer = self._browser.get(step.url, params=fields or None)
        else:
            headers = {"Content-Type": "application/x-www-form-urlencoded", "Sec-Fetch-Site": "same-origin"}
            answer = self._browser.post(step.url, content=str(fields), headers=headers)
        if answer.is_error:
            raise RuntimeError(f"{step}: {answer.status_code} {answer.text[-2000:]}")
        return answer

    def explore(self):
        """By route, the step that says the most."""
        steps, seen, waiting = {}, set(), [self.address("")]
        while waiting:
            step = waiting.pop(0)
            shape = self.route(step), *_names(step)
            if step.url.startswith(self._root) and shape not in seen:
                seen.add(shape)
                steps[shape[0]] = max(steps.get(shape[0], step), step, key=lambda each: len(_names(each)))
                if step.method == "GET":
                    waiting += _Steps(self.take(step), next(self._queries)).found
        return steps


def _names(step):
    return sorted({*dict(step.fields), *httpx.URL(step.url).params})


def every_page(home, rounds):
    """Medians in milliseconds. A form's is until its answer, without the page that it leads to."""
    watch, texts = Stopwatch(home.settle), exchanges(seed=12)
    routes = sorted(f"{min(route.methods)} {route.path}" for route in ui_app(None).routes)
    routes = [route for route in routes if not route.startswith((*_UNTIMED, _NO_SUCH_PAGE))]
    home.run("pin", "add", "Keep answers short")
    with home.stdio() as server, home.ui() as link, httpx.Client(trust_env=False, timeout=60) as browser:
        person = _Person(browser, link, home.queries)

        def explore():
            """After a model has left something to show, approve and forget."""
            said, reply = next(texts)
            session = server.call("honcho_turn", message=said, conversation_id=said[:40]).split()[1]
            saved = server.call("honcho_record_turn", reply=reply, session=session)
            server.call("honcho_pin", action="add", text=said[:40], session=session)
            values = {"message": holding(saved, r"m_\w+"), "words": said.split()[-1]}
            typed = [person.address(path.format(**values)) for path in _UNLINKED]
            return {person.route(step): step for step in typed} | person.explore()

        steps = explore()
        require_all(routes, steps)
        for route in routes:
            for _ in range(rounds if route.startswith("GET") else min(rounds, _FORM_ROUNDS)):
                # A form is good for one use.
                watch(f"`{route}`", person.take, (steps if route.startswith("GET") else explore())[route])
    return watch.medians()
