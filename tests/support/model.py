"""The real embedding model. It is fetched once, before the tests, and no test reaches the hub.

Ask for `model` to have it in this process and in `machine`'s. All other tests search by words.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from honcho_mcp.config.settings import DEFAULT_EMBEDDING_MODEL
from honcho_mcp.search import embedder, model_files
from tests.support import guard
from tests.support.needs import missing

CACHE = Path(__file__).parents[2] / ".cache" / "hub"
REPOSITORY = CACHE / f"models--{DEFAULT_EMBEDDING_MODEL.replace('/', '--')}"
FOLDER = REPOSITORY / "snapshots" / model_files.DEFAULT_REVISION


def _is_fetched():
    return all((FOLDER / name).is_file() for name in model_files.DEFAULT_DIGESTS)


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        fetch()


def fetch():
    if _is_fetched():
        return
    left_out = ("HONCHO_", *guard.VARIABLES)
    env = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    with tempfile.TemporaryDirectory() as home:
        env |= {"HOME": home, "USERPROFILE": home, "HF_HUB_CACHE": str(CACHE)}
        subprocess.run([sys.executable, "-m", "honcho_mcp", "index"], env=env, stdout=subprocess.DEVNULL)


@pytest.fixture
def model(machine, monkeypatch):
    """The default model's `Embedder`. `machine.run("index")` embeds what is stored."""
    if not _is_fetched():
        missing("the embedding model could not be fetched")
    machine.env["HF_HUB_CACHE"] = str(CACHE)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(CACHE))
    return embedder.load(model_files.ModelSource(DEFAULT_EMBEDDING_MODEL))
