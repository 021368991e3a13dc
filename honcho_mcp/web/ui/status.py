"""How memory is doing: the connection to Honcho, what waits for it, and how much has been said."""

from collections.abc import Iterator, Sequence

from starlette.responses import Response

from honcho_mcp.memory import browsing, uploading
from honcho_mcp.memory.status import status
from honcho_mcp.results import lines, readiness
from honcho_mcp.results.problems import problems
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes

_CHART_DAYS = 30
# One message beside a day of thousands must still show.
_LEAST_BAR_HEIGHT = 2.0
_BAR_GAP = 0.25


async def show_status(request: PageRequest) -> Response:
    report = await status(request.caller)
    # Asking Honcho may have settled whose account this is.
    scope = request.scope = report.scope
    days = await in_thread(browsing.activity, scope, _CHART_DAYS)
    set_aside, waiting = await in_thread(browsing.backlog, scope)
    return request.show(
        "status",
        state=report.state,
        problems=problems(scope, report.state, report.failure),
        readiness=readiness,
        days=days,
        bars=_bars(days),
        set_aside=set_aside,
        waiting=waiting,
    )


async def retry(request: PageRequest) -> Response:
    count = await in_thread(uploading.retry_set_aside, request.caller)
    await in_thread(uploading.resume, request.caller)
    request.caller.runtime.wake()
    also = f", with {lines.counted(count, 'item')} that Honcho would not take" if count else ""
    return request.done(f"Trying again{also}. Reload to see how it went.", "/backlog")


def _bars(days: Sequence[browsing.Day]) -> Iterator[dict[str, object]]:
    """The activity chart. Lengths are percentages, so that it fits any width."""
    peak = max(day.total for day in days)
    step = 100 / (len(days) - _BAR_GAP)
    for index, day in enumerate(days):
        if day.total:
            height = max(100 * day.total / peak, _LEAST_BAR_HEIGHT)
            lengths = {"x": index * step, "width": step * (1 - _BAR_GAP), "height": height}
            lengths["people_height"] = height * day.people / day.total
            yield {"day": day} | {name: round(length, 2) for name, length in lengths.items()}


ROUTES = Routes(pages={"/backlog": show_status}, forms={"/backlog": retry})
