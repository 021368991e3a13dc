"""Random calls through every tool, from private chats, groups and projects, with spoilt place arguments.

A caller leaves out, garbles or swaps what it should pass. It does not lie: a group never passes another
chat's true session alone, or `direct` alone, since nothing could tell that call from the owner's.
"""

import json
import random
import re
from dataclasses import dataclass, field

import pytest

from tests.support.honcho import HonchoView
from tests.support.machine import session_of

WORD = re.compile(r"zq[a-z]+\d+x")
TEXTS = (
    *("message", "last_reply", "user_message", "reply", "content", "text", "description"),
    *("old_text", "new_text", "display_name"),
)
DRASTIC = [("enabled", "false"), ("saveMessages", "false"), ("redactPatterns", "(?s).+"), ("timezone", "UTC")]


@dataclass
class Actor:
    name: str
    where: dict
    # "private", "confined" or "off"
    kind: str
    session: str = ""
    # What it said in well-formed calls, which no other group may hear.
    words: set = field(default_factory=set)


def garbled(rng, value):
    folder, slash, last = value.rpartition("/")
    cut = rng.randrange(1, len(last)) if len(last) > 1 else 1
    spoilt = rng.choice(
        [last.upper(), last[:-1] or "x", last[:cut] + last[cut - 1 :], f"{last} 2", f" {last} "]
    )
    return rng.choice([folder + slash + spoilt] * 3 + ["current", "default", "null", ""])


class World:
    def __init__(self, host, home, rng):
        self.host, self.rng = host, rng
        self.tools = {tool.name: tool.input_schema for tool in host.do("list_tools").tools}
        direct = {"direct": True} if "direct" in self.tools["honcho_get_context"]["properties"] else {}
        self.actors = [
            Actor("chat", {"agent": "miso", **direct}, "private"),
            Actor("thread", {"agent": "miso", "conversation_id": "p1", **direct}, "private"),
            Actor("brief", {"agent": "atlas", "routine": "Morning brief"}, "private"),
            Actor("shop", {"project": str(home / "shop")}, "private"),
            Actor("diary", {"project": str(home / "diary")}, "off"),
            Actor("house", {"agent": "miso", "group": "Family 🏠"}, "confined"),
            Actor("party", {"agent": "miso", "group": "Family 🎉"}, "confined"),
            Actor("club", {"agent": "atlas", "group": "Book Club"}, "confined"),
            Actor("choir", {"agent": "miso", "group": "Choir", "project": str(home / "songs")}, "confined"),
            Actor("red", {"agent": "miso", "group": "Team", "conversation_id": "red-7"}, "confined"),
            Actor("blue", {"agent": "miso", "group": "Team", "conversation_id": "blue-8"}, "confined"),
        ]
        self.projects = [actor.where["project"] for actor in self.actors if "project" in actor.where]
        self.stories = {}
        self.private = {"zqpin0x", "zqhoncho0x"}
        self.ids, self.count, self.heard_own = ["m_aaaaaaaaaaaa"], 0, 0

    def word(self, actor):
        self.count += 1
        return f"zq{actor.name}{self.count}x"

    def begin(self, actor):
        first = self.rng.choice(["honcho_get_context", "honcho_turn"])
        actor.session = session_of(self.host.call(first, **actor.where))
        self.ids += [actor.session, actor.session.partition("~")[0]]
        for tool in ("honcho_turn", "honcho_record_turn", "honcho_remember"):
            self.call(actor, tool, is_spoilt=False)

    def place(self, actor, tool, is_spoilt):
        rng, listed = self.rng, self.tools[tool]["properties"]
        where = {"session": actor.session, **actor.where}
        if not is_spoilt or rng.random() < 0.7:
            where = {name: value for name, value in where.items() if name in listed}
        for _ in range(rng.randint(1, 4) if is_spoilt else 0):
            texts = [name for name, value in where.items() if isinstance(value, str) and value]
            how = rng.choice(["drop", "drop", "garble", "garble", "move", "swap"])
            if not texts:
                break
            name = rng.choice(texts)
            # The owner's words are not private once the owner's own call has put them in a group.
            names = ["session", "agent", "conversation_id", "routine", "project"]
            other = rng.choice(names + ["group"] * (actor.kind != "private"))
            if how == "drop":
                del where[name]
            elif how == "garble":
                where[name] = garbled(rng, where[name])
            elif where[name] in (actor.session, *(actor.where.get(key) for key in ("group", "project"))):
                value = where.pop(name)
                if how == "swap" and where.get(other) not in (None, actor.where.get("agent")):
                    where[name] = where[other]
                where[other] = value
        if is_spoilt and actor.where.get("group") == where.get("group", "") and rng.random() < 0.3:
            where |= rng.choice([{"session": rng.choice(self.actors).session}, {"direct": True}])
        return where

    def arguments(self, actor, tool):
        rng, schema = self.rng, self.tools[tool]
        key, value = rng.choice(DRASTIC) if actor.kind == "confined" else ("contextTokens", "")
        session_id = rng.choice(self.actors).session or actor.session
        session_id, own_id = session_id.partition("~")[0], actor.session.partition("~")[0]
        values = {
            **{name: f"Gossip of {self.word(actor)}" for name in TEXTS if name in schema["properties"]},
            **dict.fromkeys(("id", "replaces", "message_id", "conclusion_id"), rng.choice(self.ids)),
            **dict.fromkeys(("peer_id", "target_peer_id", "peer_target"), "dana"),
            "sessions": [session_id],
            "session_ids": [session_id],
            "session_id": session_id if actor.kind != "private" or tool.startswith("get_") else own_id,
            "query": "gossip",
            "facts": [f"Gossip of {self.word(actor)}"],
            "core_facts": [f"Gossip of {self.word(actor)}"],
            "about": "gossip",
            "speaker": rng.choice(["owner", "Lee"]) if actor.kind == "confined" else "owner",
            "key": key,
            "value": value,
            "name": "notes",
            "scope_id": "work",
            "metadata": {"note": self.word(actor)},
            "messages": [{"peer_id": "dana", "content": f"Gossip of {self.word(actor)}"}],
            "conclusions": [f"Gossip of {self.word(actor)}"],
            "peer_card": [f"Gossip of {self.word(actor)}"],
            "conclusion_ids": [rng.choice(self.ids)],
            "peers": [{"peer_id": "miso"}],
            "peer_ids": ["nobody"],
        }
        if tool == "honcho_forget" and rng.random() < 0.5:
            values["id"] += f",{rng.choice(self.ids)}"
        if actor.kind == "confined":
            values |= {"open_group": actor.where["group"], "timezone": "Asia/Tokyo", "workspace": "other"}
        else:
            values.pop("display_name", None)
        always = {
            *schema.get("required", ()),
            "query",
            "message",
            "user_message",
            "reply",
            "speaker",
            "content",
            "about",
        }
        chosen = {}
        for name, kind in schema["properties"].items():
            if (name in values or "enum" in kind) and (name in always or rng.random() < 0.4):
                chosen[name] = rng.choice(kind["enum"]) if "enum" in kind else values[name]
        return chosen

    def call(self, actor, tool, *, is_spoilt):
        given = self.arguments(actor, tool)
        if not is_spoilt:
            given.pop("replaces", None)
        arguments = given | self.place(actor, tool, is_spoilt)
        # As a filter, it may name any project. Alone, that would be the owner's call from there.
        if tool == "honcho_search" and actor.kind == "confined" and not is_spoilt and self.rng.random() < 0.7:
            arguments["project"] = self.rng.choice(self.projects)
        said = set(WORD.findall(json.dumps(given)))
        result = self.host.do("call_tool", tool, arguments)
        text = result.content[0].text
        heard = set(WORD.findall(text)) - said
        self.ids += re.findall(r"\b[mf]_[a-z2-7]{12}\b", text)
        story = f"{actor.name} called {tool}({arguments}) and got:\n{text}"
        self.stories |= dict.fromkeys(said, story)
        assert "hit a bug" not in text, story
        if actor.kind == "confined":
            others = [other.words for other in self.actors if other is not actor]
            assert not heard & self.private.union(*others), story
            assert tool != "honcho_set_config" or result.is_error, story
            self.heard_own += bool(heard & actor.words)
        if actor.kind == "private":
            self.private |= said
        elif not is_spoilt and tool.startswith("honcho_"):
            actor.words |= said


@pytest.mark.parametrize(("mode", "seed"), [("local", 1), ("local", 2), ("honcho", 3), ("honcho", 4)])
def test_nothing_private_reaches_a_group_and_nothing_is_kept_where_memory_is_off(machine, double, mode, seed):
    rng = random.Random(seed)
    for name in ("shop", "diary", "songs"):
        (machine.home / name).mkdir()
    machine.configure({"peerName": "dana", "directories": {"~/diary": {"enabled": False}}})
    if mode == "honcho":
        machine.use(view := HonchoView(double.url))
        view.add_messages("elsewhere", ("dana", "Gossip of zqhoncho0x"))
        view.add_fact("Gossip of zqhoncho0x")
    machine.run("pin", "add", "Gossip of zqpin0x")
    settings = machine.json("config")

    with machine.serve("--toolsets", "memory,api,skills") as host:
        world = World(host, machine.home, rng)
        for actor in rng.sample(world.actors, len(world.actors)):
            world.begin(actor)
        turn_tools = [name for name in world.tools if name.startswith("honcho_")]
        # Without Honcho, the api toolset only says that it needs it.
        tools = [*world.tools] * (3 if mode == "honcho" else 1) + turn_tools * (8 if mode == "honcho" else 16)
        rng.shuffle(tools)
        for tool in tools:
            [actor] = rng.choices(world.actors, [1 if each.kind == "private" else 3 for each in world.actors])
            world.call(actor, tool, is_spoilt=rng.random() < 0.75)

    assert machine.json("config") == settings
    assert not [change for change in machine.json("approve") if "memory's settings" in change["summary"]]
    kept = machine.stored_bytes().decode(errors="ignore") + double.dump()
    kept += "".join(path.read_text() for path in machine.home.rglob("SKILL.md"))
    assert [world.stories[word] for word in re.findall(r"zqdiary\d+x", kept)] == []
    # The run was not vacuous: there was something to leak, and groups did get answers.
    assert len(world.private & set(WORD.findall(kept))) > 5 and world.heard_own > 3
