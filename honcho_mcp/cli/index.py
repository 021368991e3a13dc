"""`honcho-mcp index`: makes search by meaning ready now, rather than in the background."""

import sys
from functools import partial

import anyio
import click

from honcho_mcp.cli.common import json_option, person, report
from honcho_mcp.journal import vector_index
from honcho_mcp.results.lines import counted
from honcho_mcp.search import download, embedder, indexing


@click.command()
@json_option
def index(as_json: bool) -> None:
    """Download the embedding model if need be, and embed what is left. Exits with 0 when all is done."""
    if (source := embedder.configured()) is None:
        report(
            {"model": None, "embedded": 0}, "semanticSearch is off, so there is nothing to embed.", as_json
        )
        return
    model = anyio.run(partial(download.obtain, source, show_progress=True))
    journal = person().journal
    try:
        indexing.adopt(journal, model)
        with journal.read() as db:
            count = vector_index.count_waiting(db)
        hidden = not (count and sys.stderr.isatty())
        with click.progressbar(length=count, label="Embedding", file=sys.stderr, hidden=hidden) as bar:
            indexing.embed_all(journal, model, bar.update)
    finally:
        journal.close()
    text = f"Embedded {counted(count, 'record')} with {model.name}. Nothing waits."
    report({"model": model.name, "embedded": count}, text, as_json)
