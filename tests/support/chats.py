"""Plays a model that takes each turn in one call."""

import re

from tests.support.machine import session_of


class Chat:
    def __init__(self, host, **where):
        self.host, self.where, self.handle, self._reply = host, where, None, None

    def say(self, message, reply="I see.", **more):
        """`reply` is passed on with the next turn."""
        place = {"session": self.handle} if self.handle else self.where
        result = self.host.call("honcho_turn", message=message, last_reply=self._reply, **place, **more)
        self.handle, self._reply = session_of(result), reply
        return self

    def answer(self, reply):
        self._reply = reply

    def call(self, tool, /, **arguments):
        return self.host.call(tool, session=self.handle, **arguments)


def id_of(host, words, **where):
    """Of the entry whose text starts with them."""
    found = host.call("honcho_search", query=words, limit=100, **where)
    return re.search(rf"(?m)^\[(\S+)\] \S+ \S+ \S+: {re.escape(words)}", found)[1]


def token_in(preview):
    return re.search(r"confirm: (\S+)$", preview)[1]
