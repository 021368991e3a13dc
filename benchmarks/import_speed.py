"""Times `honcho-mcp import` in an empty home, in local mode, and measures its memory. Unix only.

    python benchmarks/import_speed.py --messages 100000 --megabytes 500

Imports that many messages as our JSON Lines, twice, and a ChatGPT export of that size. Then it imports
again while this process records a turn every 50 ms, to see how long live turns have to wait.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import datetime
from itertools import groupby
from pathlib import Path

import corpus

# What a real export carries with each message, beside its words.
_BAGGAGE = {
    "update_time": None,
    "status": "finished_successfully",
    "end_turn": True,
    "weight": 1.0,
    "metadata": {"model_slug": "a-model", "citations": [], "content_references": [], "request_id": "0" * 36},
    "recipient": "all",
    "channel": None,
}


def write_lines(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(message) + "\n" for message in corpus.messages(size))


def write_chatgpt(path: Path, megabytes: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        separator = "["
        for session, messages in groupby(
            corpus.messages(megabytes * 2_000), lambda message: message["session"]
        ):
            mapping, parent = {}, None
            for message in messages:
                node = str(uuid.uuid5(uuid.NAMESPACE_OID, message["source_id"]))
                said = {
                    "id": node,
                    "author": {"role": "user" if message["role"] == "user" else "assistant", "metadata": {}},
                    "create_time": datetime.fromisoformat(message["created_at"]).timestamp(),
                    "content": {"content_type": "text", "parts": [message["content"]]},
                }
                mapping[node] = {"id": node, "message": said | _BAGGAGE, "parent": parent, "children": []}
                parent = node
            file.write(separator + json.dumps({"id": session, "mapping": mapping, "current_node": parent}))
            separator = ","
            if file.tell() >= megabytes * 1_000_000:
                break
        file.write("]")


def run_import(
    name: str, path: Path, home: Path, meanwhile: Callable[[], None] = lambda: time.sleep(0.02)
) -> None:
    command = [sys.executable, "-m", "honcho_mcp", "import", str(path), "--yes", "--local", "--json"]
    began = time.perf_counter()
    child = subprocess.Popen(
        command, env=os.environ | {"HONCHO_CONFIG_DIR": str(home)}, stdout=subprocess.PIPE
    )
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        meanwhile()
    seconds, (_, child.returncode, usage) = time.perf_counter() - began, ended
    outcome = json.loads(child.communicate()[0])
    count, processor = outcome["messages"] + outcome["already_known"], usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(
        f"{name}: {count:,} messages, {path.stat().st_size / 1e6:,.0f} MB, {count / seconds:,.0f} a second "
        f"({count / processor:,.0f} a second of processor time), peak memory {peak:.0f} MB",
        flush=True,
    )


def live_turns(path: Path, home: Path) -> None:
    os.environ["HONCHO_CONFIG_DIR"] = str(home)
    from honcho_mcp.cli.common import person
    from honcho_mcp.memory.recording import Turn, prepare, save
    from honcho_mcp.scope.session_names import SessionHints

    caller, waits = person(), []

    def turn() -> None:
        time.sleep(0.05)
        began = time.perf_counter()
        save(prepare(caller, SessionHints(conversation_id="live"), Turn(f"Question {began}", "An answer")))
        waits.append(1000 * (time.perf_counter() - began))

    def summarise(name: str) -> None:
        median, slow = statistics.median(waits), statistics.quantiles(waits, n=20, method="inclusive")[-1]
        print(f"{name}: median {median:.1f} ms, 95th percentile {slow:.1f} ms, most {max(waits):.0f} ms")
        waits.clear()

    turn()
    waits.clear()
    for _ in range(100):
        turn()
    summarise("Recording a turn, alone")
    run_import("JSON Lines, beside live turns", path, home, turn)
    summarise("Recording a turn, during that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--megabytes", type=int, default=500, help="0 leaves the ChatGPT export out")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("HONCHO_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_lines(lines := folder / "history.jsonl", options.messages)
        run_import("JSON Lines", lines, folder / "lines")
        run_import("The same again", lines, folder / "lines")
        if options.megabytes:
            write_chatgpt(export := folder / "conversations.json", options.megabytes)
            run_import("ChatGPT export", export, folder / "chatgpt")
        live_turns(lines, folder / "live")


if __name__ == "__main__":
    main()
