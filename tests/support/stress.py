"""Records turns from several servers under faults and kills, then checks what Honcho holds.

python -m tests.support.stress --turns 10000 --servers 8
python -m tests.support.stress --turns 10000 --servers 8 --replicas 2 --database-url postgresql://...

With `--replicas`, `--servers` is the number of Bots. Their requests alternate between HTTP replicas,
which share a database made for the run on that PostgreSQL server.
"""

import argparse
import json
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from mcp.shared.exceptions import MCPError

from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault, HonchoDouble
from tests.support.machine import Machine, session_of, without_mark
from tests.support.replicas import running_replicas

SETTLE_SECONDS = 2
FAULTS = (
    *(Fault.status(code) for code in (401, 429, 500, 503)),
    Fault.delay(0.3),
    Fault.lost_reply(),
    Fault.lost_reply(502),
    Fault.late_commit(0.4 * SETTLE_SECONDS),
    Fault.late_commit(0.2 * SETTLE_SECONDS, 504),
)


def calls_of(bot, count, seed):
    """Each call's chat, tool and arguments, and the texts that it stores.

    A Bot has two chats that share the day's session, one with a host's id, and a group that all Bots share.
    Most turns are one call. Some save their reply at once, and some use the two-call loop's second call.
    """
    chance = random.Random(f"{seed} {bot}")
    places = {
        "first": {"direct": True},
        "second": {"direct": True},
        "named": {"conversation_id": "c", "direct": True},
        "group": {"group": "all", "conversation_id": "g", "speaker": "owner"},
    }
    last_replies, unsaved = {}, {}
    for number in range(count):
        chat, way = chance.choice(list(places)), chance.random()
        asks, answers = f"{bot} asks {number}", f"{bot} answers {number}"
        where = {"agent": bot, **places[chat]}
        said = where | ({"message_id": f"{bot}-{number}"} if chance.random() < 0.5 else {})
        if way < 0.3 and chat in last_replies and chat not in unsaved:
            yield chat, "honcho_record_turn", said | {"user_message": asks, "reply": answers}, [asks, answers]
        else:
            stored = [*filter(None, [unsaved.pop(chat, None)]), asks]
            yield chat, "honcho_turn", said | {"message": asks, "last_reply": last_replies.get(chat)}, stored
            if way > 0.7:
                yield chat, "honcho_record_turn", where | {"reply": answers}, [answers]
            else:
                unsaved[chat] = answers
        last_replies[chat] = answers
    for chat, reply in unsaved.items():
        yield chat, "honcho_record_turn", {"agent": bot, **places[chat], "reply": reply}, [reply]


def record_through_kills(target, calls, seed, kills, tally):
    """As a host would: a call that got no answer is made again. Returns the acknowledged texts by session."""
    chance = random.Random(seed)
    doomed = sorted(chance.sample(range(len(calls)), kills))
    acknowledged, handles, done = defaultdict(list), {}, 0
    while done < len(calls):
        with target.serve() as host:
            killer = None
            try:
                while done < len(calls) and not (killer and killer.finished.is_set()):
                    if doomed and doomed[0] <= done and not killer:
                        del doomed[0]
                        killer = threading.Timer(chance.uniform(0, 0.1), host.kill)
                        killer.start()
                        tally["kills"] += 1
                    chat, tool, arguments, stored = calls[done]
                    handles[chat] = session_of(host.call(tool, session=handles.get(chat), **arguments))
                    acknowledged[without_mark(handles[chat])] += stored
                    done += 1
                    # Leaves the sender a share of the turns to fail on while they still arrive.
                    time.sleep(chance.uniform(0, 0.02))
            except MCPError:
                assert killer, "the server died by itself"
            if killer:
                killer.join()
    return acknowledged


def compare(honcho, acknowledged_by_bot):
    counts = Counter(acknowledged=0, lost=0, doubled=0, out_of_order=0, unacknowledged=0)
    for session in set(honcho.ids("sessions")).union(*acknowledged_by_bot.values()):
        stored = [text for _, text in honcho.messages(session)]
        for bot, acknowledged in acknowledged_by_bot.items():
            expected = acknowledged.get(session, [])
            found = [text for text in stored if text.startswith(f"{bot} ")]
            counts["acknowledged"] += len(expected)
            counts["lost"] += len(set(expected) - set(found))
            counts["unacknowledged"] += len(set(found) - set(expected))
            counts["doubled"] += len(found) - len(set(found))
            counts["out_of_order"] += found != expected
    return dict(counts)


def run(home, *, turns, servers, kills, seed, fault_rate=0.2, replicas=0, database_url=None):
    """`kills` is for each of `servers`."""
    tally = Counter()
    with HonchoDouble() as double, ExitStack() as stack:
        honcho = HonchoView(double.url)
        machine = Machine(home).use(honcho)
        machine.forks = False
        machine.env["HONCHO_MCP_SETTLE_SECONDS"] = str(SETTLE_SECONDS)
        fleet = replicas and stack.enter_context(running_replicas(machine, replicas, database_url))
        double.chaos(seed, fault_rate, FAULTS)
        shares = {f"bot{number}": len(range(number, turns, servers)) for number in range(servers)}
        with ThreadPoolExecutor(servers) as pool:
            running = {
                bot: pool.submit(
                    record_through_kills,
                    fleet or machine,
                    list(calls_of(bot, share, seed)),
                    f"{seed} {bot}",
                    kills,
                    tally,
                )
                for bot, share in shares.items()
            }
            acknowledged = {bot: future.result() for bot, future in running.items()}
        if fleet:
            fleet.drain(600)
        else:
            # A 401 rightly ends its pull, with exit code 1. What it left undelivered counts as lost below.
            machine.run("sync", "--timeout", 600, timeout=700, code=None)
        double.clear_faults()
        tally["requests"] = len(double.requests)
        tally["faulted"] = sum(request.status is None or request.status >= 400 for request in double.requests)
        # A commit that is still to come would be a double.
        time.sleep(SETTLE_SECONDS)
        return compare(honcho, acknowledged) | tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {"turns": 1000, "servers": 3, "kills": 5, "seed": 1, "replicas": 0}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--database-url")
    options = parser.parse_args()
    if bool(options.replicas) != bool(options.database_url):
        parser.error("--replicas and --database-url go together")
    with tempfile.TemporaryDirectory() as folder:
        result = run(Path(folder) / "home", **vars(options))
    print(json.dumps(result))
    raise SystemExit(any(result[name] for name in ("lost", "doubled", "out_of_order", "unacknowledged")))
