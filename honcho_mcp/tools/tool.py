"""What makes a tool: its description, the model of its arguments, and its handler.

The tool list is served before the use cases and SQLAlchemy have loaded, so a handler imports what it calls.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from inspect import get_annotations
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import anyio

from honcho_mcp.tools.arguments import Arguments, Json, object_schema

if TYPE_CHECKING:
    from mcp.server.context import ServerRequestContext

    from honcho_mcp.scope.caller import Caller
    from honcho_mcp.scope.session_names import SessionHints

T = TypeVar("T")
Effect = Literal["reads", "adds", "changes"]
Handler = Callable[["Call", Any], Awaitable[str]]


@dataclass(frozen=True)
class Call:
    caller: "Caller"
    where: "SessionHints"
    context: "ServerRequestContext[Any, Any]"

    async def with_progress(self, work: Awaitable[T]) -> T:
        """Hosts give up on a call that stays silent."""
        from honcho_mcp.scope.runtime import background_tasks

        async with background_tasks() as tasks:
            tasks.start_soon(self._report, self.caller.runtime.timings.progress)
            return await work

    async def _report(self, interval: float) -> None:
        for seconds in count(0, interval):
            await self.context.session.report_progress(seconds, message="Waiting for Honcho")
            await anyio.sleep(interval)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    effect: Effect
    arguments: type[Arguments]
    handler: Handler
    # Repeating a call does nothing more.
    is_idempotent: bool = True
    # Other names that it answers to, which are not listed.
    aliases: tuple[str, ...] = ()
    # For hosts that would otherwise load it only when the model looks for it.
    is_always_loaded: bool = False

    @property
    def listing(self) -> Json:
        hints = {"readOnlyHint": self.effect == "reads", "openWorldHint": False}
        if self.effect != "reads":
            hints["destructiveHint"] = self.effect == "changes"
        if self.effect == "adds":
            hints["idempotentHint"] = self.is_idempotent
        listing = {"name": self.name, "title": self.title, "description": self.description}
        listing_meta = {"_meta": {"anthropic/alwaysLoad": True}} if self.is_always_loaded else {}
        return {**listing, "inputSchema": object_schema(self.arguments), "annotations": hints, **listing_meta}


def description_of(handler: Callable[..., object]) -> str:
    return " ".join(str(handler.__doc__).split())


def tool(name: str, title: str, effect: Effect, **rest: Any) -> Callable[[Handler], Tool]:
    """Makes a tool of `async (call, arguments: SomeModel)`, whose docstring the model reads."""

    def make(run: Handler) -> Tool:
        return Tool(name, title, description_of(run), effect, get_annotations(run)["arguments"], run, **rest)

    return make
