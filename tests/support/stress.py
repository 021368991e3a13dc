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
from tests.support.machine import Machine, session_of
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


def turns_of(bot, count, seed):
    """Over a few chats of its own and a group that all Bots share. Half carry a host's id."""
    chance = random.Random(f"{seed} {bot}")
    for number in range(count):
        turn = {"agent": bot, "user_message": f"{bot} asks {number}", "reply": f"{bot} answers {number}"}
        if chance.random() < 0.25:
            turn |= {"group": "all", "conversation_id": "g", "speaker": "owner"}
        else:
            turn |= {"conversation_id": f"c{chance.randrange(3)}", "direct": True}
        yield turn | ({"message_id": f"{bot}-{number}"} if chance.random() < 0.5 else {})


def record_through_kills(target, turns, seed, kills, tally):
    """As a host would: a call that got no answer is made again. Returns the acknowledged texts by session."""
    chance = random.Random(seed)
    doomed = sorted(chance.sample(range(len(turns)), kills))
    acknowledged, done = defaultdict(list), 0
    while done < len(turns):
        with target.serve() as host:
            killer = None
            try:
                while done < len(turns) and not (killer and killer.finished.is_set()):
                    if doomed and doomed[0] <= done and not killer:
                        del doomed[0]
                        killer = threading.Timer(chance.uniform(0, 0.1), host.kill)
                        killer.start()
                        tally["kills"] += 1
                    session = session_of(host.call("honcho_record_turn", **turns[done]))
                    acknowledged[session] += [turns[done]["user_message"], turns[done]["reply"]]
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
                    list(turns_of(bot, share, seed)),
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
            machine.run("sync", "--timeout", 600, timeout=700)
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
