"""Where an embedding model's files are: in a folder, or in Hugging Face's cache. Nothing here downloads."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from honcho_mcp.config.settings import DEFAULT_EMBEDDING_MODEL

DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_MEGABYTES = 24
TOKENIZER = "tokenizer.json"
# The first that a model has is used: the smaller ones come first.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
# These say how a model is to be used. It need have none.
CONFIG, POOLING, PROMPTS = "config.json", "1_Pooling/config.json", "config_sentence_transformers.json"
# SHA-256.
DEFAULT_DIGESTS = {
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_LIBRARIES = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub")


@dataclass(frozen=True)
class ModelSource:
    """The value of `embeddingModel`: a folder, or `owner/name` with an optional `@revision`."""

    name: str

    @property
    def is_folder(self) -> bool:
        return self.name.startswith("~") or Path(self.name).is_absolute()

    @property
    def repository(self) -> str:
        return self.name.partition("@")[0]

    @property
    def revision(self) -> str:
        usual = DEFAULT_REVISION if self.repository == DEFAULT_EMBEDDING_MODEL else "main"
        return self.name.partition("@")[2] or usual

    @property
    def is_default(self) -> bool:
        return (self.repository, self.revision) == (DEFAULT_EMBEDDING_MODEL, DEFAULT_REVISION)

    def folder(self) -> Path:
        """It may not exist."""
        if self.is_folder:
            return Path(os.path.expanduser(self.name))  # noqa: PTH111 (does not raise)
        # The hub's own look-up would import its HTTP client, which takes a sixth of a hook's time.
        from huggingface_hub.constants import HF_HUB_CACHE

        cached = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        branch = cached / "refs" / self.revision
        return cached / "snapshots" / (branch.read_text().strip() if branch.is_file() else self.revision)

    def weights(self) -> Path | None:
        """None until all that the model needs is there."""
        folder = self.folder()
        names = WEIGHTS[:1] if self.is_default else WEIGHTS
        found = next((folder / name for name in names if (folder / name).is_file()), None)
        return found if (folder / TOKENIZER).is_file() else None


@cache
def missing_library() -> str | None:
    """On a platform that onnxruntime has no wheel for, none of these is installed."""
    return next((name for name in _LIBRARIES if not find_spec(name)), None)
