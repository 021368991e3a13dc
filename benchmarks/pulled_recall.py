"""Compares recall from a caught-up copy with asking Honcho live.

    python benchmarks/pulled_recall.py --honcho URL --locomo locomo.json [--live COMMAND]

Each conversation goes straight into a new workspace, and `sync` copies it to an empty home. The figures mean
something only where Honcho has a real embedding model behind it.
"""

import argparse
import re
import shlex
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean

from recall_quality import beam, locomo
from rig import Relay, StdioServer
from workbench import LONGEST_SYNC, Home

_HITS = 10


def recalls(conversation, folder, relay, live_command):
    """For each way to ask, the share of each question's evidence in its result."""
    home, empty = Home(folder, relay.url), Home(folder)
    home.env["HONCHO_PEER_NAME"] = next(it["peer"] for it in conversation.messages if it["role"] == "user")
    honcho = home.history(relay.honcho_url)
    source_of = honcho.add(conversation.messages)
    home.run("sync", "--timeout", LONGEST_SYNC)
    home.run("index")

    def shares(ask):
        found = ((set(map(source_of.get, ask(it.text))), it.evidence) for it in conversation.questions)
        return [len(hits & evidence) / len(evidence) for hits, evidence in found]

    yield "Honcho's own search", shares(lambda query: [it["id"] for it in honcho.search(query, _HITS)])
    with ExitStack() as stack:
        servers = {"copy": stack.enter_context(home.stdio())}
        if live_command:
            env = home.env | {name: empty.env[name] for name in ("HOME", "USERPROFILE")}
            servers["live"] = stack.enter_context(StdioServer(shlex.split(live_command), env))
        for name, server in servers.items():
            yield f"honcho_search, {name}", shares(partial(_ids, server, "honcho_search", limit=_HITS))
            yield f"A context, {name}", shares(partial(_ids, server, "honcho_get_context"))
        with relay.down():
            search = partial(_ids, servers["copy"], "honcho_search", limit=_HITS)
            yield "honcho_search, copy, Honcho down", shares(search)


def _ids(server, tool, query, **arguments):
    return re.findall(r"(?m)^\[([\w-]+)\] ", server.call(tool, query=query, **arguments))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--honcho", required=True, metavar="URL", help="a keyless Honcho, over plain HTTP")
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="conversations in LoCoMo's JSON format")
    parser.add_argument("--beam", type=Path, metavar="FOLDER", nargs="+", help="BEAM chats, a folder each")
    parser.add_argument("--live", metavar="COMMAND", help="starts a honcho-mcp that keeps no copy, as 0.1.0")
    parser.add_argument("--conversations", type=int, metavar="N", help="only the first N")
    parser.add_argument("--questions", type=int, metavar="N", help="only the first N of each")
    options = parser.parse_args()
    if bool(options.locomo) == bool(options.beam):
        parser.error("give --locomo or --beam")
    conversations = list(locomo(options.locomo, "agent") if options.locomo else map(beam, options.beam))
    relay, by_way = Relay(options.honcho, 0), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for conversation in conversations[: options.conversations]:
            conversation.questions = conversation.questions[: options.questions]
            for way, shares in recalls(conversation, folder, relay, options.live):
                by_way[way] += shares
    for way, shares in sorted(by_way.items()):
        print(f"{way:34} {mean(shares):.3f} over {len(shares)} questions")


if __name__ == "__main__":
    main()
