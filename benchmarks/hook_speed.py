"""Times `honcho-mcp hook`, from the start of its process to its exit.

    python benchmarks/hook_speed.py [--rounds N]

Exits with 1 if a recording hook's median is over 350 ms, or over that of `python -c "import mcp.server"`.
"""

import argparse
import json
import os
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import derived_vectors

TARGET_MS = 350
BASELINE = 'python -c "import mcp.server"'
RECORDING = ("Stop, local mode", "Stop, queued for Honcho")
REPLY = "The retry loop now backs off, and the test covers a lost reply. " * 20


def commands(number, project, honcho):
    """One round: (name, arguments, event, environment)."""
    hook = ["-m", "honcho_mcp", "hook"]
    common = {"session_id": "c1", "prompt_id": f"p{number}", "cwd": project}
    prompt = {**common, "hook_event_name": "UserPromptSubmit", "prompt": f"Why does upload {number} repeat?"}
    stop = {**common, "hook_event_name": "Stop", "last_assistant_message": f"{number}: {REPLY}"}
    tool = {**common, "tool_name": "Bash", "tool_input": {"command": "cd src && pytest -q tests/ | tail -5"}}
    cursor = {"conversation_id": "c2", "generation_id": f"g{number}", "workspace_roots": [project]}
    cursor |= {"prompt": prompt["prompt"], "hook_event_name": "beforeSubmitPrompt"}
    yield BASELINE, ["-c", "import mcp.server"], {}, {}
    yield "python -c pass", ["-c", "pass"], {}, {}
    yield "UserPromptSubmit, local recall", [*hook, "claude-code"], prompt, {}
    yield "PreToolUse", [*hook, "claude-code"], {**tool, "hook_event_name": "PreToolUse"}, {}
    yield "PostToolUse", [*hook, "claude-code"], {**tool, "hook_event_name": "PostToolUse"}, {}
    yield "Stop, local mode", [*hook, "claude-code"], stop, {}
    yield None, [*hook, "cursor"], cursor, honcho
    yield None, [*hook, "cursor"], {**cursor, "hook_event_name": "afterAgentResponse", "text": REPLY}, honcho
    cursor |= {"hook_event_name": "stop", "status": "completed"}
    yield "Stop, queued for Honcho", [*hook, "cursor"], cursor, honcho


def measure(rounds, home, port):
    """Each command's (elapsed, processor) times. They take turns, so other load weighs on all alike."""
    project = Path(home, "project")
    project.mkdir()
    # With bytecode, as after `install`.
    env = {"HOME": home, "USERPROFILE": home, "PYTHONPYCACHEPREFIX": str(Path(home, "bytecode"))}
    env |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= derived_vectors.MODEL_VARIABLES
    derived_vectors.default_model()
    honcho = {"HONCHO_BASE_URL": f"http://127.0.0.1:{port}", "HONCHO_CONFIG_DIR": str(Path(home, "second"))}
    times = defaultdict(list)
    for number in range(rounds + 1):
        for name, arguments, event, extra in commands(number, str(project), honcho):
            began = clocks()
            done = run(arguments, env | extra, json.dumps(event))
            if number and name:
                times[name].append([1000 * (now - then) for now, then in zip(clocks(), began, strict=True)])
            if done.stderr:
                sys.exit(f"{name}: {done.stderr}")
    for folder in (".honcho", "second"):
        with closing(sqlite3.connect(Path(home, folder, "mcp", "journal.db"))) as journal:
            if journal.execute("SELECT count(*) FROM entries").fetchone() != (2 * (rounds + 1),):
                sys.exit("The hooks did not record every turn.")
    return times


def clocks():
    """Windows reports no processor time for children."""
    used = os.times()
    return time.perf_counter(), used.children_user + used.children_system


def run(arguments, env, stdin=""):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=env, input=stdin, capture_output=True, encoding="utf-8", check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    # A Honcho that never answers: a recording hook must not wait for one.
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as silent:
        times = measure(rounds, home, silent.getsockname()[1])
    medians = {}
    print(f"{'ms':34}{'median':>8}{'most':>8}{'processor':>11}")
    for name, samples in times.items():
        elapsed, used = zip(*samples, strict=True)
        medians[name] = statistics.median(elapsed)
        print(f"{name:34}{medians[name]:8.0f}{max(elapsed):8.0f}{statistics.median(used):11.0f}")
    limit, slowest = min(TARGET_MS, medians[BASELINE]), max(medians[name] for name in RECORDING)
    print(f"The slowest recording hook takes {slowest:.0f} ms. The limit is {limit:.0f} ms.")
    return int(slowest > limit)


if __name__ == "__main__":
    sys.exit(main())
