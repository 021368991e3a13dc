"""Times `honcho_search` over stdio, in local mode, on made-up histories of the given sizes.

python benchmarks/search_speed.py 100000 1000000
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import anyio
import corpus
import derived_vectors
from local_memory import LocalMemory, search
from rig import timed

from honcho_mcp.search import semantic

QUERIES = 400
HOOKS = 7


async def time_searches(memory: LocalMemory, queries: list[str]) -> str:
    times, answered = [], 0
    async with memory.client() as client:
        await client.list_tools()
        for query in ["Is this the first query?", *queries]:
            start = time.perf_counter()
            answered += bool(await search(client, query, 10)) and bool(times)
            times.append(1_000 * (time.perf_counter() - start))
    first, *times = times
    return (
        f"p50 {median(times):.1f} ms, p95 {quantiles(times, n=20)[-1]:.1f} ms, {answered} queries had hits, "
        f"a new server's first {first:.0f} ms"
    )


def time_hooks(memory: LocalMemory, queries: list[str]) -> str:
    event = {"hook_event_name": "UserPromptSubmit"}
    events = [json.dumps(event | {"session_id": f"{time.time()} {each}", "prompt": each}) for each in queries]
    times = [timed(memory.run, "hook", "claude-code", stdin=each) for each in events]
    return f"a hook's recall {median(times):.0f} ms"


def read_through(path: Path) -> None:
    """Brings it into the system's file cache, or the first run would pay for the second."""
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass


def report(size: int, home: Path) -> None:
    home.mkdir(parents=True, exist_ok=True)
    by_words = LocalMemory(home, corpus.messages(size, english=True), by_meaning=False)
    derived_vectors.fill(journal := home / "mcp" / "journal.db")
    queries, model = list(corpus.queries(QUERIES, size, english=True)), derived_vectors.default_model()
    known = [query for query in queries if semantic.knows(model, query)]
    print(f"{size:,} messages; the model knows the language of {len(known)} of {QUERIES} queries")
    for title, memory in {"words and meaning": LocalMemory(home, ()), "words alone": by_words}.items():
        read_through(journal)
        searches, hooks = anyio.run(time_searches, memory, queries), time_hooks(memory, known[-HOOKS:])
        print(f"  {title}: {searches}, {hooks}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", type=int, nargs="*", default=[100_000], help="messages in each history")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the histories here, and reuse them")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            report(size, Path(options.keep or folder, str(size)))


if __name__ == "__main__":
    main()
