"""A person is never shown a model's sentence."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import honcho_mcp
from honcho_mcp.config.errors import Reason
from honcho_mcp.results import refusals
from honcho_mcp.tools.toolsets import TOOLSETS

PACKAGE = Path(honcho_mcp.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}
TOOL = re.compile("|".join(tool.name for tool in TOOLSETS["memory"]()))
FOR_A_MODEL = re.compile(rf"{TOOL.pattern}|the person|call again|\bpass `", re.IGNORECASE)
# Only a tool's arguments can lead to these.
ONLY_MODELS = {Reason.NO_SPEAKER, Reason.GUEST_OUTSIDE_GROUP, Reason.EMPTY_TURN, Reason.UNSIGNED_GROUP_TURN}
# Each tells a person which tool to switch off, or which one is approved.
ABOUT_A_TOOL = {"hosts/install/installer.py", "hosts/install/table.py"}


def details_given():
    """Each Reason that the source uses, with the details that it is raised with there."""
    for tree in SOURCES.values():
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "Refusal":
                for name in re.findall(r"Reason\.(\w+)", ast.unparse(call.args[0])):
                    yield Reason[name], {keyword.arg for keyword in call.keywords}


def test_every_reason_is_raised_and_has_wording():
    assert {reason for reason, _ in details_given()} == set(refusals._WORDINGS) == set(Reason)


def test_every_template_is_given_its_details():
    for reason, given in details_given():
        for template in refusals._WORDINGS[reason]:
            assert {name for _, name, _, _ in Formatter().parse(template) if name} <= given, reason


@pytest.mark.parametrize("reason", sorted(set(Reason) - ONLY_MODELS, key=str))
def test_a_person_is_not_told_to_call_a_tool(reason):
    model, terminal, page = refusals._WORDINGS[reason]
    assert not FOR_A_MODEL.search(f"{terminal or model} {page}")


def test_only_results_and_tools_name_a_tool_in_a_sentence():
    texts = [
        (name, node.value)
        for name, tree in SOURCES.items()
        if not name.startswith(("results/", "tools/"))
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
    ]
    texts += [(path.name, path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.html")]
    assert {name for name, text in texts if TOOL.search(text)} == ABOUT_A_TOOL


def test_a_command_and_a_tool_each_get_their_own_advice(machine):
    with machine.serve() as host:
        assert "honcho_list_conclusions" in host.error("honcho_remember", content="Bees", replaces="f-0")
    said = machine.run("remember", "Bees", "--replaces", "f-0", code=1).stderr
    assert "`honcho-mcp search --facts WORDS`" in said

    machine.run("config", "enabled", "false")
    with machine.serve() as host:
        assert "the person runs `honcho-mcp config" in host.error("honcho_search", query="bees")
    assert "on, run `honcho-mcp config enabled true`" in machine.run("search", "bees", code=1).stderr
    assert "on, run `honcho-mcp config enabled true`" in machine.run("status").stdout
