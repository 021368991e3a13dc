"""Turns text into vectors with an ONNX model, on the calling thread. Its libraries load with the model."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.vectors import Array
from honcho_mcp.search import model_files, parts
from honcho_mcp.search.model_files import ModelSource

# Part of every identity. Raise it when the same model would give a stored text other vectors.
_FORMAT = 1
_MOST_TOKENS = 256
_RECENT_QUERIES = 32
# A vocabulary for one language has 30,000 to 50,000 tokens.
_MULTILINGUAL_VOCABULARY = 100_000
_WORD = re.compile(r"[^\W\d_]+")

Unavailability = Literal["unsupported", "missing", "damaged"]


class ModelUnavailable(UserError):
    """Says why search goes by words alone."""

    def __init__(self, state: Unavailability, message: str) -> None:
        super().__init__(message)
        self.state = state


class Spelling(NamedTuple):
    """How a model splits a text's words. It needs many tokens for those of a language that it lacks."""

    words: int
    tokens: int
    unknown_tokens: int


class _Usage(NamedTuple):
    """How a model was trained to be used."""

    pools_first_token: bool
    query_prefix: str
    text_prefix: str


class Embedder:
    """Safe across threads. All vectors have unit length."""

    def __init__(self, source: ModelSource, weights: Path) -> None:
        folder = source.folder()
        # Hashing, and loading the weights and the tokenizer, all release the GIL. Every hook waits for them.
        with ThreadPoolExecutor(1) as beside:
            hashing = beside.map(_digest, (folder / model_files.TOKENIZER, weights))
            runtime = _runtime()
            digests = list(hashing)
            if source.is_default and digests != list(model_files.DEFAULT_DIGESTS.values()):
                raise ValueError("its files are not the published ones")
            tokenizer = beside.submit(_tokenizer, folder / model_files.TOKENIZER)
            self._session = _session(runtime, weights)
        self._tokenizer = tokenizer.result()
        self.name = source.name
        self._usage = _usage(source)
        # Equal for any two that give the same vectors, wherever their files are.
        self.identity = hashlib.sha256(repr((_FORMAT, digests, *self._usage)).encode()).hexdigest()[:12]
        # A query and the background. Each further run at once would keep megabytes in the arena for good.
        self._running = threading.Semaphore(2)
        # A turn's message is embedded ahead of its search, and is needed again for the next turn's.
        self._asking, self._recent_vector = threading.Lock(), lru_cache(_RECENT_QUERIES)(self._vector)
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._unknown = {
            n for n, token in self._tokenizer.added_tokens.items() if "unk" in str(token).lower()
        }
        self.is_multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
        # A model that cannot take the longest input must fail now, rather than in a search.
        self.dimensions = len(self._vector("a" if source.is_default else "a " * _MOST_TOKENS))

    def embed(self, texts: Sequence[str]) -> Array:
        """A row for each stored text, of which about the first 200 words count."""
        import numpy as np

        # One at a time, since a quantised model's vectors depend on what else is in the batch.
        found = [self._vector(self._usage.text_prefix + text) for text in texts]
        return np.array(found, np.float32).reshape(len(texts), self.dimensions)

    def embed_query(self, query: str) -> Array:
        """The vector to search with. Some models mark a query differently from a stored text."""
        with self._asking:
            return self._recent_vector(self._usage.query_prefix + query)

    def embed_parts(self, text: str) -> tuple[list[int], Array]:
        """Where each part of a text of any length starts, and the parts' vectors."""
        found = parts.split(
            text, lambda part: len(self._encode(self._usage.text_prefix + part)) < _MOST_TOKENS
        )
        return [start for start, _ in found], self.embed([part for _, part in found])

    def spelling(self, text: str) -> Spelling:
        """Of the text's opening, without its numbers and punctuation."""
        words = _WORD.findall(text[: parts.WIDTH])
        ids = self._tokenizer.encode(" ".join(words), add_special_tokens=False, truncation=None).ids
        return Spelling(len(words), len(ids), sum(each in self._unknown for each in ids))

    def _encode(self, text: str) -> list[int]:
        # The tokenizer refuses half of a surrogate pair.
        opening = text[: 16 * _MOST_TOKENS].encode(errors="replace").decode()
        ids: list[int] = self._tokenizer.encode(opening, encode_special_tokens=True).ids
        return ids

    def _vector(self, text: str) -> Array:
        import numpy as np

        ids = np.array([self._encode(text)], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with self._running:
            vector = self._session.run([self._output], {name: given[name] for name in self._inputs})[0][0]
        if vector.ndim == 2:
            vector = vector[0] if self._usage.pools_first_token else vector.mean(axis=0)
        unit: Array = (vector / np.linalg.norm(vector)).astype(np.float32)
        return unit


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(file)
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
    return tokenizer.compile()


def _runtime() -> Any:
    # Its official builds report to Microsoft, unless this is set before the import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(onnxruntime: Any, weights: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # It would keep a plan for each length of input. The arena stays: without it each thread holds 25 MB.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    # With the fallback on, it prints errors to stdout, which is a server's channel to its host.
    return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"], enable_fallback=False)


def _usage(source: ModelSource) -> _Usage:
    """From sentence-transformers' files. E5, and exports of BGE, say it only in their model cards."""

    def read(name: str) -> dict[str, Any]:
        path = source.folder() / name
        return dict(json.loads(path.read_bytes())) if path.is_file() and not source.is_default else {}

    names = Path(source.repository).name, read(model_files.CONFIG).get("_name_or_path", "")
    family = re.split(r"[^a-z0-9]+", " ".join(names).lower())
    prompts = read(model_files.PROMPTS).get("prompts") or {}
    query, text = ("query: ", "passage: ") if "e5" in family else ("", "")
    return _Usage(
        read(model_files.POOLING).get("pooling_mode_cls_token", "bge" in family),
        prompts.get("query") or query,
        prompts.get("document") or prompts.get("passage") or text,
    )


_loading = threading.Lock()
# The one model that this process holds, or why it could not be loaded, by the state of its files.
_loaded: dict[object, Embedder | tuple[Unavailability, str]] = {}


def configured() -> ModelSource | None:
    """None if search by meaning is off. Only this machine's own settings count, not an account's."""
    settings = load_settings(None)
    return ModelSource(settings.embedding_model) if settings.semantic_search else None


def for_settings(settings: Settings) -> Embedder | None:
    """None where search goes by words. Never downloads; its first call blocks while the model loads."""
    try:
        source = configured() if settings.semantic_search else None
        return load(source) if source else None
    except UserError:
        return None


def loaded() -> Embedder | None:
    """Without waiting, and whatever the settings now say."""
    return next((each for each in list(_loaded.values()) if isinstance(each, Embedder)), None)


def load(source: ModelSource) -> Embedder:
    """Raises ModelUnavailable."""
    with _loading:
        weights, stamp = _find(source)
        if stamp not in _loaded:
            _loaded.clear()
            try:
                _loaded[stamp] = Embedder(source, weights)
            # onnxruntime's errors have no base class of their own.
            except Exception as error:
                _loaded[stamp] = _failure(source, error)
        if isinstance(found := _loaded[stamp], tuple):
            raise ModelUnavailable(*found)
        return found


def _failure(source: ModelSource, error: Exception) -> tuple[Unavailability, str]:
    reason = str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
    # As on Windows without the C++ runtime. Fetching the model again would not help.
    if isinstance(error, ImportError):
        return "unsupported", f"A library for the embedding model cannot be loaded: {reason}."
    return "damaged", f"{source.name} cannot be loaded: {reason}."


def _find(source: ModelSource) -> tuple[Path, object]:
    """The model's weights, and a value that changes when its files do."""
    if library := model_files.missing_library():
        raise ModelUnavailable("unsupported", f"{library} is not installed: some platforms have none.")
    try:
        if weights := source.weights():
            files = map(os.stat, (weights, source.folder() / model_files.TOKENIZER))
            return weights, (source, weights, *((each.st_size, each.st_mtime_ns) for each in files))
    except (OSError, ValueError, ImportError) as error:
        raise ModelUnavailable(*_failure(source, error)) from None
    if source.is_folder:
        wanted = f"{model_files.TOKENIZER}, and model.onnx or onnx/model.onnx"
        raise ModelUnavailable("damaged", f"{source.name} needs {wanted}.")
    raise ModelUnavailable("missing", f"{source.name} is not downloaded yet.")
