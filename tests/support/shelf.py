"""Puts entries straight into a journal, and searches them."""

import itertools
from datetime import UTC, datetime

from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.accounts import Account
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.search import query, ranking

_numbers = itertools.count(1)


def at(date):
    return datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp()


class Shelf:
    """One account of a journal."""

    def __init__(self, journal, workspace="cursor", **account):
        self.journal = journal
        with journal.write("") as db:
            self.account = accounts.ensure(db, Account("", "local", workspace=workspace, **account))
        self.id = self.account.id
        self.whole = Visibility.whole([self.id])

    def entry(self, content, **fields):
        """By default a message of the user's, alone in its session and later than the one before."""
        number = next(_numbers)
        defaults = {
            "kind": "message",
            "public_id": f"e{number}",
            "role": "user",
            "peer": "user",
            "digest": f"digest{number}",
            "created_at": at("2020-01-01") + number,
            "session": f"session{number}",
        }
        return Entry(self.id, content=content, **defaults | fields)

    def add(self, *contents, **fields):
        new = [self.entry(content, **fields) for content in contents]
        with self.journal.write("", durable=False) as db:
            entries.add(db, new)
        return new

    def hits(self, text, limit=10, zone=UTC, *, model=None, earlier="", without=(), **within):
        asked = query.build(model, text, [earlier] if earlier else [])
        with self.journal.read() as db:
            found = ranking.find(db, asked, Within(self.whole, **within), limit, zone, without)
        return ranking.focused(asked, found)

    def find(self, *arguments, **options):
        """The texts of the hits, best first."""
        return [hit.entry.content for hit in self.hits(*arguments, **options)]
