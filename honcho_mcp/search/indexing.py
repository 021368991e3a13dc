"""Embeds what waits in the journal's queue, newest first. Any number of processes may do so at once."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import vector_index, vectors
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.vector_index import Packed, QueuedEntry
from honcho_mcp.search import parts, semantic
from honcho_mcp.search.embedder import Embedder, for_settings

# A batch is about a fifth of a second's work, unless one message is longer.
_BATCH_ENTRIES = 64
_BATCH_CHARACTERS = 12_000
_POLL_SECONDS = 0.1
# Changes of the model belong to no owner.
_MODEL_LOCK = "embedding model"


def adopt(journal: Journal, embedder: Embedder) -> None:
    """Makes it the journal's model. Another's vectors stay until each is replaced, so going back is cheap."""
    for pause in adopting(journal, embedder):
        time.sleep(pause)


def adopting(journal: Journal, embedder: Embedder) -> Iterator[float]:
    """`adopt` in short steps. Gives the seconds to pause after each."""
    model = embedder.identity
    with journal.read() as db:
        if vector_index.is_requeued(db, model):
            return
    with journal.write(_MODEL_LOCK, durable=False) as db:
        vector_index.use_model(db, model, requeued=False)
    after: int | None = 0
    while after is not None:
        with journal.write(_MODEL_LOCK, durable=False) as db:
            if vector_index.model_in_use(db) != model:
                return
            if (after := vector_index.requeue(db, model, after)) is None:
                vector_index.use_model(db, model, requeued=True)
        # Other processes poll for SQLite's lock, and must find it free.
        yield _POLL_SECONDS if after else 0


def embed_batch(journal: Journal, embedder: Embedder) -> int | None:
    """Returns how many entries it tried, or None if the journal has changed to another model."""
    with journal.read() as db:
        if vector_index.model_in_use(db) != embedder.identity:
            return None
        waiting = vector_index.waiting(db, _BATCH_ENTRIES)
    if not waiting:
        return 0
    owner, batch = waiting[0].owner, _batch(waiting)
    with journal.write(owner, durable=False) as db:
        claimed = vector_index.claim(db, batch)
    made = {entry_id: _packed(embedder, text) for entry_id, text in claimed.texts.items()}
    with journal.write(owner, durable=False) as db:
        vector_index.store(db, claimed, embedder.identity, made)
    return len(batch)


def _packed(embedder: Embedder, text: str) -> Packed:
    """What is pasted in another language may be followed by words that the model does know."""
    starts, found = embedder.embed_parts(text)
    is_understood = semantic.knows(embedder, text) or [
        start > 0 and semantic.knows(embedder, text[start : start + parts.WIDTH]) for start in starts
    ]
    return vectors.pack(starts, found, is_understood=is_understood)


def _batch(waiting: list[QueuedEntry]) -> list[int]:
    """The first, and as many more of its owner's as fit."""
    batch, room = [waiting[0].entry_id], _BATCH_CHARACTERS - waiting[0].length
    for each in waiting[1:]:
        if each.owner == waiting[0].owner:
            if (room := room - each.length) < 0:
                break
            batch.append(each.entry_id)
    return batch


def embed_all(journal: Journal, embedder: Embedder, advance: Callable[[int], object]) -> None:
    """Returns once nothing waits, here or in another process. `advance` is told of each batch's size."""
    while (count := embed_batch(journal, embedder)) is not None:
        advance(count)
        if not count:
            with journal.read() as db:
                if not vector_index.count_waiting(db):
                    return
            time.sleep(_POLL_SECONDS)
    raise UserError("Another process has changed to another embeddingModel. Give them all the same one.")


def catch_up(journal: Journal, settings: Settings, seconds: float) -> None:
    """For a process that is about to end, in case no server runs. It downloads and changes no model."""
    give_up = time.monotonic() + seconds
    with suppress(JournalError):
        with journal.read() as db:
            waiting, in_use = vector_index.waiting(db, 1), vector_index.model_in_use(db)
        if waiting and (embedder := for_settings(settings)):
            if in_use is None:
                adopt(journal, embedder)
            while embed_batch(journal, embedder) and time.monotonic() < give_up:
                pass
