"""Three machines and another tool share a workspace under faults and kills. They must end with one memory.

    python -m tests.support.several_machines --steps 300 --kills 20 --seed 2
    python -m tests.support.several_machines --honcho http://127.0.0.1:8000

The seed fixes each actor's plan, but not how they interleave.
"""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.honcho import HonchoView
from tests.support.honcho_double.proxy import FaultyProxy
from tests.support.machine import SHORT_TIMINGS, Machine, eventually
from tests.support.stress import FAULTS, SETTLE_SECONDS

from . import verdict
from .actors import USER, OtherTool, Person
from .expectations import Expectations

_MACHINES = ("laptop", "desktop", "server")
_MOST_ROUNDS = 5
# Rebuilds start while the others still write, and a killed one is soon taken over.
_TIMINGS = SHORT_TIMINGS | {"rebuild_pause": 0.3, "rebuild_patience": 5, "pull_pause": 0.3, "lease": 3}


def run(folder, honcho, *, steps, kills, seed, double=None, fault_rate=0.15):
    """What was done, and the faults by kind.

    `steps` and `kills` are for each machine. `double` is the one behind `honcho`, unless that is real.
    """
    expected, done = Expectations(), threading.Event()
    with FaultyProxy(honcho.url) as proxy, ThreadPoolExecutor(len(_MACHINES) + 1) as pool:
        view = HonchoView(proxy.url, honcho.key, honcho.workspace)
        *machines, newcomer = (_machine(folder / name, view) for name in (*_MACHINES, "newcomer"))
        # A turn under a key that Honcho has never accepted waits for the person.
        honcho.add_fact("Dana has three machines.", USER)
        list(pool.map(_sync, machines))

        proxy.faults.chaos(seed, fault_rate, FAULTS, "")
        tool = OtherTool(honcho, expected, f"{seed} tool", double)
        acting = pool.submit(tool.act, done)
        people = [Person(machine, expected, f"{seed} {machine.home.name}") for machine in machines]
        try:
            tally = sum(pool.map(lambda person: person.act(steps, kills), people), Counter())
        finally:
            done.set()
        acting.result()
        proxy.heal()
        tally["faulted"] = sum(
            each.status in (None, 401, 429) or each.status >= 500 for each in proxy.requests
        )

        # One machine's sync can give another work, so it takes rounds. A good outcome must also last.
        clean = 0
        while clean < 2 and tally["rounds"] < _MOST_ROUNDS + clean:
            tally["rounds"] += 1
            list(pool.map(_sync, machines))
            tally["rebuilds_chosen_later"] += sum(map(_rebuild_hidden, machines))
            _await_deriver(honcho)
            list(pool.map(_sync, [*machines, newcomer]))
            tool.allow_for(list(filter(_deletes_session, proxy.requests)))
            faults = verdict.faults(expected, [*machines, newcomer], honcho)
            clean = 0 if any(faults.values()) else clean + 1
        trace = (json.dumps([it.route, it.query, it.body, it.status]) + "\n" for it in proxy.requests)
        (folder / "requests.jsonl").write_text("".join(trace))
        tally["kept_under_a_forgotten_id"] = tool.count_kept_under_forgotten_ids()
        tally["requests"] = len(proxy.requests)
        tally["deletions"] = len({each.path for each in proxy.requests if _deletes_session(each)})
    return dict(tally + Counter(map(expected.fate, expected.every()))), faults


def _machine(home, view):
    machine = Machine(home, _TIMINGS).use(view, USER)
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = str(SETTLE_SECONDS)
    return machine


def _sync(machine):
    machine.run("sync", "--timeout", 120, timeout=200)


def _rebuild_hidden(machine):
    """A rebuild that one machine leaves to another needs the person's choice there, if another tool wrote."""
    if hiding := machine.json("status")["only_hidden"]:
        machine.run("rebuild", "--yes", *hiding, timeout=200)
    return len(hiding)


def _await_deriver(honcho):
    def is_idle():
        queue = honcho.request("GET", "/queue/status")
        return not queue["pending_work_units"] + queue["in_progress_work_units"]

    eventually(is_idle, 600)
    # That queue does not count deletions.
    time.sleep(SETTLE_SECONDS)


def _deletes_session(request):
    return request.method == "DELETE" and request.path.split("/")[-2] == "sessions"
