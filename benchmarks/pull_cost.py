"""What keeping a copy of Honcho costs: requests a turn, and a large first pull that is killed on the way."""

import json
import sqlite3
import subprocess
import time
from collections import defaultdict
from contextlib import closing
from itertools import islice
from statistics import median, quantiles

from honcho_history import made_up
from rig import megabytes, timed
from turns import Ours
from workbench import COMMAND, LONGEST_SYNC, USER, Home, exchanges

_TURNS_PER_CHAT, _TURNS_PER_FACT = 10, 4
_MOST_TURNS_WITHOUT_PROGRESS = 30


def requests_a_turn(folder, relay, sessions, turns, pause):
    """Every request of a server's life. `pause` is the person's time to answer, in seconds."""
    home, texts = Home(folder, relay.url), exchanges(seed=6)
    home.history(relay.honcho_url).add(made_up(2 * sessions, USER, sessions))
    home.catch_up()
    before = relay.requests
    with home.stdio() as server:
        flow = Ours(server)
        for number in range(turns):
            if number % _TURNS_PER_CHAT:
                said, reply = next(texts)
                flow.turn(said, reply, facts=[] if number % _TURNS_PER_FACT else [said[:120]])
            else:
                flow.first_turn(f"c{number}", *next(texts))
            time.sleep(pause)
        relay.settle()
        busy = relay.requests
        time.sleep(10)
        idle = relay.requests - busy
    return {"Requests a turn": (relay.requests - before) / turns, "Requests in 10 idle seconds": idle}


def first_pull(folder, relay, messages):
    """`sync` is killed after a third. A server then pulls the rest behind its turns."""
    home = Home(folder, relay.url)
    home.history(relay.honcho_url).add(made_up(messages, USER))
    sessions = {message["session"] for message in made_up(messages, USER)}
    # It makes the journal, whose rows are counted from here on.
    home.run("status")
    began, before, sizes = time.monotonic(), relay.requests, defaultdict(list)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, "sync", "--timeout", str(LONGEST_SYNC)], env=home.env, **quiet) as sync:
        while _pulled(home) < messages / 3:
            if sync.poll() is not None:
                raise RuntimeError("`sync` ended before it could be killed.")
            sizes["sync"].append(megabytes(sync))
            time.sleep(0.2)
        sync.kill()
    figures = {"Messages at the kill": _pulled(home), "Seconds until then": time.monotonic() - began}

    with home.stdio() as server:
        during, counts = [], []
        for sample in _turns(server, "during"):
            during.append(sample)
            sizes["server"].append(server.megabytes())
            counts.append(_pulled(home))
            if counts[-1] >= messages:
                break
            if counts.count(counts[-1]) > _MOST_TURNS_WITHOUT_PROGRESS:
                raise RuntimeError(f"The pull has stopped at {counts[-1]:,} messages.")
        figures |= {
            "Seconds in all": time.monotonic() - began,
            "Requests, turns included": relay.requests - before,
        }
        # Until the copy is embedded a turn still asks Honcho, so this differs only in that nothing is pulled.
        embedding = list(islice(_turns(server, "embedding"), 30))
    home.catch_up()
    with home.stdio() as server:
        after = list(islice(_turns(server, "after"), 30))

    exported = map(json.loads, home.run("export").splitlines())
    copies = [it for it in exported if it["kind"] == "message" and it["session"] in sessions]
    distinct = {(it["session"], it["created_at"]) for it in copies}
    figures |= {"Lost": messages - len(distinct), "Doubled": len(copies) - len(distinct)}
    figures |= {f"Most MB, {name}": max(values) for name, values in sizes.items()}
    for when, samples in {"while pulling": during, "while embedding": embedding, "afterwards": after}.items():
        for work, times in zip(("Turn", "Recording"), zip(*samples, strict=True), strict=True):
            figures[f"{work} {when}, median ms"] = median(times)
            figures[f"{work} {when}, 95th percentile"] = quantiles(times * 2, n=20, method="inclusive")[-1]
    return figures


def _turns(server, chat):
    """Milliseconds for an ordinary turn and for recording one, about once a second."""
    flow, texts = Ours(server), exchanges(seed=len(chat))
    flow.first_turn(chat, *next(texts))
    while True:
        time.sleep(0.5)
        turn = timed(flow.turn, *next(texts))
        time.sleep(0.5)
        yield turn, timed(flow.record, *next(texts))


def _pulled(home):
    """Read from the file, since a `status` process would compete with what is measured."""
    with closing(sqlite3.connect(f"{home.journal.as_uri()}?mode=ro", uri=True, timeout=30)) as db:
        query = "SELECT count(*) FROM entries WHERE origin = 'honcho' AND kind = 'message'"
        return db.execute(query).fetchone()[0]
