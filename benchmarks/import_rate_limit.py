"""Counts the 429s when an import meets a rate limit, while another process recalls and records.

    python benchmarks/import_rate_limit.py --sessions 60 --limit 5

Honcho is the tests' double, which lets in that many requests in any second. `--limit 0` sets none.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.machine import COMMAND, Machine
from tests.support.rate_limit import limit, write_history


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sessions", type=int, default=60)
    parser.add_argument("--limit", type=int, default=5)
    parser.add_argument("--retry-after", type=int)
    parser.add_argument("--pause", type=float, default=2.5, help="Seconds between turns.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, HonchoDouble() as double:
        view = HonchoView(double.url)
        view.add_fact("Keeps bees")
        machine = Machine(Path(folder, "home")).use(view)
        del machine.env["HONCHO_MCP_RECALL_SECONDS"]
        history = write_history(Path(folder, "history.jsonl"), options.sessions)
        with machine.serve(prelude="pass\n") as host:
            host.call("honcho_get_context", query="bees")
            if options.limit:
                limit(double, options.limit, options.retry_after)
            double.requests.clear()
            began, waits, lost = time.perf_counter(), [], 0
            command = [*COMMAND, "import", str(history), "--yes"]
            with subprocess.Popen(
                command, env=machine.env, cwd=folder, stdout=subprocess.DEVNULL
            ) as importing:
                while True:
                    try:
                        importing.wait(options.pause)
                        break
                    except subprocess.TimeoutExpired:
                        asked = time.perf_counter()
                        lost += "may be incomplete" in host.call("honcho_get_context", query=f"bees {asked}")
                        waits.append(time.perf_counter() - asked)
                        host.call("honcho_record_turn", user_message=f"Turn {asked}", reply="Yes")
            seconds = time.perf_counter() - began
        refused = sum(request.status == 429 for request in double.requests)
        print(f"{seconds:.1f} s; {refused} of {len(double.requests)} requests were 429s")
        print(f"{double.dump().count('Note ')} of {options.sessions} messages arrived")
        if waits:
            print(f"{lost} of {len(waits)} recalls lost Honcho's part")
            print(f"A recall took {statistics.median(waits):.2f} s (median), {max(waits):.2f} s at most")


if __name__ == "__main__":
    main()
