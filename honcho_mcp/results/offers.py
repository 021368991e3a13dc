"""The workspaces and peers of the person's other Honcho tools, and how to take one."""

import shlex

from honcho_mcp.config.settings import CLOUD_URL
from honcho_mcp.config.values import without_userinfo
from honcho_mcp.results import lines
from honcho_mcp.results.lines import Reader
from honcho_mcp.scope.offers import Contents, Offer, Offers

CONSEQUENCE = "Your other hosts and machines follow that choice. What is recorded stays where it is."


def listing(offers: Offers, reader: Reader) -> list[str]:
    rows = [f"{described(offer)} {step(offer, reader)}" for offer in offers.others]
    return rows + ([in_use(offers)] if rows and offers.contents else [])


def described(offer: Offer) -> str:
    names = ", ".join(lines.flat(tool.name or "the shared config") for tool in offer.tools)
    server = f" at {without_userinfo(offer.sign_in_to)}" if offer.sign_in_to else ""
    peer = f", as {offer.peer}" if offer.peer else ""
    workspace = f"{offer.workspace}{server}{peer}{_held(offer.contents)}"
    return f"Other Honcho tools ({names}) use the workspace {workspace}."


def in_use(offers: Offers) -> str:
    return f"honcho-mcp uses the workspace {offers.workspace}{_held(offers.contents)}."


def step(offer: Offer, reader: Reader) -> str:
    if reader == "model" and not offer.sign_in_to:
        peer = f" and `user_peer: {offer.peer}`" if offer.peer else ""
        arguments = f"`workspace: {offer.workspace}`{peer}"
        return f"Ask the person whether to use it too. Only on their yes, pass {arguments}."
    peer_option = ["--user-peer", offer.peer] if offer.peer else []
    commands = [["setup", "--workspace", offer.workspace, *peer_option]]
    if server := offer.sign_in_to:
        commands.insert(0, ["login", *(["--url", without_userinfo(server)] if server != CLOUD_URL else [])])
    run = ", then ".join(f"`honcho-mcp {shlex.join(words)}`" for words in commands)
    return f"To use it too, {'the person can ' * (reader == 'model')}run {run}."


def _held(contents: Contents | None) -> str:
    if contents is None:
        return ""
    return f": {lines.counted(contents.sessions, 'session')} and {lines.counted(contents.facts, 'fact')}"
