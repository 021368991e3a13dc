"""`/health`: whether this replica can serve. Honcho is left out, since recording goes on without it."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from honcho_mcp.journal.database import JournalError
from honcho_mcp.web.service import Service


class Health:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._reading: asyncio.Task[bool] | None = None

    async def answer(self, request: Request) -> Response:
        timings = self._service.runtime.timings
        # Requests share a read, so that they do not pile up behind a silent database.
        if self._reading is None or self._reading.done():
            # Not anyio's threads, which may all be waiting their turn to write.
            self._reading = asyncio.create_task(asyncio.to_thread(self._can_read))
        reading = self._reading
        await asyncio.wait([reading], timeout=timings.healthy_read)
        if not (reading.done() and reading.result()):
            return JSONResponse({"status": "journal unavailable"}, 503)
        if self._service.journal.longest_wait() > timings.healthy_wait:
            return JSONResponse({"status": "journal locked"}, 503)
        return JSONResponse({"status": "ok"})

    def _can_read(self) -> bool:
        try:
            self._service.machine_settings()
        except JournalError:
            return False
        return True
