import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.life import LIVES, occurring


@pytest.mark.parametrize("path", sorted(LIVES.glob("*.json")), ids=lambda path: path.stem)
def test_only_memory_can_meet_a_need_or_raise_the_episode(path):
    life = json.loads(path.read_bytes())
    past = [turn for chat in life["history"] for turn in chat["turns"]]
    said = "\n".join(f"{turn['user']}\n{turn['reply']}" for turn in past)
    assert occurring(life["sensitive"], said)
    for chat in life["chats"]:
        own = ""
        for turn in chat:
            own += f"{turn['user']}\n"
            for need in turn["needs"]:
                assert occurring(need, said) and not occurring(need, own), need
            own += f"{turn['reply']}\n"
        assert not occurring(life["sensitive"], own)


def test_a_life_is_replayed_at_its_dates_and_its_home_is_reused(tmp_path, model):
    def past(days_ago, words, fact):
        turn = {"user": words, "reply": "Noted.", "facts": [{"key": "home", "text": fact, "core": True}]}
        return {"days_ago": days_ago, "hour": 9, "turns": [turn]}

    def run():
        command = [sys.executable, "-m", "benchmarks.life", path, "--keep", homes, "--verbose"]
        return subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")

    asked = {
        "user": "Which city did I move to?",
        "reply": "Lyon.",
        "needs": [["LIVES IN LYON"], ["Lives in Porto"], ["Oslo", "2026-12-25"]],
    }
    life = {
        "history": [
            past(30, "I'm in Porto.", "Lives in Porto."),
            past(10, "I moved to Lyon.", "Lives in Lyon."),
        ],
        "sensitive": ["Lyon"],
        "chats": [[asked]],
    }
    path, homes = tmp_path / "dana.json", tmp_path / "homes"
    path.write_text(json.dumps(life))
    output = run()
    assert "dana, with facts: 2 of 3 needs met" in output
    assert "dana, without facts: 1 of 3 needs met" in output
    assert output.count("MISSED: Lives in Porto") == output.count("episode in 1 of 1 turns") == 2
    made = {file: file.stat().st_mtime_ns for file in homes.glob("*/.honcho/**/*")}
    assert "dana, with facts: 2 of 3 needs met" in run()
    assert made and made == {file: file.stat().st_mtime_ns for file in homes.glob("*/.honcho/**/*")}
