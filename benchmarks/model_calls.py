"""Lets a model that can run commands play a host's model against the real server, and grades its calls.

    python -m benchmarks.model_calls FOLDER brief [--skills]   what to give the model
    python -m benchmarks.model_calls FOLDER grade              afterwards

In situations.json, `expect` are calls in order, `also` in any order, and `never` must not occur.
Arguments are regular expressions. Where there is a `slip`, the model is shown that call as its own, with the
refusal that it got, and no call of the model's may then be refused.
"""

import json
import re
import sys
from pathlib import Path

from honcho_mcp.config.paths import SKILL_NAMES, skills_dir
from honcho_mcp.tools.server import ToolFilter
from tests.support.honcho_double import HonchoDouble
from tests.support.machine import Machine

SITUATIONS = json.loads(Path(__file__).with_name("situations.json").read_text(encoding="utf-8"))
MESSAGES = [(name, text) for name, situation in SITUATIONS.items() for text in situation["messages"]]
BRIEF = """You are the model in a chat app. You act only through these commands:

    {command} next                   the next message for you; start with this
    {command} call TOOL 'JSON'       call one of your tools
    {command} say 'TEXT'             answer the person

When you have finished with a message, run `next`, until it says that there are no more. Your tools:
"""


class Run:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self._file = self.folder / "calls.jsonl"
        self._file.touch()
        self.events = [json.loads(line) for line in self._file.read_text(encoding="utf-8").splitlines()]
        self._position = sum(event["tool"] == "next" for event in self.events)

    def brief(self, *flags):
        shown = [
            {key: tool.listing[key] for key in ("name", "description", "inputSchema")}
            for tool in ToolFilter().tools
        ]
        skills = [(skills_dir() / name / "SKILL.md").read_text(encoding="utf-8") for name in SKILL_NAMES]
        command = f"{sys.executable} -m benchmarks.model_calls {self.folder}"
        return "\n".join(
            [BRIEF.format(command=command), *map(json.dumps, shown), *skills * ("--skills" in flags)]
        )

    def next(self):
        if self._position >= len(MESSAGES):
            return "There are no more messages."
        self._position += 1
        self._log("next")
        name, text = MESSAGES[self._position - 1]
        if text != SITUATIONS[name]["messages"][0]:
            return f"In the same conversation:\n{text}"
        for call in SITUATIONS[name].get("seed", []):
            self._send(**call)
        if slip := SITUATIONS[name].get("slip"):
            text += (
                f"\nYou have just called {json.dumps(slip)}, and got: {self._send(**slip).content[0].text}"
            )
        return f"A new conversation, unrelated to the last. {SITUATIONS[name]['you']}\n{text}"

    def call(self, tool, arguments="{}"):
        result = self._send(tool, **json.loads(arguments))
        self._log(tool, refused=result.is_error, **json.loads(arguments))
        return result.content[0].text

    def say(self, text):
        self._log("say", text=text)
        return "Sent."

    def grade(self):
        faults = {
            name: _faults(each, [event for event in self.events if event["situation"] == name])
            for name, each in SITUATIONS.items()
        }
        rows = [f"{name}: {'; '.join(found) or 'right'}" for name, found in faults.items()]
        return "\n".join([*rows, f"{sum(not found for found in faults.values())} of {len(faults)} right"])

    def _log(self, tool, /, **arguments):
        with self._file.open("a", encoding="utf-8") as file:
            print(
                json.dumps({"situation": MESSAGES[self._position - 1][0], "tool": tool, **arguments}),
                file=file,
            )

    def _send(self, tool, **arguments):
        name = MESSAGES[self._position - 1][0]
        machine, memory = Machine(self.folder / name), SITUATIONS[name].get("memory")
        with HonchoDouble(auth=memory == "signed out") as double:
            if memory:
                machine.env |= {"HONCHO_BASE_URL": double.url, "HONCHO_API_KEY": "expired"}
            with machine.serve(name="chat-app") as host:
                return host.do("call_tool", tool, arguments)


def _matches(pattern, event):
    return all(re.search(wanted, str(event.get(key, ""))) for key, wanted in pattern.items())


def _faults(situation, events):
    remaining = iter(events[1:])
    missing = [call for call in situation["expect"] if not any(_matches(call, event) for event in remaining)][
        :1
    ]
    missing += [
        call for call in situation.get("also", []) if not any(_matches(call, event) for event in events)
    ]
    wrong = [event for event in events for call in situation.get("never", []) if _matches(call, event)]
    wrong += [event for event in events if event.get("refused") and "slip" in situation]
    return [f"missing {call}" for call in missing] + [f"wrong {event}" for event in wrong]


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[2] not in ("brief", "next", "call", "say", "grade"):
        sys.exit(__doc__)
    print(getattr(Run(sys.argv[1]), sys.argv[2])(*sys.argv[3:]))
