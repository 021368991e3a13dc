"""The program that `download.py` runs: fetches one model's files into Hugging Face's cache.

Its arguments are the model's name, and `again` to replace what is there. It prints why it failed.
"""

import sys
from functools import partial
from http import HTTPStatus

import httpx2
from huggingface_hub import hf_hub_download, set_client_factory
from huggingface_hub.errors import HfHubHTTPError

from honcho_mcp.search import model_files
from honcho_mcp.search.model_files import ModelSource
from honcho_mcp.upstream.certificates import tls_context


def fetch(source: ModelSource, *, again: bool) -> None:
    """The weights come last, so that a model that has them is whole."""
    set_client_factory(lambda: httpx2.Client(verify=tls_context(), follow_redirects=True, timeout=None))
    get = partial(
        hf_hub_download, source.repository, revision=source.revision, token=False, force_download=again
    )

    def get_if_there(name: str) -> bool:
        try:
            get(name)
        # A mirror's plain 404 is raised as the cause of other errors.
        except Exception as error:
            cause = _cause(error)
            if not (isinstance(cause, HfHubHTTPError) and cause.response.status_code == HTTPStatus.NOT_FOUND):
                raise
            return False
        return True

    get(model_files.TOKENIZER)
    if source.is_default:
        get(model_files.WEIGHTS[0])
        return
    for name in (model_files.CONFIG, model_files.POOLING, model_files.PROMPTS):
        get_if_there(name)
    if not any(map(get_if_there, model_files.WEIGHTS)):
        raise FileNotFoundError("it has no ONNX weights")


def _cause(error: BaseException) -> BaseException:
    """The hub's own errors for a failed request say less than their causes."""
    while error.__cause__ and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return error


def _reason(error: BaseException) -> str:
    if isinstance(error, HfHubHTTPError):
        return f"the hub answered {error.response.status_code} {error.response.reason_phrase}"
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__


if __name__ == "__main__":
    try:
        fetch(ModelSource(sys.argv[1]), again="again" in sys.argv[2:])
    except Exception as error:
        print(_reason(_cause(error)))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)
