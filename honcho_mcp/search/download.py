"""Gets the model from Hugging Face when it is missing or damaged.

A child process does that, so that a server can end at any time and has its stdout and memory to itself.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir, write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.scope.runtime import in_own_thread
from honcho_mcp.search import embedder
from honcho_mcp.search.embedder import Embedder, ModelUnavailable
from honcho_mcp.search.model_files import ModelSource

_HUB_SETTINGS = {
    # Xet has its own TLS, with its own idea of whom to trust.
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_VERBOSITY": "error",
    "PYTHONIOENCODING": "utf-8",
}


async def obtain(source: ModelSource, announce: Callable[[], None] | None = None) -> Embedder:
    """Raises ModelUnavailable. With `announce`, a download calls it and shows its progress on stderr."""
    try:
        return await in_own_thread(lambda: embedder.load(source))
    except ModelUnavailable as problem:
        if source.is_folder or problem.state == "unsupported":
            raise
        await _download(source, problem, announce)
    return await in_own_thread(lambda: embedder.load(source))


async def _download(
    source: ModelSource, problem: ModelUnavailable, announce: Callable[[], None] | None
) -> None:
    from huggingface_hub.constants import HF_HUB_OFFLINE

    if HF_HUB_OFFLINE:
        raise ModelUnavailable(problem.state, f"{problem} HF_HUB_OFFLINE forbids a download.")
    if announce:
        announce()
    # With -P, no module comes from the working directory, which may be anyone's project.
    command = [sys.executable, "-P", "-m", "honcho_mcp.search.fetch_model", source.name]
    done = await anyio.run_process(
        [*command, "again"] if problem.state == "damaged" else command,
        stdin=DEVNULL,
        stderr=None if announce else DEVNULL,
        env=os.environ | _HUB_SETTINGS,
        check=False,
    )
    if done.returncode:
        reason = done.stdout.decode(errors="replace").strip() or "it was interrupted"
        failure = f"The download of {source.name} failed: {reason}."
        with suppress(OSError, UserError):
            private_dir(data_dir())
            write_atomic(_failure_file(), failure.encode())
        raise ModelUnavailable(problem.state, failure)
    with suppress(OSError):
        _failure_file().unlink()


def last_failure(source: ModelSource) -> str | None:
    """Why the latest download failed, in any process."""
    try:
        failure = _failure_file().read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    return failure if f" {source.name} failed" in failure else None


def _failure_file() -> Path:
    return data_dir() / "model-download-error"
