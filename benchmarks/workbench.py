"""Throwaway homes for the speed benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import corpus
import derived_vectors
from honcho_history import HonchoHistory
from rig import HttpServer, StdioServer, holding

COMMAND = str(Path(sys.executable).with_name("honcho-mcp"))
FLOOR = [sys.executable, str(Path(__file__).with_name("floor.py"))]
USER = "dana"
# No history has this word.
TOPIC = "xylographone"
LONGEST_SYNC = 4 * 3600


def exchanges(seed):
    """(what the person says, the reply), without end. Seeds other than 0 are not in any history."""
    texts = (message["content"] for message in corpus.messages(10**9, seed, english=True))
    return zip(texts, texts, strict=False)


def talk_about_topic(server, texts):
    """Records a chat of three turns that name `TOPIC`. Returns the last one's result."""
    conversation = uuid.uuid4().hex
    for said, reply in islice(texts, 3):
        turn = {"user_message": f"My {TOPIC}: {said}", "reply": reply, "conversation_id": conversation}
        result = server.call("honcho_record_turn", **turn)
    return result


class Home:
    """In local mode unless it is given a Honcho, and on SQLite unless it is given a database."""

    def __init__(self, parent, honcho_url=None, database_url=None):
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.honcho_url, self.workspace = honcho_url, f"benchmark-{uuid.uuid4().hex[:8]}"
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= {"HOME": str(self.folder), "USERPROFILE": str(self.folder), "HONCHO_PEER_NAME": USER}
        self.env["HONCHO_WORKSPACE_ID"] = self.workspace
        self.env |= {"HONCHO_API_URL": honcho_url} if honcho_url else {}
        self.env |= {"HONCHO_MCP_DATABASE_URL": database_url} if database_url else {}
        self.env |= derived_vectors.MODEL_VARIABLES
        derived_vectors.default_model()
        self.journal = database_url or self.folder / ".honcho" / "mcp" / "journal.db"

    def fill(self, lines):
        """Imports these, for this machine alone, and gives them vectors."""
        history = self.write_lines(lines)
        self.run("import", history, "--yes", "--local")
        history.unlink()
        derived_vectors.fill(self.journal)

    def write_lines(self, lines):
        with (history := self.folder / "history.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(line)}\n" for line in lines)
        return history

    def run(self, *arguments, stdin=""):
        command = [COMMAND, *map(str, arguments)]
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, input=stdin, **options)
        # A hook always exits with 0.
        if done.returncode or (arguments[0] == "hook" and done.stderr):
            raise RuntimeError(f"{command}: {done.stdout}{done.stderr}")
        return done.stdout

    def history(self, honcho_url):
        """This home's workspace, past any relay."""
        return HonchoHistory(honcho_url, self.workspace)

    def catch_up(self):
        self.run("sync", "--timeout", LONGEST_SYNC)
        derived_vectors.fill(self.journal)

    def stdio(self, *options):
        return StdioServer([COMMAND, "serve", *options], self.env)

    def http(self, token=None):
        token = token or self.run("token", "create", f"benchmark-{uuid.uuid4().hex[:8]}").strip()
        return HttpServer([COMMAND, "serve", "--http", "--port"], self.env, token)

    @contextmanager
    def ui(self):
        """The link that opens the pages."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([COMMAND, "ui", "--no-browser"], env=self.env, text=True, **pipes) as server:
            try:
                yield holding(server.stdout.readline(), r"http://\S+")
            finally:
                server.terminate()
