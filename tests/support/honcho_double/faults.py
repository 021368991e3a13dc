"""What can go wrong with a request, and which requests it happens to."""

import math
import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.client import responses

from .wire import Reply


@dataclass(frozen=True)
class Fault:
    kind: str
    seconds: float = 0.0
    code: int | None = None
    retry_after: float | str | None = None
    event: threading.Event | None = None
    body: object = None

    @classmethod
    def delay(cls, seconds):
        """Wait, then proceed, even if the client has given up."""
        return cls("delay", seconds=seconds)

    @classmethod
    def status(cls, code, retry_after=None):
        """Answer `code` and store nothing."""
        return cls("status", code=code, retry_after=retry_after)

    @classmethod
    def lost_reply(cls, status=None):
        """Commit, then drop the connection or answer `status`."""
        return cls("lost_reply", code=status)

    @classmethod
    def other_reply(cls, body):
        """Commit, then answer 200 with `body`."""
        return cls("lost_reply", code=200, body=body)

    @classmethod
    def late_commit(cls, after, status=None):
        """Drop the connection or answer `status` now, and commit `after` seconds later, outage or not."""
        return cls("late_commit", seconds=after, code=status)

    @classmethod
    def hang(cls):
        """Stay silent until `clear_faults` or `stop`, then drop the connection. Nothing is stored."""
        return cls("hang")

    @classmethod
    def hold(cls, event):
        """Wait for `event`, then proceed."""
        return cls("hold", event=event)

    def reply(self):
        """What the client gets in place of Honcho's reply; None drops the connection."""
        if self.code is None:
            return None
        if self.body is not None:
            return Reply(self.code, self.body)
        headers = {} if self.retry_after is None else {"Retry-After": self.retry_after}
        return Reply(self.code, {"detail": responses.get(self.code, "Error")}, headers)


@dataclass
class _Rule:
    route: re.Pattern
    choose: Callable
    remaining: float


class FaultPlan:
    """Rules in the order they were added. The first that yields a fault for a request wins."""

    def __init__(self):
        self._rules = []
        self._lock = threading.RLock()
        self._cleared = threading.Event()

    def inject(self, fault, route, times, when):
        self._add(route, lambda request: fault if when is None or when(request) else None, times)

    def chaos(self, seed, rate, faults, route):
        dice, faults = random.Random(seed), list(faults)
        self._add(route, lambda _: dice.choice(faults) if dice.random() < rate else None, None)

    def clear(self):
        with self._lock:
            self._rules = []
            self._cleared.set()
            self._cleared = threading.Event()

    def draw(self, request):
        """The fault for this request, if any, and an event that the next `clear` sets."""
        with self._lock:
            for rule in self._rules:
                if (
                    rule.remaining > 0
                    and rule.route.search(request.route)
                    and (fault := rule.choose(request))
                ):
                    rule.remaining -= 1
                    return fault, self._cleared
            return None, self._cleared

    def _add(self, route, choose, times):
        with self._lock:
            self._rules.append(_Rule(re.compile(route or ""), choose, math.inf if times is None else times))
