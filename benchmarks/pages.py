"""How long each page of `honcho-mcp ui` takes to arrive, in local mode, on a made-up history.

python benchmarks/pages.py [MESSAGES]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus
import derived_vectors
import httpx

_COMMAND = [sys.executable, "-m", "honcho_mcp"]
_ROUNDS = 15


def _paths(size: int) -> list[str]:
    session = "assistant-conv-7"
    query = list(corpus.queries(4, size))[-1]
    reading = ["", "sessions", f"session?name={session}", f"forget?id={session}", f"search?q={query}"]
    return [*reading, "facts", "pins", "recall", "backlog", "approvals"]


def _time_pages(link: str, size: int) -> None:
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        root = browser.get(link).url
        for path in _paths(size):
            seconds = []
            for _ in range(_ROUNDS):
                start = time.perf_counter()
                browser.get(f"{root}{path}").raise_for_status()
                seconds.append(time.perf_counter() - start)
            print(f"/{path.partition('?')[0]:<12} {statistics.median(seconds) * 1000:6.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("size", type=int, nargs="?", default=100_000, help="how many messages")
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("HONCHO_")}
        env |= {"HONCHO_CONFIG_DIR": folder, "HONCHO_MCP_MODE": "local"}
        history = Path(folder, "history.jsonl")
        with history.open("w") as file:
            file.writelines(f"{json.dumps(message)}\n" for message in corpus.messages(size))
        subprocess.run([*_COMMAND, "import", history, "--yes"], env=env, check=True, stdout=sys.stderr)
        derived_vectors.fill(Path(folder, "mcp", "journal.db"))
        with subprocess.Popen([*_COMMAND, "ui", "--no-browser"], env=env, stdout=subprocess.PIPE) as server:
            try:
                _time_pages(server.stdout.readline().decode().strip(), size)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
