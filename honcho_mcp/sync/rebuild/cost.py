"""What a rebuild would cost, as far as a few requests can tell."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from honcho_mcp.sync import remote
from honcho_mcp.sync.message_metadata import is_foreign
from honcho_mcp.sync.rebuild import listing, selection
from honcho_mcp.sync.rebuild.listing import Listing
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.workspace import PAGE_SIZE

# Enough to tell whether it is large. The tokens of further pages are estimated.
_PAGES_READ = selection.MOST_MESSAGES // PAGE_SIZE + 1


@dataclass(frozen=True)
class Cost:
    messages: int
    tokens: int
    derived_facts: int
    has_other_writers: bool

    @property
    def needs_consent(self) -> bool:
        return self.has_other_writers or selection.is_large(self.messages, self.tokens)


async def estimate(route: Route, session: str, doomed: Collection[str] = ()) -> Cost:
    """`doomed` are the public ids of messages that are about to be forgotten."""
    honcho, present = route.honcho, await route.present_id(session)
    messages, tokens, derived, has_other_writers = 0, 0, 0, False
    for honcho_id in await route.every_id(session):
        if honcho_id != present and not await honcho.find(endpoints.SESSIONS, honcho_id):
            continue
        page = await honcho.messages(honcho_id)
        read = page.items
        for number in range(2, min(page.pages, _PAGES_READ) + 1):
            read += (await honcho.messages(honcho_id, page=number)).items
        found = Listing(honcho_id, [it for it in read if remote.message_id(it) not in doomed], [], None)
        kept = (await route.runtime.read(partial(selection.kept, route=route, found=found))).messages
        if read and (honcho_id == present or len(kept) < len(read)):
            unread = max(page.total - len(read), 0)
            messages += len(kept) + unread
            tokens += sum(it.token_count for it in kept) + unread * sum(it.token_count for it in read) // len(
                read
            )
            derived += await listing.count_derived(honcho, honcho_id)
            has_other_writers |= any(map(is_foreign, read))
    return Cost(messages, tokens, derived, has_other_writers)
