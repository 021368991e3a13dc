"""Times every interface, and a turn beside the official server. Prints Markdown tables.

    uv run python benchmarks/speed.py [--honcho URL] [--peer COMMAND] [--only PARTS]

Without --honcho it runs against the tests' double. It writes to new workspaces named benchmark-*.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import chart
import interfaces
import load
import pull_cost
import turns
from rig import Relay
from workbench import Home

PARTS = ("turns", "tools", "commands", "memory", "http", "requests", "pull")


def table(title, columns):
    """`columns` holds figures by column and row."""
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


def run(options, folder, honcho_url):
    relay = Relay(honcho_url, options.delay / 1000)

    @cache
    def homes():
        stores = {"empty": 0, f"{options.messages:,}": options.messages}
        places = {"local": None, "Honcho": relay.url}
        return {
            f"{place}, {store}": Home(folder, url, size)
            for place, url in places.items()
            for store, size in stores.items()
        }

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
    for transport in ("stdio", "http") if "tools" in options.only else ():
        columns = {}
        for name, home in homes().items():
            settle = relay.settle if name.startswith("Honcho") else lambda: None
            with getattr(home, transport)() as server:
                columns[name] = interfaces.tools(server, home, options.rounds, settle)
            # Finishes the forgetting, which would otherwise weigh on the next server's start.
            home.run("sync")
        table(f"Over {transport}, ms", columns)
    if "commands" in options.only:
        table(
            "Command, ms",
            {name: interfaces.commands(home, options.rounds // 3 + 1) for name, home in homes().items()},
        )
    if "memory" in options.only:
        table("Resident memory", {"MB": load.memory(folder, honcho_url, options.turns, options.messages)})
    if "http" in options.only:
        places = {"local": None, "Honcho": relay.url}
        table(
            "Calls a second, 100 clients",
            {name: load.throughput(folder, url, 4) for name, url in places.items()},
        )
    if "requests" in options.only:
        measure = partial(
            pull_cost.requests_a_turn, folder, relay, turns=10 * options.rounds, pause=options.pause
        )
        table("Sessions in Honcho", {f"{size:,}": measure(size) for size in options.sessions})
    if "pull" in options.only:
        figures = pull_cost.first_pull(folder, relay, options.messages)
        table("A first pull", {f"{options.messages:,} messages": figures})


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
    parser.add_argument(
        "--only", type=lambda text: text.split(","), default=PARTS, help=f"any of {','.join(PARTS)}"
    )
    parser.add_argument("--delay", type=float, default=50, help="milliseconds added to each request (50)")
    parser.add_argument("--rounds", type=int, default=9, help="(9)")
    parser.add_argument(
        "--messages", type=int, default=100_000, help="in the large store, and to pull (100000)"
    )
    parser.add_argument("--history", type=int, default=2_000, help="messages behind the turns (2000)")
    parser.add_argument("--sessions", type=int, nargs="+", default=[50, 5_000], help="for requests (50 5000)")
    parser.add_argument("--pause", type=float, default=3, help="seconds between turns, for requests (3)")
    parser.add_argument("--turns", type=int, default=10_000, help="for memory (10000)")
    parser.add_argument("--chart", type=Path, help="with --peer, where to write the chart")
    options = parser.parse_args()
    if not set(options.only) <= set(PARTS):
        parser.error(f"--only takes {', '.join(PARTS)}")
    with ExitStack() as stack:
        run(
            options, stack.enter_context(tempfile.TemporaryDirectory()), options.honcho or start_double(stack)
        )


if __name__ == "__main__":
    main()
