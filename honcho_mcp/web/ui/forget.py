"""Forgetting, after a preview, and what is left afterwards."""

from starlette.responses import Response

from honcho_mcp.config.errors import Refusal
from honcho_mcp.memory import dialogues
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.memory.forget import forgetting, previews
from honcho_mcp.memory.forget.rebuilding import Costs
from honcho_mcp.memory.profile import card
from honcho_mcp.memory.review import conversations, matches, mentions, remains, selection
from honcho_mcp.memory.review.selection import Checklist
from honcho_mcp.results import lines, rebuilding
from honcho_mcp.results.forgetting import in_short
from honcho_mcp.scope import handles
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.page_request import PageRequest, Routes
from honcho_mcp.web.ui.search import show_entries, sought

_LEFT_SHOWN = 10
# Each conversation's title takes several queries.
_MOST_TITLED = 200


async def preview(request: PageRequest) -> Response:
    """Of what `id` stands for, of the `pick`s, or of `all` that a search finds."""
    scope, identifier = await connect(request.caller, SessionHints()), request.field("id")
    words, is_all = request.field("q"), bool(request.field("all"))
    if identifier:
        try:
            found = await dialogues.look_up(scope, identifier, "forgotten")
        except Refusal:
            return request.show("gone", status=404, is_known=False)
        if isinstance(found, Dialogue):
            return await _preview_whole(request, found)
        wanted = [found.public_id]
    elif is_all:
        wanted = [hit.public_id for hit in (await matches.find(request.caller, sought(request))).sure]
    elif not (wanted := request.fields("pick")):
        return _done(request, "Nothing was ticked. Tick what you want to forget.", "/search")
    if not (picked := await scope.read(lambda db: selection.named(db, scope, wanted))):
        return request.show("gone", is_known=True)
    await selection.copy_replies(scope, picked)
    near = await selection.neighbours(scope, picked, words) if words else []
    if identifier:
        return await _show(request, await selection.preview(scope, picked, offered=near))
    is_whole_topic = is_all and not (request.field("after") or request.field("before"))
    alike = await selection.alike(scope, picked + near, words) if is_whole_topic else []
    return await _show(request, await selection.preview(scope, picked, near, alike))


async def _show(request: PageRequest, shown: Checklist) -> Response:
    listed = [item.entry for item in shown.items[:_MOST_TITLED]]
    costs = await _costs(request.scope, shown.costs)
    return await show_entries(request, "forget", request.field("q"), listed, shown=shown, **costs)


async def _costs(scope: Scope, costs: Costs) -> dict[str, object]:
    open_choices = rebuilding.to_choose(costs).items()
    choices = await scope.read(
        lambda db: [(conversations.titled(db, scope, Dialogue(name)), cost) for name, cost in open_choices]
    )
    return {"choices": choices, "rebuilt_by_default": len(costs) - len(choices)}


async def forget(request: PageRequest) -> Response:
    if request.field("whole"):
        return await _forget_whole(request)
    if not (ticked := request.fields("item")):
        return await _back(request, "Nothing was ticked, so nothing was forgotten.")
    scope, rebuild = await connect(request.caller, SessionHints()), request.field("rebuild") == "yes"
    outcome = await selection.forget(scope, ticked, request.field("token"), rebuild=rebuild)
    if isinstance(outcome, Checklist):
        return await _show(request, outcome)
    if request.field("q") and not request.field("id"):
        return _done(request, in_short(outcome), "/forgotten")
    return await _back(request, in_short(outcome))


def _done(request: PageRequest, outcome: str, path: str) -> Response:
    """Keeps the person's place in their search."""
    place = {name: request.field(name) for name in ("q", "after", "before", "page")}
    return request.done(outcome, path, **place)


async def _back(request: PageRequest, outcome: str) -> Response:
    """To the search or the conversation that the person came from, if anything is left to see there."""
    if request.field("q"):
        return _done(request, outcome, "/search")
    scope, name = request.scope, request.field("in")
    has_page = await scope.read(lambda db: conversations.has_page(db, scope, name))
    if has_page:
        return request.done(outcome, "/session", name=name, page=request.field("page"))
    return request.done(outcome, "/sessions")


async def _preview_whole(request: PageRequest, dialogue: Dialogue) -> Response:
    if dialogue.is_forgotten:
        return request.show("gone", is_known=True)
    shown = await forgetting.preview(request.caller, SessionHints(), forgetting.Wanted(dialogue.name))
    return await _show_whole(request, shown)


async def _show_whole(request: PageRequest, shown: forgetting.Preview) -> Response:
    scope, whole = shown.target.scope, shown.target.wholes[0]
    if whole.dialogue.chat and not whole.row_ids:
        return request.show("gone", is_known=True)
    about = await scope.read(lambda db: conversations.titled(db, scope, whole.dialogue))
    costs = await _costs(scope, shown.costs)
    return await show_entries(request, "forget_whole", "", [], shown=shown, whole=whole, about=about, **costs)


async def _forget_whole(request: PageRequest) -> Response:
    scope, name, token = request.scope, request.field("whole"), request.field("token")
    wanted = forgetting.Wanted(name, rebuild=request.field("rebuild") == "yes")
    earlier = await scope.read(lambda db: previews.get(db, scope, token))
    if name in scope.visibility.forgotten or (earlier and earlier.is_used):
        return request.done(in_short([]), "/sessions")
    if earlier is None or name not in earlier.ids:
        return await _preview_whole(request, Dialogue(*handles.split(name)))
    outcome = await forgetting.forget(request.caller, SessionHints(), wanted, token)
    if isinstance(outcome, forgetting.Preview):
        return await _show_whole(request, outcome)
    return request.done(in_short(outcome.parts), "/sessions")


async def show_forgotten(request: PageRequest) -> Response:
    """What is left of a topic, by searching for it again, and what Honcho holds of anything forgotten."""
    words = request.field("q")

    async def search_again() -> matches.Matches | None:
        return await matches.find(request.caller, sought(request)) if words else None

    found, left = await gather(search_again(), remains.find(request.caller))
    hits = found.sure[:_LEFT_SHOWN] if found else []
    also = await in_thread(mentions.find, found, words) if found else None
    on_card = {digest: line for digest, line in (left.card or {}).items() if mentions.holds_any(words, line)}
    page = {"found": found, "left": left, "hits": hits, "also": also, "mentioning": on_card}
    return await show_entries(request, "forgotten", words, hits + (also.partial if also else []), **page)


async def forget_unfinished(request: PageRequest) -> Response:
    is_scrubbed = await mentions.forget_unfinished(request.scope, request.field("turn"), request.field("q"))
    return _done(request, lines.sentences("That is forgotten.", lines.traces(is_scrubbed)), "/forgotten")


async def rebuild(request: PageRequest) -> Response:
    is_done = await remains.rebuild(request.caller, request.fields("session"))
    outcome = "Honcho no longer holds those messages." if is_done else "They are being taken out of Honcho."
    return _done(request, outcome, "/forgotten")


async def remove_from_card(request: PageRequest) -> Response:
    await card.change_line(request.caller, request.field("line"))
    return _done(request, "That line is off Honcho's card.", "/forgotten")


ROUTES = Routes(
    pages={"/forget": preview, "/forgotten": show_forgotten},
    forms={
        "/forget": forget,
        "/forgotten/rebuild": rebuild,
        "/forgotten/card": remove_from_card,
        "/forgotten/turn": forget_unfinished,
    },
)
