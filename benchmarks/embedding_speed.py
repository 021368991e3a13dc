"""Times embedding: by `honcho-mcp index`, by a server behind its calls, and of a turn just recorded.

python benchmarks/embedding_speed.py
"""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from itertools import islice
from statistics import mean, median

import corpus
from rig import timed
from workbench import Home, exchanges

_TURNS = 15


def with_backlog(parent, role, count):
    """A home in which `count` messages of this role wait, and their mean length in words."""
    home = Home(parent)
    own = (each for each in corpus.messages(2 * count, english=True) if each["role"] == role)
    messages = list(islice(own, count))
    home.run("import", home.write_lines(messages), "--yes", "--local")
    return home, mean(len(each["content"].split()) for each in messages)


def wait_for_vectors(home):
    with closing(sqlite3.connect(home.journal)) as db:
        while db.execute("SELECT 1 FROM vector_queue LIMIT 1").fetchall():
            time.sleep(0.01)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("messages", type=int, nargs="?", default=3_000)
    count = parser.parse_args().messages
    with tempfile.TemporaryDirectory() as parent:
        for role in ("user", "agent"):
            home, words = with_backlog(parent, role, count)
            print(
                f"index, {words:.0f} words a message: {1000 * count / timed(home.run, 'index'):.0f} a second"
            )
        home, words = with_backlog(parent, "user", count)
        with home.stdio() as server:
            rate = 1000 * count / timed(wait_for_vectors, home)
            print(f"A server, {words:.0f} words a message: {rate:.0f} a second")
            delays = []
            for said, reply in islice(exchanges(seed=1), _TURNS):
                server.call("honcho_record_turn", user_message=said, reply=reply)
                delays.append(timed(wait_for_vectors, home))
            print(f"A turn has its vectors after {median(delays):.0f} ms, at most {max(delays):.0f} ms")


if __name__ == "__main__":
    main()
