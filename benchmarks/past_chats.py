"""A machine with search by meaning and a movable clock, and a past told to it as an assistant would."""

import re
from datetime import timedelta

from tests.support import model
from tests.support.machine import Machine, session_of

HOST = "chat-app"
_TURN_SECONDS = 60


def new_machine(home):
    model.fetch()
    machine = Machine(home, timings={})
    machine.env |= {"HF_HUB_CACHE": str(model.CACHE), "TZ": "UTC"}
    return machine


def set_clock(machine, moment):
    machine.clock.move(moment.timestamp() - machine.clock())


def turns(machine, host, chat, more=lambda _turn: {}):
    """Yields each turn with its result. `more` gives a turn's other arguments."""
    earlier = {}
    for turn in chat:
        result = host.call("honcho_turn", message=turn["user"], **earlier, **more(turn))
        yield turn, result
        earlier = {"session": session_of(result), "last_reply": turn["reply"]}
        machine.clock.move(_TURN_SECONDS)


def fill(machine, history, today, *, with_facts=True, **where):
    """Takes the turns of each chat on its own day, and embeds them."""
    known = {}

    def facts_of(turn):
        return turn.get("facts", []) if with_facts else []

    def arguments(turn):
        new = [fact for fact in facts_of(turn) if fact["key"] not in known]
        return where | {
            "facts": [fact["text"] for fact in new if not fact["core"]],
            "core_facts": [fact["text"] for fact in new if fact["core"]],
        }

    with machine.serve(name=HOST) as host:
        for chat in history:
            set_clock(machine, today.replace(hour=chat["hour"], minute=0) - timedelta(days=chat["days_ago"]))
            for turn, result in turns(machine, host, chat["turns"], arguments):
                place = where | {"session": session_of(result)}
                for fact in facts_of(turn):
                    if outdated := known.get(fact["key"]):
                        change = {"content": fact["text"], "replaces": _id_of(host, outdated, place)}
                        host.call("honcho_remember", **change, core=fact["core"], **place)
                    known[fact["key"]] = fact["text"]
            host.call("honcho_record_turn", reply=chat["turns"][-1]["reply"], **place)
    set_clock(machine, today)
    machine.run("index")


def _id_of(host, fact, place):
    listing = host.call("honcho_list_conclusions", query=fact, **place)
    if found := re.search(rf"(?m)^\[([\w-]+)\] .*{re.escape(fact)}", listing):
        return found[1]
    raise LookupError(f"This fact was not kept: {fact}")
