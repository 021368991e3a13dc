"""The authorization double with pages of its own, so that a browser really leaves our site and comes back."""

from html import escape

from tests.support.authorization_server import HonchoWithOAuth, _error
from tests.support.honcho_double.wire import Reply

_BUTTONS = (
    '<button name="answer" value="yes">Authorize</button><button name="answer" value="no">Refuse</button>'
)


class _Page(Reply):
    def __init__(self, body):
        self.status = 200
        content = f"<!doctype html><title>Honcho</title><h1>Honcho</h1>{body}".encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(content)}\r\n\r\n"
        self.encoded = head.encode() + content


class HonchoWithPages(HonchoWithOAuth):
    """Asks the person at `/authorize` and `/device`."""

    # True for a code that has expired by the time it is exchanged.
    codes_are_stale = False

    def expire_device_codes(self):
        for device in self._devices.values():
            device["is_expired"] = True

    def _answer(self, request, stopped):
        if request.route != "GET /device":
            return super()._answer(request, stopped)
        if answer := request.query.get("answer"):
            self.answer_device(request.query["code"], "default" if answer == "yes" else None)
            return _Page("Go back to your device.")
        return _Page(f'<form><label>Code <input name="code"></label>{_BUTTONS}</form>')

    def _authorize(self, query):
        if answer := query.get("answer"):
            self.organisation = "default" if answer == "yes" else None
            return super()._authorize(query)
        kept = (f'<input type="hidden" name="{name}" value="{escape(it)}">' for name, it in query.items())
        return _Page(f"<form>{''.join(kept)}{_BUTTONS}</form>")

    def _token(self, form):
        if self.codes_are_stale:
            self._codes.clear()
        if self._devices.get(form.get("device_code"), {}).get("is_expired"):
            return _error("expired_token")
        return super()._token(form)
