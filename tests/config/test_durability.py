"""What is asked of the disk. A power cut itself cannot be tested."""

import errno
import os
import sys

import pytest

from honcho_mcp.config.files import write_atomic
from honcho_mcp.journal.backends import Sqlite


def test_the_journal_asks_for_full_syncs(tmp_path):
    engine = Sqlite(tmp_path / "journal.db").engine
    with engine.connect() as db:
        names = ("fullfsync", "checkpoint_fullfsync")
        assert [db.exec_driver_sql(f"PRAGMA {name}").scalar() for name in names] == [1, 1]
    engine.dispose()


@pytest.mark.parametrize(("has_full_sync", "expected"), [(True, "full"), (False, "plain")])
def test_macos_flushes_a_file_before_the_rename_and_its_folder_after(
    tmp_path, monkeypatch, has_full_sync, expected
):
    fcntl = pytest.importorskip("fcntl")
    path, synced = tmp_path / "config.json", []

    def full_sync(_, command):
        if not has_full_sync or command != fcntl.F_FULLFSYNC:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        synced.append(("full", path.exists()))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", full_sync)
        patch.setattr(os, "fsync", lambda _: synced.append(("plain", path.exists())))
        write_atomic(path, b"{}")
    assert synced == [(expected, False), (expected, True)]
    assert path.read_bytes() == b"{}"
