"""`honcho-mcp index`: makes search by meaning ready now, rather than in the background."""

import sys

import anyio
import click

from honcho_mcp.cli.common import json_option, person, report, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import vector_index
from honcho_mcp.results.lines import counted
from honcho_mcp.results.refusals import explain
from honcho_mcp.search import download, embedder, indexing
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.search.model_files import DEFAULT_MEGABYTES, ModelSource


@click.command()
@json_option
def index(as_json: bool) -> None:
    """Download the embedding model if need be, and embed what is left. Exits with 0 when all is done."""
    if (source := embedder.configured()) is None:
        report(
            {"model": None, "embedded": 0}, "semanticSearch is off, so there is nothing to embed.", as_json
        )
        return
    model = _obtain(source)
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


def prepare_model() -> None:
    """For `install`, which has done its job whether or not this works."""
    try:
        if source := embedder.configured():
            _obtain(source)
    except UserError as problem:
        warn(f"Search goes by words alone for now. {explain(problem, 'terminal')}")


def _obtain(source: ModelSource) -> Embedder:
    def announce() -> None:
        size = f" ({DEFAULT_MEGABYTES} MB)" if source.is_default else ""
        warn(f"Downloading {source.name}{size} from Hugging Face, for search by meaning.")

    return anyio.run(download.obtain, source, announce)
