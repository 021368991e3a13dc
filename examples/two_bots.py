"""Two Bots share one person's memory across a direct chat, a group and a routine.

    uv run python examples/two_bots.py

It runs in local mode in a temporary folder, so it needs no account and leaves nothing behind.
"""

import sys
import tempfile
from dataclasses import dataclass

import anyio
from mcp import Client, StdioServerParameters


@dataclass
class Bot:
    name: str
    memory: Client

    async def call(self, tool: str, **arguments: str | bool) -> str:
        result = await self.memory.call_tool(tool, arguments)
        if result.is_error:
            raise RuntimeError(result.content[0].text)
        return result.content[0].text

    async def turn(self, heard: str, reply: str, speaker: str = "", **where: str | bool) -> None:
        """The whole loop. A real Bot would write `reply` from `context`."""
        context = await self.call("honcho_get_context", query=heard, agent=self.name, **where)
        session = context.splitlines()[0].removeprefix("session: ")
        said = "" if "routine" in where else heard
        receipt = await self.call(
            "honcho_record_turn",
            session=session,
            agent=self.name,
            speaker=speaker,
            user_message=said,
            reply=reply,
        )
        print(f"== {self.name} hears: {heard}\n{context}\n-- replies: {reply}\n{receipt}\n")


async def main(folder: str) -> None:
    settings = {"HONCHO_CONFIG_DIR": folder, "HONCHO_MCP_MODE": "local", "HONCHO_PEER_NAME": "dana"}
    # These servers end too soon to download the embedding model.
    settings["HF_HUB_OFFLINE"] = "1"
    server = StdioServerParameters(command=sys.executable, args=["-m", "honcho_mcp"], env=settings)
    async with Client(server) as first, Client(server) as second:
        miso, atlas = Bot("Miso", first), Bot("Atlas", second)

        # A direct chat. What one Bot is told, the other can recall.
        await miso.turn(
            "I fly to Porto on Friday. It's a surprise for Lee.", "Your secret is safe.", direct=True
        )

        # A group. Both Bots report Lee's message, which is stored once. The surprise stays out of it.
        for bot, reply in ((miso, "I'll look for a table."), (atlas, "No shellfish, noted.")):
            await bot.turn("Dinner on Friday? I can't eat shellfish.", reply, speaker="Lee", group="Family")

        # A routine. It recalls both conversations, and its prompt is not recorded as Dana's words.
        await atlas.turn(
            "What is planned for Friday?", "Your flight clashes with dinner.", routine="Morning brief"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        anyio.run(main, temporary)
