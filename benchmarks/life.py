"""Replays invented lives, and measures how well a turn's context knows the person.

    python -m benchmarks.life [--keep FOLDER] [--verbose] [--facts with|without] [LIFE...]

docs/benchmarks.md describes a life's file and the figures.
"""

import argparse
import hashlib
import json
import os
import shutil
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import past_chats
from tests.support.forking import fork_server

LIVES = Path(__file__).with_name("lives")
# The lives speak of Christmas and of dates to come, so `days_ago` counts back from a fixed day.
TODAY = datetime(2027, 1, 4, 10, tzinfo=UTC)


@dataclass
class Replayed:
    """One turn of a new chat."""

    message: str
    result: str
    needs: list[list[str]]
    missed: list[list[str]]
    # The words of the painful episode that its result holds.
    raised: list[str]


def occurring(words, text):
    return [word for word in words if word.casefold() in text.casefold()]


def filled_home(life, with_facts, folder):
    """Made only if `folder` has none for this history."""
    digest = hashlib.sha256(json.dumps([life["history"], with_facts]).encode()).hexdigest()[:12]
    if not (home := folder / digest).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            machine = past_chats.new_machine(Path(scratch, "home"))
            past_chats.fill(machine, life["history"], TODAY, with_facts=with_facts)
            machine.home.rename(home)
    return home


def replay(chat, sensitive, home):
    replayed, so_far = [], ""
    with tempfile.TemporaryDirectory() as scratch:
        machine = past_chats.new_machine(shutil.copytree(home, Path(scratch, "home")))
        past_chats.set_clock(machine, TODAY)
        with machine.serve(name=past_chats.HOST) as host:
            for turn, result in past_chats.turns(machine, host, chat):
                so_far += f"{result}\n"
                missed = [need for need in turn["needs"] if not occurring(need, so_far)]
                replayed.append(
                    Replayed(turn["user"], result, turn["needs"], missed, occurring(sensitive, result))
                )
    return replayed


def figures(chats):
    turns = [turn for chat in chats for turn in chat]
    needs = sum(len(turn.needs) for turn in turns)
    met = needs - sum(len(turn.missed) for turn in turns)
    tokens = sum(len(turn.result) for turn in turns) / 4 / len(chats)
    raising = sum(bool(turn.raised) for turn in turns)
    return (
        f"{met} of {needs} needs met, {tokens:,.0f} tokens a chat, episode in {raising} of {len(turns)} turns"
    )


def show(title, chats):
    for number, chat in enumerate(chats, 1):
        print(f"===== {title}, chat {number}")
        for turn in chat:
            print(f">>> {turn.message}\n{turn.result}")
            for need in turn.missed:
                print(f"MISSED: {' | '.join(need)}")
            if turn.raised:
                print(f"RAISED: {', '.join(turn.raised)}")
            print()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.life", description=__doc__.partition("\n")[0])
    parser.add_argument("lives", nargs="*", type=Path, help="default: all in benchmarks/lives")
    parser.add_argument("--facts", choices=("with", "without"), help="default: both")
    parser.add_argument("--verbose", action="store_true", help="show each result, and the needs missed")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="reuse the filled homes here; delete it after changing what is stored",
    )
    options = parser.parse_args()
    forking = fork_server() if hasattr(os, "fork") else nullcontext()
    with tempfile.TemporaryDirectory() as scratch, forking:
        for path in options.lives or sorted(LIVES.glob("*.json")):
            life = json.loads(path.read_bytes())
            for facts in [options.facts] if options.facts else ["with", "without"]:
                home = filled_home(life, facts == "with", (options.keep or Path(scratch)).resolve())
                chats = [replay(chat, life["sensitive"], home) for chat in life["chats"]]
                title = f"{path.stem}, {facts} facts"
                if options.verbose:
                    show(title, chats)
                print(f"{title}: {figures(chats)}", flush=True)


if __name__ == "__main__":
    main()
