"""`/health`: whether this replica can serve. Honcho is left out, since recording goes on without it."""

from functools import partial

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from honcho_mcp.journal.database import JournalError
from honcho_mcp.scope.runtime import in_own_thread
from honcho_mcp.web.service import Service


class Health:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._reading: anyio.Future[bool] | None = None

    async def answer(self, request: Request) -> Response:
        runtime = self._service.runtime
        timings, is_readable = runtime.timings, False
        # Requests share a read, so that they do not pile up while the database is silent.
        if self._reading is None:
            self._reading = anyio.Future()
            runtime.in_background(object(), partial(self._read, self._reading))
        with anyio.move_on_after(timings.healthy_read):
            is_readable = await self._reading
        if not is_readable:
            return JSONResponse({"status": "journal unavailable"}, 503)
        if self._service.journal.longest_wait() > timings.healthy_wait:
            return JSONResponse({"status": "journal locked"}, 503)
        return JSONResponse({"status": "ok"})

    async def _read(self, reading: anyio.Future[bool]) -> None:
        try:
            await in_own_thread(self._service.machine_settings, abandon_on_cancel=True)
            reading.return_value = True
        except JournalError:
            reading.return_value = False
        finally:
            self._reading = None
