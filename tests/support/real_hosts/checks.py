"""What the tests of real hosts share: the conversation, and what memory must hold after it."""

import json
import re

import pytest

from tests.support.machine import Machine
from tests.support.real_hosts.mock_model import call

TOLD, NOTED = 'My bike is green, and I call it "Grüne Rakete"', "Noted: a fine name for it"
ASKED, ANSWERED = "What colour is my bike?", "The one you told me about"


def in_hosts(*names):
    return pytest.mark.parametrize("host", names, indirect=True)


def handle(request):
    """The chat's handle, as the model has read it."""
    return re.findall(r"session: (\S+~\w+)", request.text)[-1]


def take_turn(host, prompt, reply):
    """A turn in which the model follows our instructions."""
    start = call("honcho_turn", message=prompt)
    return host.ask(prompt, start, call("honcho_record_turn", reply=reply, session=handle), reply)


def stored(machine, kind="message"):
    return [row for row in map(json.loads, machine.run("export").stdout.splitlines()) if row["kind"] == kind]


def said(machine):
    return [
        (row["peer"], row["content"]) for row in sorted(stored(machine), key=lambda row: row["created_at"])
    ]


def both_turns(agent):
    return [("dana", TOLD), (agent, NOTED), ("dana", ASKED), (agent, ANSWERED)]


def check_import(host, conversation):
    """The host's own history adds nothing to what was recorded, and by itself is just the conversation."""
    before = said(host.machine)
    again = host.machine.json("import", host.name, "--yes")
    assert (again["messages"], again["already_known"]) == (0, len(conversation))
    assert said(host.machine) == before

    new = Machine(host.home)
    new.env |= {"HONCHO_CONFIG_DIR": str(host.home.with_name("new-memory")), "HONCHO_PEER_NAME": "dana"}
    alone = new.json("import", host.name, "--yes")
    assert (alone["records"]["not_understood"], alone["unknown_types"], alone["damage"]) == (0, {}, [])
    assert said(new) == conversation
