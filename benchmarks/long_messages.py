"""Times recall and search over stdio, in local mode, with 30 messages of each given length in bytes.

python benchmarks/long_messages.py 1000 10000 1000000
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import anyio
from local_memory import LocalMemory
from mcp import Client

MESSAGES = 30
ROUNDS = 30
QUERY = "Where does the heron nest?"


def texts(length: int) -> Iterator[str]:
    """Each holds the answer three quarters of the way in."""
    chance = random.Random(1)
    words = [
        "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(3, 9))) for _ in range(5_000)
    ]
    for _ in range(MESSAGES):
        text = " ".join(chance.choices(words, k=length // 6))[: length - 50]
        yield f"{text[: 3 * length // 4]} the heron nests by the quarry {text[3 * length // 4 :]}"


async def timed(client: Client, tool: str, **arguments: str) -> float:
    start = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    if "quarry" not in result.content[0].text:
        raise RuntimeError(f"{tool} did not show the match")
    return 1_000 * (time.perf_counter() - start)


async def longest_wait(client: Client, query: str) -> float:
    """Of the calls that need only the event loop, while a search cleans this query."""
    waits: list[float] = []

    async def search() -> None:
        await client.call_tool("honcho_search", {"query": query})
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(search)
        while True:
            start = time.perf_counter()
            await client.list_prompts(cache_mode="bypass")
            waits.append(1_000 * (time.perf_counter() - start))
    return max(waits, default=0)


async def report(length: int, home: Path) -> None:
    now = datetime.now(UTC).isoformat()
    lines = (
        {"role": "user", "content": text, "session": "chat", "created_at": now} for text in texts(length)
    )
    async with LocalMemory(home, lines).client() as client:
        said = []
        for tool in ("honcho_get_context", "honcho_search"):
            times = [await timed(client, tool, query=QUERY, session="chat") for _ in range(ROUNDS)]
            said.append(f"{tool} {median(times):.0f} ms")
        wait = await longest_wait(client, next(texts(length)))
    print(f"{length:,} bytes: {', '.join(said)}; a query as long holds up other calls for {wait:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lengths", type=int, nargs="*", default=[1_000, 10_000, 1_000_000])
    for length in parser.parse_args().lengths:
        with tempfile.TemporaryDirectory() as home:
            anyio.run(report, length, Path(home))


if __name__ == "__main__":
    main()
