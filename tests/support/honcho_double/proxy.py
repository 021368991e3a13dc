"""Puts the double's faults in front of any Honcho, a real one included."""

import threading
from contextlib import suppress

import httpx

from .faults import FaultPlan
from .wire import Listener, Reply


class FaultyProxy:
    """Requests pass side by side, so that they race in Honcho as they would without it."""

    def __init__(self, honcho_url):
        self.faults = FaultPlan()
        self.requests = []
        self._client = httpx.Client(base_url=honcho_url, trust_env=False, timeout=60)
        self._late_commits = []
        self._listener = Listener(0, self._answer)
        self.url = f"http://127.0.0.1:{self._listener.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.close()
        self.heal()
        self._client.close()

    def heal(self):
        """Ends the faults, and waits for the commits that are still to come."""
        self.faults.clear()
        for timer in self._late_commits:
            timer.join()

    def _answer(self, request, stopped):
        fault, _ = self.faults.draw(request)
        self.requests.append(request)
        if fault is None or fault.kind == "delay":
            stopped.wait(fault.seconds if fault else 0)
            reply = self._forward(request)
        else:
            if fault.kind == "lost_reply":
                self._forward(request)
            elif fault.kind == "late_commit":
                timer = threading.Timer(fault.seconds, self._forward, [request])
                timer.start()
                self._late_commits.append(timer)
            reply = fault.reply()
        request.status = reply and reply.status
        return reply

    def _forward(self, request):
        headers = {"Authorization": f"Bearer {request.bearer}"} if request.bearer else {}
        # Without a reply the connection is dropped, as Honcho's was.
        with suppress(httpx.TransportError):
            got = self._client.request(
                request.method, request.path, params=request.query, json=request.body, headers=headers
            )
            is_json = got.content and "json" in got.headers.get("Content-Type", "")
            return Reply(got.status_code, got.json() if is_json else None)
        return None
