"""File writes that are private, all-or-nothing, and safe beside other Honcho programs."""

import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.paths import data_dir

# Honcho's CLI and plugins use the same two figures.
LOCK_STALE_SECONDS = 30.0
LOCK_WAIT_SECONDS = 15.0


def _make_folders(path: Path) -> None:
    # mkdir(parents=True) would give the parents the default mode.
    for folder in reversed((path, *path.parents)):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)


def private_dir(path: Path) -> Path:
    """Create a folder that only the user can enter. Of folders that exist, only our own are tightened."""
    _make_folders(path)
    if path.is_relative_to(data_dir()) and path.stat().st_mode & 0o077:
        # A mounted volume may belong to someone else. The files in it are private all the same.
        with suppress(PermissionError):
            path.chmod(0o700)
    return path


def write_atomic(path: Path, data: bytes | Iterator[bytes], *, private: bool = True) -> None:
    """Replace the file, or the file that it links to. Readers see all of the old or all of the new."""
    target = Path(os.path.realpath(path))
    kept_mode = None
    if private:
        _make_folders(target.parent)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            kept_mode = stat.S_IMODE(target.stat().st_mode)
    temporary = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    mode = 0o600 if private or kept_mode is not None else 0o666
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            _sync(file.fileno())
        if kept_mode is not None:
            temporary.chmod(kept_mode)
        _rename(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _rename(source: Path, target: Path) -> None:
    # Windows refuses for as long as a reader has the target open.
    for _ in range(50 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.02)
    source.replace(target)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. But it is all that some network file systems have.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def shared_lock(path: Path) -> Iterator[None]:
    """Hold `<path>.lock` as Honcho's plugins do. Not re-entrant.

    filelock cannot stand in: it writes more than a pid, and has its own idea of a stale lock.
    """
    lock = path.with_name(path.name + ".lock")
    _make_folders(lock.parent)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while not _create(lock):
        _remove_if_stale(lock)
        if time.monotonic() > deadline:
            raise ConfigError(f"Another program is changing {path}. Try again; if none is, delete {lock}.")
        time.sleep(0.01)
    released = threading.Event()
    try:
        threading.Thread(target=_keep_fresh, args=(lock, released), daemon=True).start()
        yield
    finally:
        released.set()
        # After a long suspend, the lock may be someone else's.
        with suppress(FileNotFoundError):
            if lock.read_bytes() == b"%d" % os.getpid():
                lock.unlink()


def _create(lock: Path) -> bool:
    try:
        with open(lock, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(b"%d" % os.getpid())
    except FileExistsError:
        return False
    except PermissionError:
        # How Windows reports a file that is being deleted.
        if sys.platform == "win32":
            return False
        raise
    return True


def _is_stale(lock: Path) -> bool:
    try:
        return abs(time.time() - lock.lstat().st_mtime) > LOCK_STALE_SECONDS
    except OSError:
        return False


def _remove_if_stale(lock: Path) -> None:
    if not _is_stale(lock):
        return
    # Waiters take turns, or the second would remove the lock that the first has just taken.
    turn = lock.with_name(lock.name + ".takeover")
    if _create(turn):
        try:
            if _is_stale(lock):
                lock.unlink(missing_ok=True)
        finally:
            turn.unlink(missing_ok=True)
    elif _is_stale(turn):
        turn.unlink(missing_ok=True)


def _keep_fresh(lock: Path, released: threading.Event) -> None:
    """A slow token refresh must not look like a crash."""
    while not released.wait(LOCK_STALE_SECONDS / 6):
        with suppress(OSError):
            os.utime(lock)
