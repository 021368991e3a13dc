"""From `install --hooks` to a turn that is recorded and recalled without any call by the model."""

import json
import re

import pytest

from tests.support.honcho import HonchoView
from tests.support.real_hosts.checks import (
    ANSWERED,
    ASKED,
    NOTED,
    TOLD,
    both_turns,
    check_import,
    in_hosts,
    said,
)
from tests.support.real_hosts.mock_model import call
from tests.support.real_hosts.programs import WITH_HOOKS

pytestmark = pytest.mark.real_hosts


@in_hosts(*WITH_HOOKS)
def test_a_second_run_recalls_the_first(host, machine):
    machine.run("install", host.name, "--hooks")

    (first,) = host.ask(TOLD, NOTED)
    assert not first.tool("honcho_turn"), "two things would record"
    (second,) = host.ask(ASKED, ANSWERED)

    assert TOLD in second.recalled
    assert NOTED in second.recalled

    # Its words name what should go, so this turn is not kept.
    preview = call("honcho_forget", about="the party")
    host.ask("Drop what you know of the party", preview, "I know of no party")
    assert said(machine) == both_turns(host.name)
    check_import(host, both_turns(host.name))


@in_hosts(*WITH_HOOKS)
def test_tool_use_is_guarded_recalled_for_and_sent_to_honcho(host, machine, double):
    honcho = HonchoView(double.url)
    host.configure(honcho, recallFiles=True, saveToolUse=True)
    of_prompt, of_file = "The invoices are numbered by Quentin", "Never retry a 409 in src/upload.py"
    rows = (
        {"session": session, "role": "user", "content": text, "created_at": "2026-03-14T09:30:00Z"}
        for session, text in [("accounts", of_prompt), ("review", of_file)]
    )
    host.write("earlier.jsonl", "\n".join(map(json.dumps, rows)))
    machine.run("import", host.home / "earlier.jsonl", "--yes")
    host.write("shop/src/upload.py", "The text of the file")
    needs_permission = host.must_ask_to_run("touch made.txt")
    machine.run("install", host.name, "--hooks")

    prompted, read, *_, last = host.ask(
        "Who numbered the invoices?",
        host.reads(host.project / "src/upload.py"),
        host.runs(f"cat {machine.config}"),
        needs_permission,
        "It was Quentin",
    )

    assert of_prompt in prompted.recalled
    assert of_file not in prompted.text
    assert of_file in read.recalled
    assert "The text of the file" in read.text
    assert "config or data folder" in last.text
    assert "peerName" not in last.text
    # The hooks approve nothing. Pi asks about nothing.
    assert (host.project / "made.txt").exists() == (host.name == "pi")

    # A host gives its last hook only seconds, so on a busy computer some may be left to send.
    machine.run("sync")
    prompt, (agent, tool_use), reply = honcho.messages("dana-shop")
    assert [prompt, reply] == [("dana", "Who numbered the invoices?"), (host.name, "It was Quentin")]
    assert agent == host.name
    done = "Ran" if host.name == "pi" else "Asked permission for [Bb]ash:"
    assert len(re.findall(rf"(?m)^\[tool\] {done} touch made.txt$", tool_use)) == 1, tool_use
