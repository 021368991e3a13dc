"""Times every interface, and a turn beside the official server. Prints Markdown tables.

    uv run python benchmarks/speed.py [--honcho URL] [--postgres URL] [--peer COMMAND] [--only PARTS]

Without --honcho it runs against the tests' double. It writes to new workspaces named benchmark-*.
It ends with an error if a call fails, or if a tool, command, hook event or page has no timing.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import chart
import commands
import hooks
import interfaces
import load
import pages
import pull_cost
import stores
import turns
from rig import Relay
from workbench import Home

PARTS = ("turns", "stdio", "http", "toolsets", "commands", "hooks", "outage", "pages", "load", "memory")
PARTS += ("requests", "pull")


def table(title, columns):
    """`columns` holds figures by column and row."""
    columns = {name: figures for name, figures in columns.items() if figures}
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in dict.fromkeys(row for column in columns.values() for row in column):
        figures = [column.get(row) for column in columns.values()]
        cells = ["" if each is None else f"{each:,.{int(each < 20 and each % 1 > 0)}f}" for each in figures]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def start_double(stack):
    command = [sys.executable, "-m", "tests.support.honcho_double"]
    double = subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True)
    stack.callback(double.terminate)
    return double.stdout.readline().strip()


def run(options, stack):
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    relay = Relay(options.honcho or start_double(stack), options.delay / 1000)
    built = stores.Stores(
        stack, folder, relay, large=options.messages, postgres=options.postgres, keep=options.keep
    )

    def on_each_store(title, measure, *arguments):
        columns = {}
        for name in options.stores:
            with built.home(name) as home:
                columns[stores.title(name)] = measure(home, *arguments)
        table(title, columns)

    if "turns" in options.only:
        results = turns.compare(folder, relay, options.peer, options.rounds, options.history)
        names = ("honcho-mcp", "official", "bare SDK")
        table(
            "ms, bytes or requests",
            {name: {work: row.get(name) for work, row in results.items()} for name in names},
        )
        if options.chart and options.peer:
            drawn = {work: results[work] for work in (turns.FIRST, turns.ORDINARY, turns.RECORD, turns.WARM)}
            options.chart.write_text(chart.svg(drawn))
    # A process takes a hundred times as long as a call, and varies less.
    few = options.rounds // 3 + 1
    for part, (title, *measure) in {
        "stdio": ("Over stdio, ms", interfaces.tools, Home.stdio, options.rounds),
        "http": ("Over HTTP, ms", interfaces.tools, Home.http, options.rounds),
        "toolsets": ("Toolset, ms", interfaces.toolsets, few),
        "commands": ("Command, ms", commands.every_command, few),
        "hooks": ("Event, ms", hooks.every_event, few),
        "pages": ("Page, ms", pages.every_page, options.rounds),
        "load": (f"{load.CLIENTS} HTTP clients", load.throughput, options.chat),
    }.items():
        if part in options.only:
            on_each_store(title, *measure)
    if "outage" in options.only:
        with built.home("sqlite-honcho") as home:
            table("Event in an outage, ms", hooks.without_honcho(home, relay, few))
    if "memory" in options.only:
        with built.home("sqlite-honcho") as home:
            table("Resident memory", {"MB": load.memory(home, options.turns)})
    if "requests" in options.only:
        measure = partial(
            pull_cost.requests_a_turn, folder, relay, turns=10 * options.rounds, pause=options.pause
        )
        table("Sessions in Honcho", {f"{size:,}": measure(size) for size in options.sessions})
    if "pull" in options.only:
        figures = pull_cost.first_pull(folder, relay, options.messages)
        table("A first pull", {f"{options.messages:,} messages": figures})


def any_of(choices):
    """For an option that takes some of these, with commas."""

    def parse(text):
        if not set(chosen := text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"takes {', '.join(choices)}")
        return chosen

    return {"type": parse, "help": f"any of {','.join(choices)}"}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--honcho", metavar="URL", help="a keyless Honcho, over plain HTTP")
    parser.add_argument(
        "--peer",
        metavar="COMMAND",
        help="starts the official server on stdio; it is given HONCHO_API_URL and HONCHO_WORKSPACE_ID",
    )
    parser.add_argument("--postgres", metavar="URL", help="a PostgreSQL server on which to make databases")
    parser.add_argument("--only", default=PARTS, **any_of(PARTS))
    parser.add_argument("--stores", **any_of(stores.NAMES))
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the stores here and in PostgreSQL, and reuse them"
    )
    parser.add_argument("--delay", type=float, default=50, help="milliseconds added to each request (50)")
    parser.add_argument("--rounds", type=int, default=9, help="(9)")
    parser.add_argument(
        "--messages", type=int, default=100_000, help="in the large store, and to pull (100000)"
    )
    parser.add_argument("--history", type=int, default=2_000, help="messages behind the turns (2000)")
    parser.add_argument("--sessions", type=int, nargs="+", default=[50, 5_000], help="for requests (50 5000)")
    parser.add_argument("--pause", type=float, default=3, help="seconds between turns, for requests (3)")
    parser.add_argument("--chat", type=int, default=4, help="turns from each client, for load (4)")
    parser.add_argument("--turns", type=int, default=4_000, help="for memory (4000)")
    parser.add_argument("--chart", type=Path, help="with --peer, where to write the chart")
    options = parser.parse_args()
    usable = [name for name in stores.NAMES if options.postgres or name.startswith("sqlite")]
    options.stores = options.stores or usable
    if not set(options.stores) <= set(usable):
        parser.error("Those stores need --postgres.")
    with ExitStack() as stack:
        run(options, stack)


if __name__ == "__main__":
    main()
