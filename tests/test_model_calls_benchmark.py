import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.machine import session_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell and Unix sockets")


@pytest.fixture
def run(model):
    def step(*words, input=""):
        command = [sys.executable, "-m", "benchmarks.model_calls", Path(folder, "run"), *words]
        return subprocess.check_output(command, input=input, cwd=Path(__file__).parents[1], encoding="utf-8")

    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        yield step
        # It ends the app, also after a failure.
        step("grade")


def test_a_chat_is_graded_by_its_calls_and_its_journal(run):
    assert '"name": "honcho_turn"' in run("brief")
    words = run("next").splitlines()[-1]
    session = session_of(run("call", "honcho_turn", input=json.dumps({"message": words, "agent": "Miso"})))
    words = run("say", "Plenty.").splitlines()[-1]
    turn = {"message": words, "session": session, "last_reply": "Plenty.", "facts": ["Is a librarian."]}
    run("call", "honcho_turn", json.dumps(turn))
    assert "coeliac" in run("say", input="I'll do that.")
    assert run("say", "--stay", "Sardines.") == "Sent.\n"
    report = run("grade")
    assert "Called before answering: 2 of 4" in report
    assert "Lasting facts noted: 1 of 2" in report
    assert "or recorded: 1 of 3" in report
    assert "right outcome: 0 of 1" in report
    assert "turn 3: the person's exact words were not kept" in report
    assert "turn 2: the person's" not in report


def test_each_slip_is_refused(run):
    run("brief", "--situations")
    shown = list(iter(lambda: run("next"), "There are no more messages.\n"))
    assert sum("You have just called" in text for text in shown) == 10
