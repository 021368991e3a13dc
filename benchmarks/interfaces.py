"""Every tool: the default ones call by call, and the other toolsets in summary."""

import json
from statistics import median

from rig import Stopwatch, holding, require_all
from workbench import TOPIC, USER, exchanges, talk_about_topic

from honcho_mcp.tools.toolsets import TOOLSETS

_FORGETTINGS = 3
_DELETE = "delete_session"
# One starts reasoning over the whole workspace, and Honcho 3.0.12 lacks the others.
_LEFT_OUT = ("schedule_dream", "get_derived_conclusions", "workspace_chat")


def tools(home, start, rounds):
    """Medians in milliseconds. `start` gives the home's server."""
    watch, texts, doomed = Stopwatch(home.settle), exchanges(seed=9), []
    with start(home) as server:

        def sample(tool, case="", **arguments):
            label = f"`{tool}`{case and f', {case}'}"
            return watch(label, server.call, tool, session=session, **arguments)

        # Loads what is loaded on first use.
        server.call("honcho_turn", message=next(home.queries), conversation_id="warm-up")
        for number in range(rounds):
            (said, reply), (more, answer), (stated, _) = next(texts), next(texts), next(texts)
            session = None
            first = sample("honcho_turn", "a chat's first", message=said, conversation_id=f"c{number}")
            session = first.split()[1]
            sample("honcho_turn", "later", message=more, last_reply=reply)
            sample("honcho_turn", "with a fact", message=stated, last_reply=answer, facts=[stated[:120]])
            sample("honcho_get_context", query=next(home.queries))
            sample("honcho_get_context", "no query")
            said, reply = next(texts)
            recorded = sample("honcho_record_turn", user_message=said, reply=reply)
            hit = holding(sample("honcho_search", query=next(home.queries)), r"(?m)^\[([\w-]+)\] ")
            sample("honcho_read", "recent chats")
            sample("honcho_read", "a chat", id="assistant-conv-1")
            sample("honcho_read", "a search's hit", id=hit)
            sample("honcho_chat", query=next(home.queries))
            fact = holding(sample("honcho_remember", content=f"{number} {said[:120]}"), r"f_\w+")
            sample("honcho_list_conclusions")
            sample("honcho_get_representation")
            sample("honcho_pin", action="list")
            for tool in ("honcho_setup", "honcho_status", "honcho_get_config"):
                sample(tool)
            sample("honcho_set_config", key="contextTokens", value=str(1200 + number % 2))
            doomed.append((holding(recorded, r"m_\w+"), fact))
        # Last, because the journal's files are rewritten soon after.
        for message, fact in doomed[:_FORGETTINGS]:
            sample("honcho_delete_conclusion", id=fact)
            talk_about_topic(server, texts)
            for case, wanted in (("a message", {"id": message}), ("a topic", {"about": TOPIC})):
                token = holding(sample("honcho_forget", f"preview of {case}", **wanted), r"confirm: (\S+)")
                holding(sample("honcho_forget", case, confirm=token, **wanted), "Forgot")
    require_all((tool.name for tool in TOOLSETS["memory"]()), server.called)
    return watch.medians()


def toolsets(home, rounds):
    """Of the medians in milliseconds of a toolset's calls, the middle one and the highest."""
    watches = {name: Stopwatch(home.settle) for name in ("`skills`", "`api`, reads", "`api`, writes")}
    with home.stdio("--toolsets", "api,skills") as server:
        for number in range(rounds):
            for action, arguments in {
                "create": {"description": "Brews tea", "content": "Boil the water."},
                "view": {},
                "patch": {"old_text": "Boil", "new_text": "Heat"},
                "update": {"content": "Pour the water."},
                "delete": {},
            }.items():
                arguments |= {"action": action, "name": "tea"}
                watches["`skills`"](action, server.call, "skill_manage", **arguments)
            if home.honcho_url:
                _api_round(server, number, watches)
        # Last, since `chat` is refused until Honcho has purged a deleted session.
        for number in range(rounds if home.honcho_url else 0):
            watches["`api`, writes"](_DELETE, server.call, _DELETE, session_id=f"api-{number}")
    figures = {}
    for name, watch in watches.items():
        if medians := watch.medians().values():
            figures |= {f"{name}, median": median(medians), f"{name}, slowest": max(medians)}
    return figures


def _api_round(server, number, watches):
    """Each tool but the deletion of a session once, with its required arguments."""
    scope, session = f"scope-{number}", f"api-{number}"
    given = {"peer_id": USER, "target_peer_id": USER, "peer_ids": [USER], "peers": [USER], "query": "tea"}
    given |= {"session_id": session, "session_ids": [session], "scope_id": scope, "metadata": {"n": number}}
    given |= {"messages": [{"peer_id": USER, "content": f"Tea at {number}"}], "peer_card": ["Drinks tea"]}
    given["conclusions"] = [f"Has tea at {number}"]
    last = ("remove_session_from_scope", "remove_peers_from_session", "delete_conclusion")
    api = {tool.name: tool for tool in TOOLSETS["api"]() if tool.name not in (*_LEFT_OUT, _DELETE)}
    # What makes something comes before what uses it.
    first = sorted(api.keys() - last, key=lambda it: (api[it].effect == "reads", "create" not in it, it))
    for name in (*first, *last):
        arguments = {key: given[key] for key in api[name].listing["inputSchema"].get("required", ())}
        watch = watches[f"`api`, {'reads' if api[name].effect == 'reads' else 'writes'}"]
        watch(name, server.call, name, **arguments)
        if name == "add_messages_to_session":
            given["message_id"] = _first_id(server.call("get_session_messages", session_id=session))
        elif name == "create_conclusions":
            given["conclusion_id"] = _first_id(server.call("list_conclusions", peer_id=USER))
            given["conclusion_ids"] = [given["conclusion_id"]]


def _first_id(result):
    return next(each for each in json.loads(result).values() if isinstance(each, list))[0]["id"]
