"""Throwaway homes for the speed benchmark, empty or with a long history."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from itertools import cycle
from pathlib import Path

import corpus
import derived_vectors
from honcho_history import HonchoHistory
from rig import HttpServer, StdioServer

COMMAND = str(Path(sys.executable).with_name("honcho-mcp"))
FLOOR = [sys.executable, str(Path(__file__).with_name("floor.py"))]
USER = "dana"
LONGEST_SYNC = 4 * 3600


def exchanges(seed):
    """(what the person says, the reply), without end. Seeds other than 0 are not in any history."""
    texts = (message["content"] for message in corpus.messages(10**9, seed, english=True))
    return zip(texts, texts, strict=False)


class Home:
    def __init__(self, parent, honcho_url=None, messages=0):
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= {"HOME": str(self.folder), "USERPROFILE": str(self.folder), "HONCHO_PEER_NAME": USER}
        self.env["HONCHO_WORKSPACE_ID"] = f"benchmark-{uuid.uuid4().hex[:8]}"
        self.env |= {"HONCHO_API_URL": honcho_url} if honcho_url else {}
        self.env |= derived_vectors.MODEL_VARIABLES
        derived_vectors.default_model()
        self.journal = self.folder / ".honcho" / "mcp" / "journal.db"
        self.queries = cycle(list(corpus.queries(400, messages or 1_000, english=True)))
        if messages:
            history = self.folder / "history.jsonl"
            with history.open("w", encoding="utf-8") as file:
                file.writelines(
                    f"{json.dumps(message)}\n" for message in corpus.messages(messages, english=True)
                )
            self.run("import", history, "--yes", "--local")
            history.unlink()
            derived_vectors.fill(self.journal)

    def run(self, *arguments, stdin=""):
        command = [COMMAND, *map(str, arguments)]
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, input=stdin, **options)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout

    def history(self, honcho_url):
        """This home's workspace, past any relay."""
        return HonchoHistory(honcho_url, self.env["HONCHO_WORKSPACE_ID"])

    def catch_up(self):
        self.run("sync", "--timeout", LONGEST_SYNC)
        derived_vectors.fill(self.journal)

    def stdio(self):
        return StdioServer([COMMAND], self.env)

    def http(self):
        token = self.run("token", "create", f"benchmark-{uuid.uuid4().hex[:8]}").strip()
        return HttpServer([COMMAND, "serve", "--http", "--port"], self.env, token)
