"""The program that `download.py` runs: fetches one model's files into Hugging Face's cache.

Its arguments are the model's name, and `again` to replace what is there. It prints why it failed.
"""

import sys
from contextlib import suppress
from functools import partial

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RemoteEntryNotFoundError

from honcho_mcp.search import model_files
from honcho_mcp.search.model_files import ModelSource


def fetch(source: ModelSource, *, again: bool) -> None:
    """The weights come last, so that a model that has them is whole."""
    get = partial(
        hf_hub_download, source.repository, revision=source.revision, token=False, force_download=again
    )
    get(model_files.TOKENIZER)
    for name in () if source.is_default else (model_files.CONFIG, model_files.POOLING, model_files.PROMPTS):
        with suppress(RemoteEntryNotFoundError):
            get(name)
    for name in model_files.WEIGHTS[:1] if source.is_default else model_files.WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            get(name)
            return
    raise FileNotFoundError("it has no ONNX weights")


def _reason(error: BaseException) -> str:
    """The hub's own errors for a failed request say less than their causes."""
    while error.__cause__ and not getattr(error, "response", None):
        error = error.__cause__
    if response := getattr(error, "response", None):
        return f"the hub answered {response.status_code} {response.reason_phrase}"
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__


if __name__ == "__main__":
    try:
        fetch(ModelSource(sys.argv[1]), again="again" in sys.argv[2:])
    except Exception as error:
        print(_reason(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)
