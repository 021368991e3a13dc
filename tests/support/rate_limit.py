"""A rate limit for the double, and a history whose import runs into it."""

import json
import time
from collections import deque

from tests.support.honcho_double import Fault


def limit(double, per_second, retry_after=None):
    """Answers 429 to a request when that many have been let in during the last second."""
    admitted = deque(maxlen=per_second)

    def is_over(_request):
        now = time.monotonic()
        if len(admitted) == per_second and now - admitted[0] < 1:
            return True
        admitted.append(now)
        return False

    double.inject(Fault.status(429, retry_after), times=None, when=is_over)


def write_history(path, sessions):
    """One message in each of the sessions `old-0`, `old-1`, and so on."""
    said = {"role": "user", "agent": "miso", "created_at": "2026-03-14T09:30:00+00:00"}
    lines = (said | {"session": f"old-{number}", "content": f"Note {number}"} for number in range(sessions))
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
