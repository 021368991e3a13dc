"""Only the person's explicit yes approves a change."""

import pytest
from mcp_types import ElicitResult

UNCLEAR = [
    None,
    {},
    {"approve": None},
    {"approve": "yes"},
    {"approve": "false"},
    {"approve": 1},
    {"ok": True},
]


@pytest.mark.parametrize("protocol", ["legacy", "auto"])
def test_an_answer_that_is_neither_yes_nor_no_waits(machine, protocol):
    answers = [ElicitResult(action="accept", content=content) for content in UNCLEAR]
    answers.append(ElicitResult(action="cancel", content={"approve": True}))
    rules = [f"Rule {number}" for number in range(len(answers))]

    async def answer(_context, _params):
        return answers.pop()

    with machine.serve(mode=protocol, elicitation_callback=answer) as host:
        for rule in rules:
            assert "waits for the person's approval" in host.call("honcho_pin", action="add", text=rule)
        assert host.call("honcho_pin", action="list") == "There are no pins."
    assert not answers
    assert len(machine.json("approve")) == len(rules)
