"""Folders and archives as values: each file's path, with forward slashes, and its bytes."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from honcho_mcp.config.files import write_atomic
from honcho_mcp.config.paths import SKILL_NAMES, skills_dir
from honcho_mcp.hosts.install.host_file import digest
from honcho_mcp.results.instructions import CUSTOM_INSTRUCTION

Contents = Mapping[str, bytes]

_IGNORED = {"__pycache__", ".DS_Store", "Thumbs.db"}


def read_folder(folder: Path) -> Contents:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes() for name in names if _IGNORED.isdisjoint(name.parts)
    }


def write_folder(folder: Path, contents: Contents, *, private: bool = False) -> None:
    for name, content in contents.items():
        write_atomic(folder / name, content, private=private)


def under(folder: str, contents: Contents) -> Contents:
    return {f"{folder}/{name}": content for name, content in contents.items()}


def fingerprint(contents: Contents) -> str:
    return digest(repr(sorted(contents.items())).encode())


def zipped(contents: Contents) -> bytes:
    """Without timestamps, so that the same contents give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(contents.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def skills() -> dict[str, Contents]:
    return {name: read_folder(skills_dir() / name) for name in SKILL_NAMES}


def uploads() -> Contents:
    """An archive of each skill, and the custom instruction."""
    archives = {f"{name}.zip": zipped(under(name, files)) for name, files in skills().items()}
    return {**archives, "custom-instruction.txt": f"{CUSTOM_INSTRUCTION}\n".encode()}
