"""The work of a turn, through our tools and through the official server's, taking turns in one run."""

import shlex
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from honcho_history import made_up
from rig import StdioServer, timed
from workbench import FLOOR, USER, Home, exchanges

AGENT = "assistant"
FIRST, ORDINARY, RECORD, WARM = (
    "First turn",
    "Ordinary turn",
    "Record a turn",
    "Context without a query, warm",
)
START, LISTING, TRAFFIC = "Spawn to tool list", "Tool list and instructions", "Calls and results of a turn"
DELIVERY = "Requests to record a turn"
FAR, DOWN = "Ordinary turn, Honcho 500 ms away", "Ordinary turn, Honcho down"
_TURNS_PER_CONVERSATION = 5
_FACTS = 100


class Ours:
    def __init__(self, server):
        self.server = server

    def first_turn(self, conversation, said, reply):
        self._session = self.server.call("honcho_turn", message=said, conversation_id=conversation).split()[1]
        self._reply = reply

    def turn(self, said, reply, **more):
        self.server.call("honcho_turn", message=said, last_reply=self._reply, session=self._session, **more)
        self._reply = reply

    def record(self, said, reply):
        self.server.call("honcho_record_turn", user_message=said, reply=reply, session=self._session)
        self._reply = reply

    def context(self):
        self.server.call("honcho_get_context", session=self._session)


class Official:
    """The calls that its own instructions give, with its quick reads in place of `chat`."""

    def __init__(self, server):
        self.server = server

    def first_turn(self, conversation, said, reply):
        self._session = conversation
        self.server.call("get_metadata")
        self.server.call("create_session", session_id=conversation)
        for peer in (USER, AGENT):
            self.server.call("create_peer", peer_id=peer)
        members = [{"peer_id": peer, "observe_me": peer == USER} for peer in (USER, AGENT)]
        self.server.call("add_peers_to_session", session_id=conversation, peers=members)
        self.server.call("get_session_context", session_id=conversation)
        self.turn(said, reply)

    def turn(self, said, reply):
        self.server.call("get_peer_context", peer_id=USER, search_query=said)
        self.record(said, reply)

    def record(self, said, reply):
        messages = [{"peer_id": USER, "content": said}, {"peer_id": AGENT, "content": reply}]
        self.server.call("add_messages_to_session", session_id=self._session, messages=messages)

    def context(self):
        self.server.call("get_peer_context", peer_id=USER)


def compare(folder, relay, peer_command, rounds, history):
    """Medians by work and server. Each one's workspace starts with the same `history` messages."""
    homes = {
        "honcho-mcp": Home(folder, relay.url),
        "official": Home(folder, relay.url),
        "bare SDK": Home(folder),
    }
    starters = {
        "honcho-mcp": homes["honcho-mcp"].stdio,
        "bare SDK": lambda: StdioServer(FLOOR, homes["bare SDK"].env),
    }
    if peer_command:
        starters["official"] = lambda: StdioServer(shlex.split(peer_command), homes["official"].env)
    samples = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for name, start in starters.items():
            with start() as server:
                samples[START][name].append(server.start_ms)

    kinds = {"honcho-mcp": Ours, "official": Official}
    for name in kinds.keys() & starters.keys():
        _fill(homes[name], relay, history)
    homes["honcho-mcp"].catch_up()
    with ExitStack() as stack:
        flows = {
            name: kinds[name](stack.enter_context(starters[name]())) for name in kinds if name in starters
        }
        for name, flow in flows.items():
            samples[LISTING][name].append(flow.server.listing_bytes)
            _warm_up(flow, relay)
        texts = exchanges(seed=1)
        for number in range(rounds):
            conversation = [next(texts) for _ in range(2 * _TURNS_PER_CONVERSATION + 1)]
            for name, flow in flows.items():
                for work, value in _converse(flow, relay, f"c{number}", iter(conversation)):
                    samples[work][name].append(value)
        with relay.delayed(0.5):
            for name, flow in flows.items():
                samples[FAR][name] += _ordinary_turns(flow, relay, exchanges(seed=4), rounds // 3 + 1)
        with relay.down():
            samples[DOWN]["honcho-mcp"] += _ordinary_turns(flows["honcho-mcp"], relay, texts, rounds)
    return {
        work: {name: median(values) for name, values in by_server.items()}
        for work, by_server in samples.items()
    }


def _fill(home, relay, messages):
    history, texts = home.history(relay.honcho_url), exchanges(seed=2)
    history.add(made_up(messages, USER))
    history.add_facts(USER, [next(texts)[0][:120] for _ in range(_FACTS)])


def _warm_up(flow, relay):
    """Opens the connections, and loads what is loaded on first use."""
    texts = exchanges(seed=3)
    flow.first_turn("warm-up", *next(texts))
    for _ in range(3):
        relay.settle()
        flow.turn(*next(texts))
    relay.settle()


def _ordinary_turns(flow, relay, texts, rounds):
    for _ in range(_TURNS_PER_CONVERSATION * rounds):
        relay.settle()
        yield timed(flow.turn, *next(texts))


def _converse(flow, relay, conversation, texts):
    yield FIRST, timed(flow.first_turn, conversation, *next(texts))
    for _ in range(_TURNS_PER_CONVERSATION):
        relay.settle()
        traffic = flow.server.traffic
        yield ORDINARY, timed(flow.turn, *next(texts))
        yield TRAFFIC, flow.server.traffic - traffic
        relay.settle()
        requests = relay.requests
        yield RECORD, timed(flow.record, *next(texts))
        relay.settle()
        yield DELIVERY, relay.requests - requests
        yield WARM, timed(flow.context)
    relay.settle()
