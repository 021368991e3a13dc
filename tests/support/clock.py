"""A clock that a test can move, in its own process and in those that it starts."""

import os
import time
from pathlib import Path

_NO_SHIFT = 10**9


class MovableClock:
    """Keeps its shift in a file's time, which is read and written in one step."""

    def __init__(self, file):
        self.file = Path(file)

    def __call__(self):
        return time.time() + self._shift()

    def move(self, seconds):
        """On, or back, from where it is. It goes on running."""
        moved = _NO_SHIFT + self._shift() + seconds
        new = self.file.with_suffix(".new")
        new.touch()
        os.utime(new, (moved, moved))
        new.replace(self.file)

    def _shift(self):
        try:
            return self.file.stat().st_mtime - _NO_SHIFT
        except FileNotFoundError:
            return 0
