"""Replaces one fact in a long history, and times turns in two servers until its traces have left the files.

python benchmarks/forgetting_speed.py 100000
"""

import argparse
import re
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median

import corpus
from rig import timed
from workbench import Home, exchanges

_BETWEEN_TURNS_SECONDS = 0.05


def turns(server, conversation, is_over):
    waits, texts = [], exchanges(conversation)
    while not is_over():
        said, reply = next(texts)
        where = {"conversation_id": f"live-{conversation}"}
        waits.append(timed(server.call, "honcho_record_turn", user_message=said, reply=reply, **where))
        time.sleep(_BETWEEN_TURNS_SECONDS)
    return waits


def report(title, servers, is_over):
    with ThreadPoolExecutor() as pool:
        running = {name: pool.submit(turns, servers[name], n, is_over) for n, name in enumerate(servers, 1)}
    for name, done in running.items():
        waits = done.result()
        print(f"{title}, {name}: {len(waits)} turns, median {median(waits):.1f} ms, most {max(waits):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("messages", type=int, nargs="?", default=100_000)
    with tempfile.TemporaryDirectory() as parent:
        (home := Home(parent)).fill(corpus.messages(parser.parse_args().messages, english=True))
        data = home.folder / ".honcho" / "mcp"

        def is_scrubbed():
            with closing(sqlite3.connect(data / "journal.db")) as db:
                return not db.execute("SELECT 1 FROM account_states WHERE scrub IS NOT NULL").fetchone()

        with home.stdio() as first, home.stdio() as second:
            servers = {"same process": first, "another process": second}
            saved = first.call("honcho_remember", content="Plays the xylographone")
            second.call("honcho_status")
            end = time.monotonic() + 10
            report("Before", servers, lambda: time.monotonic() > end)

            began, fact = time.monotonic(), re.search(r"\[(\S+)\]", saved)[1]
            wait = timed(first.call, "honcho_remember", content="Plays the flute", replaces=fact)
            report("Meanwhile", servers, is_scrubbed)
            seconds = time.monotonic() - began
            traces = sum(file.read_bytes().count(b"lographon") for file in data.iterdir())
        print(f"Replacing took {wait:.0f} ms. After {seconds:.0f} s, the files held {traces} traces.")


if __name__ == "__main__":
    main()
