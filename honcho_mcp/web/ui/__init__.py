"""The pages where a person sees and changes what is remembered."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import Caller
from honcho_mcp.web.once import once
from honcho_mcp.web.pages import ONCE, is_cross_site
from honcho_mcp.web.ui import approvals, conversations, facts, forget, overview, search, status
from honcho_mcp.web.ui.page_request import Admit, PageRequest, View

_CallerOf = Callable[[Request], Awaitable[Caller | Response]]
_AREAS = (overview, facts, conversations, search, forget, approvals, status)
_CROSS_SITE = "Another site sent that form, so nothing was changed. Make the change on these pages."
_FAULT = "This is a fault in honcho-mcp. Try again; if it stays, report it with what its log says."


def ui_app(
    caller_of: _CallerOf, links: Mapping[str, str] | None = None, admit: Admit | None = None
) -> Starlette:
    """Works under any mount prefix.

    `caller_of` gives the person who is asking, or the response for someone who is not signed in.
    `links`, by their labels, are added to the top of every page.
    `admit` is asked before any workspace but the usual one is used.
    """

    def route(methods: list[str], path: str, view: View) -> Route:
        async def endpoint(request: Request) -> Response:
            is_form = request.method == "POST"
            caller = await caller_of(request)
            if isinstance(caller, Response):
                return caller
            page_request = PageRequest(request, caller, links)
            if is_form and is_cross_site(request):
                return page_request.problem(_CROSS_SITE, 403, "Not sent from this page")
            try:
                await page_request.begin(admit)
                if not is_form:
                    return await view(page_request)
                nonce, post = page_request.field(ONCE), [caller.owner.name, path, page_request.sent]
                act = partial(view, page_request)
                return await once(caller.runtime, nonce, post, act, dump=_if_done, load=_done_again)
            except UserError as error:
                return page_request.problem(explain(error, "page"))
            except Exception as error:
                # Left to the server, the error's text would be logged, and it may quote a message.
                log_crash("page crashed", error)
                return page_request.problem(_FAULT, 500)

        return Route(path, endpoint, methods=methods)

    routes = [route(["GET"], *each) for area in _AREAS for each in area.ROUTES.pages.items()]
    routes += [route(["POST"], *each) for area in _AREAS for each in area.ROUTES.forms.items()]
    app = Starlette(routes=[*routes, route(["GET", "POST"], "/{unknown:path}", _no_such_page)])
    # That redirect is built from Host, which a proxy may have set to the address behind it.
    app.router.redirect_slashes = False
    return app


def _if_done(response: Response) -> list[tuple[str, str]] | None:
    """A form that shows a page, such as a preview or an error, has changed nothing."""
    return response.headers.items() if response.status_code == 303 else None


def _done_again(headers: list[tuple[str, str]]) -> Response:
    return Response(status_code=303, headers=dict(headers))


async def _no_such_page(request: PageRequest) -> Response:
    return request.problem("There is nothing at this address. Choose a page above.", 404, "No such page")
