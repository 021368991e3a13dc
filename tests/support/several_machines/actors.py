"""Those who share the workspace: people at their machines, and another Honcho tool."""

import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import NamedTuple

import httpx
from mcp.shared.exceptions import MCPError

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.machine import ids_in, session_of, without_mark

from .expectations import Said, is_derived

USER = "dana"
# All machines write to each of these.
_SHARED_PLACES = {
    "day": {"direct": True},
    "named": {"conversation_id": "shared", "direct": True},
    "group": {"group": "all", "conversation_id": "g"},
}
# The proxy holds a request back for less than this.
_LATEST_COMMIT = 1
_BEATEN_TO_IT = re.compile("forgotten already|has been used|has that id")


def exported(machine):
    records = map(json.loads, machine.run("export").stdout.splitlines())
    return [each for each in records if each["kind"] in ("message", "fact") and each.get("content")]


class Person:
    """Uses one machine through a host, which starts a killed server again and repeats the call."""

    def __init__(self, machine, expected, seed):
        self.tally = Counter()
        self._machine, self._expected = machine, expected
        self._chance, self._name = random.Random(seed), machine.home.name
        self._places = dict(_SHARED_PLACES)
        self._handles, self._unanswered = {}, {}
        self._stack, self._host, self._killer = ExitStack(), None, None

    def act(self, steps, kills):
        weights = {
            self._take_turn: 12,
            self._remember: 3,
            self._sync: 1,
            self._replace: 2,
            self._forget_message: 3,
            self._forget_fact: 1,
            self._forget_derived: 2,
            self._forget_session: 0.5,
        }
        # Each at least once, and after there is something to forget.
        plan = [*weights, *self._chance.choices(list(weights), list(weights.values()), k=steps)][:steps]
        self._chance.shuffle(plan)
        plan = [self._take_turn, self._remember] * 3 + plan
        # Half of the kills are aimed at a rebuild.
        rebuilds = [number for number, step in enumerate(plan) if step == self._forget_message]
        doomed = self._chance.sample(rebuilds, min(len(rebuilds), kills // 2))
        doomed += self._chance.sample(sorted(set(range(len(plan))) - set(doomed)), kills - len(doomed))
        try:
            for number, step in enumerate(plan):
                if number in doomed:
                    self._kill_soon()
                step()
                time.sleep(self._chance.uniform(0, 0.1))
        finally:
            self._stop()
        return self.tally

    def _take_turn(self):
        chance, new = self._chance, self._expected.new
        place = self._some_place()
        message = new(chance, "message", place, is_long=chance.random() < 0.03)
        facts = [new(chance, "fact", place, message)] if chance.random() < 0.3 else []
        asked = self._unanswered.get(place)
        replies = [new(chance, "message", place, asked)] if asked else []
        answer = self._call(
            "honcho_turn",
            message=message.text,
            last_reply=replies[0].text if replies else None,
            facts=[fact.text for fact in facts],
            message_id=f"{self._name}-{message.began}",
            speaker="owner" if place == "group" else None,
            **self._where(place),
        )
        self._handles[place], self._unanswered[place] = session_of(answer), message
        for said in (message, *facts, *replies):
            said.is_acknowledged, said.session = True, without_mark(session_of(answer))
        self.tally["turns"] += 1

    def _remember(self, replaces=None):
        place = self._chance.choice(["day", "named"])
        fact = self._expected.new(self._chance, "fact", place)
        answer = self._call("honcho_remember", content=fact.text, replaces=replaces, **self._where(place))
        fact.is_acknowledged = answer is not None
        self.tally["remembered"] += fact.is_acknowledged
        return fact.is_acknowledged

    def _replace(self):
        if found := self._find("fact"):
            old, identifier = found
            old.is_in_doubt = True
            if self._remember(replaces=identifier):
                old.is_forgotten = True
                self.tally["replaced"] += 1

    def _forget_message(self):
        if found := self._find("message"):
            self.tally["forgotten_messages"] += self._forget(found[1])

    def _forget_fact(self):
        if found := self._find("fact"):
            self.tally["forgotten_facts"] += self._forget(found[1])

    def _forget_derived(self):
        if held := [each for each in exported(self._machine) if is_derived(each["content"])]:
            fact = self._chance.choice(held)
            if self._forget(fact["id"]):
                self._expected.deleted_derived.add((fact["session"], fact["content"]))
                self.tally["forgotten_derived"] += 1

    def _forget_session(self):
        place = self._chance.choice(list(self._handles))
        session = without_mark(self._handles[place])
        known = [each["content"] for each in exported(self._machine) if each["session"] == session]
        is_done = self._forget(session)
        self._expected.clear(place)
        for said in self._expected.named_in("\n".join(known)) if is_done else ():
            said.is_forgotten = True
        self.tally["forgotten_sessions"] += is_done

    def _sync(self):
        self._machine.run("sync", "--timeout", 1, code=None)

    def _some_place(self):
        """Also one of this machine's own, so that some sessions stay clear of the others."""
        own = f"{self._name}-{self.tally['turns'] // 10}"
        self._places[own] = {"conversation_id": own, "direct": True}
        return self._chance.choice([*_SHARED_PLACES, own, own])

    def _where(self, place):
        return {"agent": "miso", "session": self._handles.get(place), **self._places[place]}

    def _find(self, kind):
        """Something that anyone said, with its id, if this machine finds it."""
        kept = [each for each in self._expected.every() if each.is_acknowledged and not each.is_forgotten]
        kept = [each for each in kept if each.kind == kind]
        for said in self._chance.sample(kept, min(len(kept), 4)):
            for row in self._call("honcho_search", query=said.marker, direct=True).splitlines():
                if ids_in(row) and self._expected.named_in(row) == [said]:
                    return said, ids_in(row)[0]
        return None

    def _forget(self, identifier):
        """False if another machine came first, or the answer was lost."""
        answer = self._call("honcho_forget", id=identifier, direct=True)
        shown = []
        while tokens := re.findall(r"confirm: (\S+)", answer or ""):
            shown = self._expected.named_in(answer)
            for said in shown:
                said.is_in_doubt = True
            answer = self._call("honcho_forget", id=identifier, confirm=tokens[-1], rebuild=True, direct=True)
        for said in shown if answer else ():
            said.is_forgotten = True
        return bool(answer)

    def _call(self, tool, **arguments):
        """None if what it names has gone meanwhile."""
        while True:
            if self._killer and self._killer.finished.is_set():
                self._stop()
            try:
                result = self._started().do("call_tool", tool, arguments)
            except MCPError:
                assert self._killer, "the server died by itself"
                self._stop()
                continue
            text = result.content[0].text
            with self._machine.home.with_name(f"{self._name}-calls.jsonl").open("a") as log:
                print(json.dumps([time.time(), tool, arguments, text]), file=log)
            assert not result.is_error or _BEATEN_TO_IT.search(text), f"{tool}: {text}"
            return None if result.is_error else text

    def _started(self):
        self._host = self._host or self._stack.enter_context(self._machine.serve())
        return self._host

    def _kill_soon(self):
        if self._killer:
            self._stop()
        self._killer = threading.Timer(self._chance.uniform(0, 1.5), self._started().kill)
        self._killer.start()
        self.tally["kills"] += 1

    def _stop(self):
        if self._killer:
            self._killer.join()
        self._host = self._killer = None
        self._stack.close()


class _Write(NamedTuple):
    said: Said
    session: str
    # When Honcho made the session that took it. None if that was deleted at once.
    made_at: datetime | None
    ended: float


def _base(session):
    return re.sub(r"-r\d+$", "", session)


class OtherTool:
    """Writes straight to Honcho: to sessions of its own, and to one of ours."""

    def __init__(self, honcho, expected, seed, double=None):
        """It also plays the deriver of a `double`, which has none."""
        self._double = double
        self._honcho, self._expected, self._chance = honcho, expected, random.Random(seed)
        self._in_ours, self._derived = [], set()
        self._steps = [self._write_own, self._write_own, self._write_ours, self._write_ours, self._save_fact]
        self._steps += [self._derive] * 3 * bool(double)

    def act(self, until):
        self._write_own()
        while not until.wait(self._chance.uniform(0.2, 1.5)):
            try:
                self._chance.choice(self._steps)()
            except httpx.HTTPStatusError as error:
                # The session is being deleted.
                if error.response.status_code != 404:
                    raise

    def _write_own(self):
        self._write(f"{USER}-plugin-{self._chance.randrange(3)}")

    def _write_ours(self):
        """To the present one, or to one that is forgotten, as a tool that names it after a folder would."""
        ours = {each.session for each in self._expected.every() if each.place == "named" and each.session}
        if ours:
            session = self._chance.choice(sorted(ours))
            said = self._write(session)
            found = self._honcho.request("POST", "/sessions/list", {"filters": {"id": session}})["items"]
            made_at = datetime.fromisoformat(found[0]["created_at"]) if found else None
            self._in_ours.append(_Write(said, session, made_at, time.monotonic()))

    def _write(self, session):
        said = self._expected.new(self._chance, "message", None)
        self._honcho.add_messages(session, (USER, said.text))
        said.is_acknowledged = True
        return said

    def allow_for(self, deletions):
        """A write that lands before a forgotten session's deletion goes with it. No other is excused."""
        logged = self._forgettings()
        for said, session, made_at, ended in self._in_ours:
            if session not in logged:
                continue
            # What is written under a forgotten id belongs to the successor, and is forgotten with that.
            last = max(at for name, at in logged.items() if _base(name) == _base(session))
            asked = [it.arrived_at for it in deletions if it.path.endswith(f"/{session}")]
            has_crossed = any(said.began - _LATEST_COMMIT < at < ended + _LATEST_COMMIT for at in asked)
            said.is_in_doubt |= made_at is None or made_at <= last or has_crossed

    def count_kept_under_forgotten_ids(self):
        logged = self._forgettings()
        return sum(it.session in logged and self._expected.fate(it.said) == "kept" for it in self._in_ours)

    def _forgettings(self):
        """When the log first told of each session's."""
        logged = {}
        for record in self._honcho.listed(f"/sessions/{CHANGE_LOG}/messages"):
            if record["metadata"].get("type") == "forgot_session":
                logged.setdefault(record["metadata"]["session"], datetime.fromisoformat(record["created_at"]))
        return logged

    def _save_fact(self):
        said = self._expected.new(self._chance, "fact", None)
        self._honcho.add_fact(said.text, USER)
        said.is_acknowledged = True

    def _derive(self):
        with suppress(IndexError):
            session = self._chance.choice(self._honcho.ids("sessions"))
            told = [text for peer, text in self._honcho.messages(session) if peer == USER and text]
            text = f"Derived: {self._chance.choice(told)[:40]}"
            # Like the real one, it reads a message once under each id.
            if (session, text) not in self._derived:
                self._derived.add((session, text))
                self._double.derive(self._honcho.workspace, session, text, USER)
