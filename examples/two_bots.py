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
class Chat:
    bot: str
    memory: Client
    where: dict[str, object]
    session: str = ""
    last_reply: str = ""

    async def call(self, tool: str, **arguments: object) -> str:
        result = await self.memory.call_tool(tool, {"agent": self.bot, "session": self.session, **arguments})
        if result.is_error:
            raise RuntimeError(result.content[0].text)
        return result.content[0].text

    async def hears(self, message: str, **more: object) -> None:
        """The one call of a turn. A real Bot would now write its answer from the result."""
        if not self.session:
            more |= self.where
        context = await self.call("honcho_turn", message=message, last_reply=self.last_reply, **more)
        self.session = context.splitlines()[0].removeprefix("session: ")
        print(f"== {self.bot} hears: {message or more['query']}\n{context}\n")

    async def answers(self, reply: str, *, is_worth_keeping: bool = False) -> None:
        """An answer goes with the next turn, or at once if it must not be lost when the chat ends."""
        self.last_reply = reply
        print(f"-- replies: {reply}\n")
        if is_worth_keeping:
            print(await self.call("honcho_record_turn", reply=reply), end="\n\n")


async def main(folder: str) -> None:
    settings = {"HONCHO_CONFIG_DIR": folder, "HONCHO_MCP_MODE": "local", "HONCHO_PEER_NAME": "dana"}
    # These servers end too soon to download the embedding model.
    settings["HF_HUB_OFFLINE"] = "1"
    server = StdioServerParameters(command=sys.executable, args=["-m", "honcho_mcp"], env=settings)
    async with Client(server) as first, Client(server) as second:
        # A direct chat. What one Bot is told, the other can recall.
        chat = Chat("Miso", first, {"direct": True})
        await chat.hears(
            "I fly to Porto on Friday. It's a surprise for Lee.", facts=["Flies to Porto on Friday"]
        )
        await chat.answers("Your secret is safe.")
        await chat.hears("Thanks!")

        # A group. Both Bots report Lee's message, which is stored once. The surprise stays out of it.
        for bot, memory in (("Miso", first), ("Atlas", second)):
            chat = Chat(bot, memory, {"group": "Family"})
            await chat.hears("Dinner on Friday? I can't eat shellfish.", speaker="Lee")

        # A routine. It recalls both conversations, and has no words of Dana's to record.
        run = Chat("Atlas", second, {"routine": "Morning brief"})
        await run.hears("", query="Friday")
        await run.answers("Your flight clashes with dinner.", is_worth_keeping=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        anyio.run(main, temporary)
