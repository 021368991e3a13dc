"""Puts a history straight into Honcho, as another tool would have over months."""

import time
from itertools import groupby, islice

import corpus
import httpx

_BATCH = 100
# Longer than Honcho takes to try again what it could not embed.
_LONGEST_WAIT = 400
# Reasoning over a made-up history would only cost time and money.
_UNREASONED = {"reasoning": {"enabled": False}, "summary": {"enabled": False}}


def made_up(size, user, sessions=None):
    """The corpus with `user` as its person. With `sessions`, it is cut evenly into that many."""
    for place, message in enumerate(corpus.messages(size, english=True)):
        session = f"assistant-conv-{place * sessions // size}" if sessions else message["session"]
        yield message | {"session": session, "peer": user if message["role"] == "user" else message["peer"]}


class HonchoHistory:
    def __init__(self, honcho_url, workspace):
        self._client = httpx.Client(base_url=f"{honcho_url}/v3/workspaces", trust_env=False, timeout=120)
        self._workspace = workspace

    def add(self, messages):
        """Their source ids, by Honcho's ids. Honcho has embedded them when it returns."""
        source_ids = {}
        for session, said in groupby(messages, lambda message: message["session"]):
            self._post("sessions", id=session, configuration=_UNREASONED)
            while batch := list(islice(said, _BATCH)):
                sent = [
                    {"peer_id": it["peer"], "content": it["content"], "created_at": it["created_at"]}
                    for it in batch
                ]
                ids = [it["id"] for it in self._post(f"sessions/{session}/messages", messages=sent)]
                source_ids |= zip(ids, (it["source_id"] for it in batch), strict=True)
                self._await_vectors(session, batch)
        return source_ids

    def add_facts(self, user, texts):
        facts = [{"content": text, "observer_id": user, "observed_id": user} for text in texts]
        self._post("conclusions", conclusions=facts)

    def search(self, query, limit):
        return self._post("search", query=query, limit=limit)

    def _await_vectors(self, session, batch):
        """Only a search by meaning finds a message by a word that it lacks."""
        asked = {"query": "zzzzqq", "filters": {"created_at": {"gte": batch[0]["created_at"]}}}
        give_up = time.monotonic() + _LONGEST_WAIT
        while len(self._post(f"sessions/{session}/search", **asked, limit=_BATCH)) < len(batch):
            if time.monotonic() > give_up:
                raise RuntimeError("Honcho has not embedded the messages.")
            time.sleep(0.05)

    def _post(self, path, **body):
        return self._client.post(f"/{self._workspace}/{path}", json=body).raise_for_status().json()
