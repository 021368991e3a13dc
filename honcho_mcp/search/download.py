"""Gets the model from Hugging Face when it is missing or damaged.

A child process does that, so that a server can end at any time and has its stdout and memory to itself.
"""

import os
import sys
from subprocess import DEVNULL

import anyio

from honcho_mcp.scope.runtime import in_own_thread
from honcho_mcp.search import embedder
from honcho_mcp.search.embedder import Embedder, ModelUnavailable
from honcho_mcp.search.model_files import ModelSource

_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_VERBOSITY": "error",
    "PYTHONIOENCODING": "utf-8",
}


async def obtain(source: ModelSource, *, show_progress: bool = False) -> Embedder:
    """Raises ModelUnavailable. The progress bar goes to stderr."""
    try:
        return await in_own_thread(lambda: embedder.load(source))
    except ModelUnavailable as problem:
        if source.is_folder or problem.state == "unsupported":
            raise
        await _download(source, problem, show_progress)
    return await in_own_thread(lambda: embedder.load(source))


async def _download(source: ModelSource, problem: ModelUnavailable, show_progress: bool) -> None:
    from huggingface_hub.constants import HF_HUB_OFFLINE

    if HF_HUB_OFFLINE:
        raise ModelUnavailable(problem.state, f"{problem} HF_HUB_OFFLINE forbids a download.")
    # With -P, no module comes from the working directory, which may be anyone's project.
    command = [sys.executable, "-P", "-m", "honcho_mcp.search.fetch_model", source.name]
    done = await anyio.run_process(
        [*command, "again"] if problem.state == "damaged" else command,
        stdin=DEVNULL,
        stderr=None if show_progress else DEVNULL,
        env=os.environ | _QUIET,
        check=False,
    )
    if done.returncode:
        reason = done.stdout.decode(errors="replace").strip() or "it was interrupted"
        raise ModelUnavailable(problem.state, f"The download of {source.name} failed: {reason}.")
