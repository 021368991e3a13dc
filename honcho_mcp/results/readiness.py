"""The state of search by meaning."""

from honcho_mcp.results.lines import counted
from honcho_mcp.search.model_files import ModelSource
from honcho_mcp.search.readiness import Readiness


def summary(found: Readiness) -> str:
    model = f" ({found.model})" if found.model else ""
    if found.state == "off":
        return "By words alone, since semanticSearch is off."
    if found.state == "ready":
        waiting = f" {counted(found.waiting, 'record')} still to embed." if found.waiting else ""
        return f"By words and meaning{model}.{waiting}"
    if found.state == "outdated":
        return f"Mostly by words, since memory was embedded with another model than this one{model}."
    return f"By words alone. {found.problem or 'The embedding model is not ready.'}"


def next_step(found: Readiness) -> str | None:
    if found.model is None or (found.state == "ready" and not found.waiting):
        return None
    if found.state == "unsupported":
        return "Install it, or set semanticSearch to false."
    if found.problem and ModelSource(found.model).is_folder:
        return "Put the model's files there, or change embeddingModel."
    if found.state in ("failed", "damaged"):
        return "A running server tries again later, and `honcho-mcp index` does so now."
    return "A running server catches up by itself, and `honcho-mcp index` does so now."
