"""The object that tests hold."""

import dataclasses
import heapq
import itertools
import json
import secrets
import threading
import time
import traceback
from collections import defaultdict

import jwt
from pydantic import TypeAdapter

from . import routes
from .faults import Fault, FaultPlan
from .routing import Grant, dispatch
from .store import Organisation, Workspace, new_id, now
from .wire import Listener, RefusalError, Reply

_USUAL_CHAOS = (Fault.status(503), Fault.status(429), Fault.lost_reply(), Fault.lost_reply(502))


class HonchoDouble:
    def __init__(self, auth=False, *, port=0, latency=0.0, purge_seconds=0.3):
        self.auth = auth
        self.port = port
        self.latency = latency
        self.purge_seconds = purge_seconds
        self.chat_answer = "Stand-in model answer."
        self.requests = []
        self._listener = None
        self._faults = FaultPlan()
        self._grants = {}
        self._organisations = defaultdict(Organisation)
        self._lock = threading.RLock()
        self._deferred = []
        self._tiebreak = itertools.count()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        """Listen, on the same port and with the same data as before."""
        if self._listener is None:
            self._listener = Listener(self.port, self._answer)
            self.port = self._listener.port

    def stop(self):
        """Refuse connections and cut the open ones. Requests that were still waiting store nothing."""
        with self._lock:
            if self._listener is not None:
                self._listener.close()
                self._listener = None

    def key(self, workspace=None, peer=None, organisation="default"):
        """A new key: for one peer, for one workspace, or with neither for an admin."""
        if peer and not workspace:
            raise ValueError("A peer key needs a workspace.")
        claims = {"t": now(), "w": workspace, "p": peer} if workspace else {"t": "", "ad": True}
        claims = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(claims, jwt.Key.load(secrets.token_hex(32), "HS256"))
        self._grants[token] = Grant(organisation, workspace, peer)
        return token

    def accept(self, token, organisation="default"):
        """Admit any bearer token as an admin of `organisation`."""
        self._grants[token] = Grant(organisation)

    def revoke(self, key):
        self._grants.pop(key, None)

    def inject(self, fault, route="", times=1, when=None):
        """Give `fault` to the next `times` requests (None: all) in whose "METHOD path" `route` is found."""
        self._faults.inject(fault, route, times, when)

    def chaos(self, seed, rate, faults=_USUAL_CHAOS, route=""):
        """Give one of `faults` to a share `rate` of the matching requests, until `clear_faults`."""
        self._faults.chaos(seed, rate, faults, route)

    def clear_faults(self):
        self._faults.clear()

    def set_summary(self, workspace, session, text, organisation="default"):
        """Give a session a short summary that covers its messages so far."""
        with self._lock:
            self._catch_up()
            self._organisations[organisation].open(workspace).open_session(session).summarise(text)

    def derive(
        self, workspace, session, text, peer="dana", organisation="default", level="explicit", at=None
    ):
        """Add a conclusion as the deriver would: its metadata, which only filters see, names messages."""
        row = {
            "id": new_id(),
            "content": text,
            "observer_id": peer,
            "observed_id": peer,
            "session_id": session,
        }
        row |= {"level": level, "created_at": at or now(), "metadata": {"message_ids": [1]}}
        with self._lock:
            self._catch_up()
            held = self._organisations[organisation].open(workspace)
            if session is None or session in held.sessions:
                held.conclusions.append(row)

    def dump(self):
        """Everything stored, as JSON by organisation. Keys and request records are no part of it."""
        with self._lock:
            self._catch_up()
            stored = {name: held.workspaces for name, held in self._organisations.items() if held.workspaces}
            return json.dumps(stored, default=dataclasses.asdict, ensure_ascii=False)

    def restore(self, dump):
        """Holds again what `dump` gave."""
        for name, workspaces in TypeAdapter(dict[str, dict[str, Workspace]]).validate_json(dump).items():
            self._organisations[name] = Organisation(workspaces)

    def defer(self, seconds, action):
        """Run `action` ahead of whatever first looks at the data once `seconds` have passed."""
        with self._lock:
            heapq.heappush(self._deferred, (time.monotonic() + seconds, next(self._tiebreak), action))

    def _catch_up(self):
        while self._deferred and self._deferred[0][0] <= time.monotonic():
            heapq.heappop(self._deferred)[-1]()

    def _answer(self, request, stopped):
        fault, cleared = self._faults.draw(request)
        self.requests.append(request)
        stopped.wait(self.latency)
        if fault and fault.kind == "delay":
            stopped.wait(fault.seconds)
        elif fault and fault.kind in ("hang", "hold"):
            release = fault.event or cleared
            while not (release.wait(0.01) or stopped.is_set()):
                pass
        with self._lock:
            if stopped.is_set():
                return None
            self._catch_up()
            reply = self._reply(request, fault)
            request.status = reply and reply.status
            return reply

    def _reply(self, request, fault):
        if fault is None or fault.kind in ("delay", "hold"):
            return self._execute(request)
        if fault.kind == "lost_reply":
            self._execute(request)
        elif fault.kind == "late_commit":
            grant = self._grant(request)  # A key that was good on arrival stays good for this request.
            self.defer(fault.seconds, lambda: self._execute(request, grant))
        return fault.reply()

    def _grant(self, request):
        grant = self._grants.get(request.bearer)
        if self.auth:
            return grant
        return Grant(grant.organisation if grant else "default")

    def _execute(self, request, grant=None):
        grant = grant or self._grant(request)
        organisation = self._organisations[grant.organisation] if grant else None
        try:
            return dispatch(routes.TABLE, request, grant, organisation, self)
        except RefusalError as refusal:
            return Reply(refusal.status, {"detail": refusal.detail})
        except Exception as error:
            traceback.print_exc()
            return Reply(500, {"detail": f"Bug in the Honcho double: {error!r}"})
