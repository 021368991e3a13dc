"""Gives a long history its vectors in a small share of the time that embedding it would take.

The newest messages are embedded. Each part of any other gets a mix of three of their vectors, with random
weights. So there are as many vectors as the model would make, all different, among real ones. They are good
for measuring time and memory, and say nothing of what a search finds.
"""

import math
import os
from contextlib import closing

import anyio
import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE

from honcho_mcp.config.settings import DEFAULT_EMBEDDING_MODEL
from honcho_mcp.journal import vector_index, vectors
from honcho_mcp.journal.database import Journal
from honcho_mcp.search import download, indexing, parts
from honcho_mcp.search.model_files import ModelSource

EMBEDDED = 2_000
# A throwaway home needs these to use the model that is here.
MODEL_VARIABLES = {"HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}
MODEL_VARIABLES |= {name: os.environ[name] for name in ["HONCHO_MCP_SEMANTIC_SEARCH"] if name in os.environ}
_BATCH = 1_000


def default_model():
    """Downloads it if need be."""
    return anyio.run(download.obtain, ModelSource(DEFAULT_EMBEDDING_MODEL))


def fill(journal_file):
    model, chance, real = default_model(), np.random.default_rng(0), []

    def packed(text):
        if len(real) < EMBEDDED:
            starts, found = model.embed_parts(text)
            real.append(found[0])
            return vectors.pack(starts, found)
        count = math.ceil(len(text) / parts.WIDTH)
        mixed = np.array([[real[n] for n in chance.integers(EMBEDDED, size=3)] for _ in range(count)])
        weighted = (mixed * chance.random((count, 3, 1)) ** 2).sum(axis=1)
        return vectors.pack([n * len(text) // count for n in range(count)], weighted)

    with closing(Journal(journal_file)) as journal:
        indexing.adopt(journal, model)
        while True:
            with journal.write("", durable=False) as db:
                waiting = vector_index.waiting(db, _BATCH)
                if not waiting:
                    return
                claimed = vector_index.claim(db, [each.entry_id for each in waiting])
                made = {entry_id: packed(text) for entry_id, text in claimed.texts.items()}
                vector_index.store(db, claimed, model.identity, made)
