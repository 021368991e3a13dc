"""In a longer conversation a host adds files, skills and subagents' words. Hooks and `import` keep none."""

import pytest

from tests.support.real_hosts.checks import check_import, in_hosts, said
from tests.support.real_hosts.mock_model import call

pytestmark = pytest.mark.real_hosts

FILE, TEMPLATE, SKILL = "The text of a file", "The template of a command", "The steps of a skill"
TASK, REPORT = "A subagent's task", "A subagent's report"


@pytest.fixture
def turn(host, machine):
    """Takes a turn in which the host must have `added` something. Memory must hold only what was said."""
    machine.run("install", host.name, "--hooks")
    host.write("shop/notes.txt", FILE)
    for name in "AGENTS.md", "CLAUDE.md":
        host.write(f"shop/{name}", "The rules of the project")
    host.write(".agents/skills/ship/SKILL.md", f"---\nname: ship\ndescription: Ships\n---\n{SKILL}\n")

    def take(prompt, *steps, added, kept=None, options=()):
        reply = f"Reply number {len(take.conversation) // 2 + 1}"
        *_, last = host.ask(prompt, *steps, reply, options=options)
        assert added in last.text
        take.conversation += [("dana", kept or prompt), (host.name, reply)]
        assert said(machine) == take.conversation
        return last

    take.conversation = []
    return take


@in_hosts("claude-code")
def test_claude_code(host, turn):
    host.write(".claude/commands/fix.md", f"{TEMPLATE}: $ARGUMENTS")
    subagent = call("Agent", description="Look", prompt=TASK, run_in_background=False)

    turn("Read @notes.txt", added=FILE)
    turn("/fix the upload", added=TEMPLATE, options=["--continue"])
    turn("Have someone check", subagent, REPORT, added=REPORT, options=["--continue"])
    host.model.follow("<summary>A summary</summary>")
    host.run("-p", "--continue", input="/compact")
    assert "the upload" in turn("What did we fix?", added="A summary", options=["--continue"]).recalled
    # A command is imported as its arguments.
    check_import(host, [(peer, text.removeprefix("/fix ")) for peer, text in turn.conversation])


@in_hosts("codex")
def test_codex(host, turn):
    turn("Hello there", added="The rules of the project")
    turn("$ship the upload", added=SKILL, options=["resume", "--last", "-"])
    check_import(host, turn.conversation)


@in_hosts("opencode", "kilo")
def test_opencode_and_kilo(host, turn):
    subagent = call("task", description="Look", prompt=TASK, subagent_type="general")

    turn("Have someone read this", subagent, REPORT, added=FILE, options=["--file", "notes.txt"])
    turn("the upload", added=SKILL, options=["--continue", "--command", "ship"])
    check_import(host, turn.conversation)


@in_hosts("pi")
def test_pi(host, turn):
    turn("", added=FILE, kept="Read this", options=["@notes.txt", "Read this"])
    turn("/skill:ship the upload", added=SKILL, kept="the upload", options=["--continue"])
    check_import(host, turn.conversation)
