"""Structured logs on stderr. Callers pass ids and counts, never message text or credentials."""

import logging
import os
import sys
import traceback
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger


@cache
def logger() -> "FilteringBoundLogger":
    """Each line also has what `structlog.contextvars` holds: the ids of the request and the call."""
    # Imported on first use: a hook and the tool list seldom log, and have no time to spare.
    import structlog

    wanted = os.environ.get("HONCHO_MCP_LOG_LEVEL", "").upper()
    level = logging.getLevelNamesMapping().get(wanted, logging.INFO)
    processors: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.JSONRenderer(),
    ]
    filtering = structlog.make_filtering_bound_logger(level)
    wrapped = structlog.wrap_logger(structlog.PrintLogger(sys.stderr), processors, filtering)
    return cast("FilteringBoundLogger", wrapped.bind())


def log_crash(event: str, error: BaseException) -> None:
    """Logs where an error arose but not its text, which may quote what a user wrote."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[-8:]]
    logger().error(event, error=type(error).__name__, at=places)


class LibraryLogs(logging.Handler):
    """Libraries quote requests in their messages, so only the place is kept."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            log_crash(f"error in {record.name}", record.exc_info[1])
        else:
            place = f"{record.filename}:{record.lineno}"
            logger().log(record.levelno, f"message from {record.name}", at=place)
