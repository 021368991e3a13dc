"""Keeps a hook's recall short, since its host waits for it and each hook loads everything anew."""

import math
import threading
import time
from dataclasses import replace
from pathlib import Path

from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.hooks.conversation import HookConversation
from honcho_mcp.hosts.hooks.events import STARTED
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.memory.context import recall
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import embedder
from honcho_mcp.upstream.certificates import tls_context

# News that takes longer is left to the next pull. On a slow or busy machine our own work is most of that
# time, so there it is a share of what the process has taken so far.
_NEWS_SECONDS, _NEWS_SHARE = 0.17, 0.4
# For so long, a start's news serves the prompt that follows it.
_FRESH_SECONDS = 10
# For so long, hooks do without a Honcho that has kept one waiting for all of `recallSeconds`.
_REST_SECONDS = 60


async def recalled(
    conversation: HookConversation, scope: Scope, where: SessionHints, request: recall.ContextRequest
) -> recall.Recalled:
    runtime, link, slow_mark = scope.caller.runtime, scope.identity.link, data_dir() / "honcho-was-slow"
    is_start = conversation.event.kind == "start"
    if link:
        state = await scope.read(lambda db: pulls.state(db, scope.identity.unheld.account.id))
        if conversation.is_in_a_hurry:
            has_news = not is_start and abs(runtime.clock() - (state.news_at or 0)) < _FRESH_SECONDS
            request = request._replace(skips_honcho=_age(slow_mark) < _REST_SECONDS, skips_news=has_news)
        if (is_start or state.caught_up_at is None) and not request.skips_honcho:
            # Reading the certificates releases the GIL, so it costs nothing beside the client's imports.
            threading.Thread(target=tls_context, daemon=True).start()
            # The client first, so that the model loads while the requests are under way.
            await runtime.workspace(link, scope.identity.workspace, scope.settings)
    if scope.settings.recall_mode != "tools":
        threading.Thread(target=embedder.for_settings, args=[scope.settings], daemon=True).start()
    began = time.monotonic()
    if conversation.is_in_a_hurry:
        patience = min(max(_NEWS_SECONDS, _NEWS_SHARE * (began - STARTED)), runtime.timings.news_wait)
        runtime.timings = replace(runtime.timings, news_wait=patience)
    found = await recall.in_scope(scope, where, request)
    failure = found.failure or found.scope.failure
    if failure and failure.kind == "too_slow" and time.monotonic() - began >= scope.settings.recall_seconds:
        slow_mark.touch(mode=0o600)
    return found


def _age(mark: Path) -> float:
    try:
        return abs(time.time() - mark.stat().st_mtime)
    except OSError:
        return math.inf
