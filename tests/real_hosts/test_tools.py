"""From `install` to a turn that the model records with our tools, and that a second run recalls."""

import re
import shlex
import sys

import pytest

from tests.support.real_hosts.checks import (
    ANSWERED,
    ASKED,
    NOTED,
    TOLD,
    both_turns,
    check_import,
    in_hosts,
    said,
    stored,
    take_turn,
)
from tests.support.real_hosts.mock_model import call
from tests.support.real_hosts.programs import HOSTS, WITH_HISTORY

pytestmark = pytest.mark.real_hosts


def stop_naming_the_agent(host):
    """As with a plugin, or an entry that was written by hand: only the host's own name for itself is left."""
    file = host.home / host.config
    text, count = re.subn(r'(HONCHO_AI_PEER"?\s*[:=]\s*)"[\w-]+"', r'\1""', file.read_text())
    assert count == 1
    file.write_text(text)


@in_hosts(*HOSTS)
def test_a_second_run_recalls_the_first(host, machine):
    machine.run("install", host.name)

    first = take_turn(host, TOLD, NOTED)
    assert "honcho-memory" in first[0].text, "the skill is not listed"
    stop_naming_the_agent(host)
    before, after, _ = take_turn(host, ASKED, ANSWERED)

    assert "Rakete" not in before.text
    assert TOLD in after.recalled
    assert NOTED in after.recalled

    secret = "I am planning a party"
    host.ask(secret, call("honcho_turn", message=secret, off_record=True), "Nobody will hear of it")
    assert said(machine) == both_turns(host.name)
    if host.name in WITH_HISTORY:
        check_import(host, both_turns(host.name))


@in_hosts("claude-code", "codex")
def test_a_first_prompt_waits_for_a_server_that_is_slow_to_start(host, machine):
    machine.run("install", host.name)
    slow, config = host.home / "slow-python", host.home / host.config
    slow.write_text(f'#!/bin/sh\nsleep 3\nexec {shlex.quote(sys.executable)} "$@"\n')
    slow.chmod(0o755)
    assert sys.executable in config.read_text()
    config.write_text(config.read_text().replace(sys.executable, str(slow)))

    take_turn(host, TOLD, NOTED)
    assert said(machine) == both_turns(host.name)[:2]


@in_hosts("claude-code", "codex", "gemini")
def test_a_host_that_asks_may_read_and_add_but_not_delete(host, machine):
    machine.run("install", host.name)
    machine.run("remember", "Is allergic to peanuts")
    (fact,) = stored(machine, "fact")

    add = call("honcho_turn", message="Tidy up", facts=["Rides a tandem"])
    if host.name == "codex":
        add = call("honcho_remember", content="Rides a tandem")

    def delete(request):
        # Gemini CLI does not offer a tool that it would have to ask about, where it cannot ask.
        name = "honcho_delete_conclusion"
        return (call(name, id=fact["id"]) if request.tool(name) else call("honcho_status"))(request)

    *_, last = host.ask(
        "Tidy up",
        call("honcho_search", query="allergic"),
        add,
        delete,
        "Done",
    )

    assert "Is allergic to peanuts" in last.text
    assert {row["content"] for row in stored(machine, "fact")} == {"Is allergic to peanuts", "Rides a tandem"}
