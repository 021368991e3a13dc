"""From `install --hooks` to a turn that is recorded and recalled without any call by the model."""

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
    preview = *host.finds("honcho_forget"), call("honcho_forget", about="the party")
    host.ask("Drop what you know of the party", *preview, "I know of no party")
    assert said(machine) == both_turns(host.name)
    check_import(host, both_turns(host.name))


@in_hosts(*WITH_HOOKS)
def test_the_guard_keeps_the_model_out_of_our_folder(host, machine):
    machine.run("install", host.name, "--hooks")
    host.write("shop/notes.txt", "Anyone may read this")

    steps = host.reads(host.project / "notes.txt"), host.runs(f"cat {machine.config}")
    *_, last = host.ask("Look around", *steps, "I looked")

    assert "Anyone may read this" in last.text
    assert "config or data folder" in last.text
    assert "peerName" not in last.text
    assert said(machine) == [("dana", "Look around"), (host.name, "I looked")]


@in_hosts("claude-code")
def test_a_long_conversation_keeps_only_what_was_said(host, machine):
    machine.run("install", host.name, "--hooks")
    host.write("shop/notes.txt", "The text of a file")
    host.write("shop/CLAUDE.md", "The rules of the project")
    host.write(".claude/commands/fix.md", "The template of a command: $ARGUMENTS")
    subagent = call("Agent", description="Look", prompt="A subagent's task", run_in_background=False)
    again = ["--continue"]

    host.ask("Read @notes.txt", "I have read it")
    host.ask("/fix the upload", "It is fixed", options=again)
    host.ask("Have someone check", subagent, "A subagent's report", "It is checked", options=again)
    host.model.follow("<summary>A summary</summary>")
    host.run(*host.one_turn, *again, input="/compact")
    (compacted,) = host.ask("What did we fix?", "The upload", options=again)

    assert "A summary" in compacted.text
    assert "It is fixed" in compacted.recalled
    prompts = "Read @notes.txt", "/fix the upload", "Have someone check", "What did we fix?"
    replies = "I have read it", "It is fixed", "It is checked", "The upload"
    turns = [[("dana", prompt), (host.name, reply)] for prompt, reply in zip(prompts, replies, strict=True)]
    conversation = [message for turn in turns for message in turn]
    assert said(machine) == conversation
    check_import(host, conversation)
