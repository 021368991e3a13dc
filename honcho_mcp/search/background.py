"""A server's work for search by meaning: it gets the model, then embeds whatever any process stores."""

import math
from contextlib import suppress
from functools import partial

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.journal import vector_index
from honcho_mcp.scope.runtime import Runtime, in_own_thread
from honcho_mcp.search import download, embedder, indexing
from honcho_mcp.search.embedder import Embedder, ModelUnavailable
from honcho_mcp.search.model_files import ModelSource

# A batch starts once calls have paused for the first, or else after the second.
_QUIET_SECONDS, _LONGEST_DELAY_SECONDS = 0.1, 0.6
# Of the time that the last batch took.
_REST = 0.5
_LONGEST_DOWNLOAD_PAUSE = 3_600.0


def start(runtime: Runtime) -> None:
    """Only for a process that stays: it may begin a download."""
    runtime.in_background("embedding", _BackgroundEmbedding(runtime).run)


class _BackgroundEmbedding:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._adopted: str | None = None
        # For each model that could not be had: the pause after the last try, and when it ends.
        self._retries: dict[ModelSource, tuple[float, float]] = {}
        # While the journal has another model: the newest entry that waits, and since when it has been that.
        self._neglected = 0, math.inf

    async def run(self) -> None:
        pause = self._runtime.timings.embedding_poll
        wakeup = self._runtime.stored.next()
        while True:
            with anyio.move_on_after(pause):
                await wakeup.wait()
            await self._give_way(wakeup)
            wakeup, pause = self._runtime.stored.next(), self._runtime.timings.embedding_poll
            try:
                if (model := await self._model()) and await self._embed(model):
                    pause = 0
            except UserError:
                pass  # The tools report a journal or a config file that cannot be used.
            except Exception as error:
                log_crash("embedding crashed", error)
                await anyio.sleep(self._runtime.timings.download_retry)

    async def _give_way(self, wakeup: anyio.Event) -> None:
        with anyio.move_on_after(_LONGEST_DELAY_SECONDS):
            while wakeup.is_set():
                wakeup = self._runtime.stored.next()
                await anyio.sleep(_QUIET_SECONDS)

    async def _model(self) -> Embedder | None:
        if (source := embedder.configured()) is None or not load_settings(None).enabled:
            return None
        with suppress(ModelUnavailable):
            return await in_own_thread(partial(embedder.load, source))
        pause, until = self._retries.get(source, (0.0, 0.0))
        if anyio.current_time() < until:
            return None
        try:
            return await download.obtain(source)
        except ModelUnavailable as problem:
            logger().debug("search goes by words alone", model=problem.state)
            pause = min(2 * pause or self._runtime.timings.download_retry, _LONGEST_DOWNLOAD_PAUSE)
            self._retries[source] = pause, anyio.current_time() + pause
            return None

    async def _embed(self, model: Embedder) -> bool:
        """True if more may be waiting."""
        journal = self._runtime.journal
        if self._adopted != model.identity:
            steps = indexing.adopting(journal, model)
            while (pause := await in_own_thread(lambda: next(steps, None))) is not None:
                await anyio.sleep(pause)
            self._adopted = model.identity
        began = anyio.current_time()
        count = await in_own_thread(partial(indexing.embed_batch, journal, model))
        if count is None:
            await self._take_over_if_neglected()
        elif count:
            await anyio.sleep(_REST * (anyio.current_time() - began))
        return bool(count)

    async def _take_over_if_neglected(self) -> None:
        """Two processes with different models must not undo each other's work, so the later one has its way.

        It takes the newest entry first, so if that stays, the process has ended.
        """
        waiting = await self._runtime.read(lambda db: vector_index.waiting(db, 1))
        newest, now = waiting[0].entry_id if waiting else 0, anyio.current_time()
        if not newest or newest != self._neglected[0]:
            self._neglected = newest, now
        elif now - self._neglected[1] > self._runtime.timings.model_takeover:
            self._adopted = None
