"""Times a hook's recall, from the start of its process to its exit, with Honcho near, slow, down and unused.

    python benchmarks/hook_recall.py [MESSAGES ...] [--rounds N] [--only CASE ...] [--keep FOLDER]

Honcho is the tests' double. Exits with 1 if a median is over 700 ms.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections import defaultdict
from pathlib import Path
from statistics import median

import corpus
import derived_vectors
from local_memory import LocalMemory
from rig import timed

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.honcho_double import HonchoDouble

TARGET_MS = 700
# Honcho's delay in seconds, or None if it is down. Before "not copied" is timed, nothing has been pulled.
HONCHO = {"not copied": 0.05, "near": 0.05, "slow": 5.0, "down": None}
CASES = ("local", *HONCHO)
FACT = "The staging database is called walrus, and src/upload.py must never retry against it"
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "What is the staging database called?"}
EVENTS = {
    "start": {"hook_event_name": "SessionStart"},
    "prompt": PROMPT,
    "prompt, no start": PROMPT,
    "file": {
        "hook_event_name": "PreToolUse",
        "tool_name": "Read",
        "tool_input": {"file_path": "src/upload.py"},
    },
}


class Hooks:
    def __init__(self, home, config):
        (project := home / "shop").mkdir()
        self._project = str(project)
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= {"HOME": str(home), "USERPROFILE": str(home), "HONCHO_CONFIG_DIR": str(config)}
        self.env |= derived_vectors.MODEL_VARIABLES | {"HONCHO_PEER_NAME": "dana"}
        (config / "config.json").write_text('{"hosts": {"honcho-mcp": {"recallFiles": true}}}')

    def run(self, *arguments, stdin=""):
        command = [sys.executable, "-E", "-P", "-m", "honcho_mcp", *arguments]
        return subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True, check=True)

    def recall(self, name, conversation):
        # A prompt follows its start, which has given the fact. Each of the others has yet to be given it.
        conversation += "start" if name == "prompt" else name
        event = {"session_id": conversation, "cwd": self._project, **EVENTS[name]}
        done = self.run("hook", "claude-code", stdin=json.dumps(event))
        if ("session:" if name == "prompt" else "walrus") not in done.stdout:
            sys.exit(f"{name} recalled nothing: {done.stdout} {done.stderr}")

    def medians(self, rounds):
        times = defaultdict(list)
        for _ in range(rounds):
            conversation = uuid.uuid4().hex
            for name in EVENTS:
                times[name].append(timed(self.recall, name, conversation))
        return {name: (median(each), max(each)) for name, each in times.items()}


def measure(size, kept, cases, rounds):
    kept.mkdir(parents=True, exist_ok=True)
    LocalMemory(kept, corpus.messages(size, english=True), by_meaning=False)
    derived_vectors.fill(kept / "mcp" / "journal.db")
    with tempfile.TemporaryDirectory() as home, HonchoDouble() as honcho:
        hooks = Hooks(Path(home), Path(shutil.copytree(kept / "mcp", Path(home, "config", "mcp"))).parent)
        hooks.run("remember", FACT)
        hooks.run("index")
        if "local" in cases:
            yield "local", hooks.medians(rounds)
        hooks.env["HONCHO_BASE_URL"] = honcho.url
        hooks.run("remember", "Dana keeps bees")
        for case, delay in HONCHO.items():
            if case == "near":
                hooks.run("sync")
                hooks.run("index")
            if delay is None:
                honcho.stop()
            (Path(home, "config", "mcp") / "honcho-was-slow").unlink(missing_ok=True)
            honcho.latency = delay or 0
            if case in cases:
                yield case, hooks.medians(rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", type=int, nargs="*", default=[200, 100_000], help="messages in each history")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the histories here, and reuse them")
    options, slowest = parser.parse_args(), 0
    for size in options.sizes:
        print(f"{f'{size:,} messages':20}", *(f"{name:>18}" for name in EVENTS), " ms: median (most)")
        with tempfile.TemporaryDirectory() as folder:
            kept = Path(options.keep or folder, str(size))
            for case, times in measure(size, kept, options.only, options.rounds):
                cells = (f"{middle:.0f} ({most:.0f})" for middle, most in times.values())
                print(f"{case:20}", *(f"{cell:>18}" for cell in cells), flush=True)
                slowest = max(slowest, *(middle for middle, _ in times.values()))
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
