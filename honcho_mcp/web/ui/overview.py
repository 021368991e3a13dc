"""The first page."""

from collections.abc import Iterator, Sequence

from starlette.responses import Response

from honcho_mcp.memory import browsing
from honcho_mcp.memory.connect import locate
from honcho_mcp.memory.status import status
from honcho_mcp.results.status import freshness, notes
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.page_request import PageRequest, Routes

_CHART_DAYS = 30
_RECENT_SESSIONS = 3
# One message beside a day of thousands must still show.
_LEAST_BAR_HEIGHT = 2.0
_BAR_GAP = 0.25


async def show_overview(request: PageRequest) -> Response:
    report = await status(request.caller)
    # Asking Honcho may have settled whose account this is.
    request.scope = await in_thread(locate, request.caller, SessionHints(), touches_memory=False)
    days = await in_thread(browsing.activity, request.scope, _CHART_DAYS)
    sessions = await in_thread(browsing.sessions, request.scope, size=_RECENT_SESSIONS)
    pin_count = await in_thread(browsing.count, request.scope, "pin")
    return request.show(
        "overview",
        state=report.state,
        notes=notes(report, "page"),
        freshness=freshness,
        days=days,
        bars=_bars(days),
        sessions=sessions,
        pins=pin_count,
    )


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


ROUTES = Routes(pages={"/": show_overview})
