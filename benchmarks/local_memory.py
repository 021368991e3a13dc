"""A memory in local mode for the search benchmarks, filled and asked the way a user would."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from mcp import Client, StdioServerParameters

_COMMAND = str(Path(sys.executable).with_name("honcho-mcp"))


class LocalMemory:
    def __init__(self, home: Path, messages: Iterable[dict[str, str]], *, by_meaning: bool = True) -> None:
        """A home that was filled before is used as it is."""
        self._home = home
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("HONCHO_")}
        self._env |= {"HONCHO_CONFIG_DIR": str(home), "HONCHO_MCP_MODE": "local", "TZ": "UTC"}
        self._env["HONCHO_MCP_SEMANTIC_SEARCH"] = str(by_meaning).lower()
        history = home / "history.jsonl"
        if not (is_filled := home / "filled").exists():
            with history.open("w", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(message)}\n" for message in messages)
            self.run("import", str(history), "--yes", "--local")
            is_filled.touch()
        if by_meaning:
            self.run("index")

    def run(self, *arguments: str, stdin: str = "") -> list[bytes]:
        """The lines that the command prints."""
        command = [_COMMAND, *arguments]
        return subprocess.check_output(
            command, input=stdin.encode(), env=self._env, cwd=self._home
        ).splitlines()

    def client(self) -> Client:
        return Client(StdioServerParameters(command=_COMMAND, env=self._env, cwd=self._home))


async def search(client: Client, query: str, limit: int) -> list[str]:
    """The ids of the hits."""
    return await entries_in(client, "honcho_search", {"query": query, "limit": limit})


async def entries_in(client: Client, tool: str, arguments: dict[str, object]) -> list[str]:
    """The ids of those that the result lists."""
    result = await client.call_tool(tool, arguments)
    text = result.content[0].text
    if result.is_error:
        raise RuntimeError(text)
    return re.findall(r"^\[([\w-]+)\] ", text, re.MULTILINE)
