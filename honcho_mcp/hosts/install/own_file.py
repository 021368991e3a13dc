"""A file in a host's folder that is wholly ours. Its first line holds a digest, by which an edit shows."""

from pathlib import Path

from honcho_mcp.config.documents import read_text
from honcho_mcp.config.files import write_atomic
from honcho_mcp.hosts.install.host_file import MAX_BYTES, digest

_MARK = "Written by `honcho-mcp install`, which leaves it alone once it is edited."


class OwnFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path, MAX_BYTES)
        self.body = (self.text or "").partition("\n")[2]

    @property
    def is_ours(self) -> bool:
        return _MARK in (self.text or "")

    @property
    def may_be_replaced(self) -> bool:
        return self.text in (None, self._marked(self.body))

    def save(self, body: str | None, *, private: bool) -> None:
        if body is None:
            self.path.unlink(missing_ok=True)
        else:
            write_atomic(self.path, self._marked(body).encode(), private=private)

    def _marked(self, body: str) -> str:
        comment = "#" if self.path.suffix == ".toml" else "//"
        return f"{comment} {_MARK} {digest(body.encode())[:16]}\n{body}"
