import argparse
import json
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support import several_machines
from tests.support.forking import fork_server
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble

parser = argparse.ArgumentParser(
    prog="python -m tests.support.several_machines",
    description=several_machines.__doc__,
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("--steps", type=int, default=150, help="for each machine")
parser.add_argument("--kills", type=int, default=10, help="for each machine")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--fault-rate", type=float, default=0.15)
parser.add_argument("--honcho", metavar="URL", help="a real one, with its deriver (key: HONCHO_TEST_KEY)")
parser.add_argument(
    "--keep", type=Path, metavar="FOLDER", help="a new folder, for the homes, calls and requests"
)
options = vars(parser.parse_args())
url, kept = options.pop("honcho"), options.pop("keep")

with ExitStack() as stack:
    stack.enter_context(fork_server())
    folder = (kept or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
    double = None if url else stack.enter_context(HonchoDouble())
    honcho = HonchoView(url or double.url, os.environ.get("HONCHO_TEST_KEY"))
    tally, faults = several_machines.run(folder, honcho, double=double, **options)
print(json.dumps({"workspace": honcho.workspace, **tally, **faults}, indent=2))
raise SystemExit(any(faults.values()))
