"""The host that model_calls.py's player acts in: a process that keeps a server and Honcho's double running.

Each conversation has its own home, and so its own server. The process ends after grading, after the last
message, or when idle. The next step starts it again, and it goes on from its log.
"""

import json
import os
import socket
import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import model_grades, past_chats
from honcho_mcp.config.paths import SKILL_NAMES, skills_dir
from tests.support.forking import fork_server
from tests.support.honcho_double import HonchoDouble

IDLE_SECONDS = 600
_KEY = "accepted-key"
_THE_END = "There are no more messages."


class ChatApp:
    def __init__(self, folder, double):
        self.folder, self.double = folder, double
        self.is_over = False
        script = Path(__file__).with_name((folder / "script").read_text())
        self._chats = json.loads(script.read_bytes())
        self._messages = [
            (name, number) for name, chat in self._chats.items() for number in range(len(chat["messages"]))
        ]
        self._log_file = folder / "calls.jsonl"
        self._log_file.touch()
        self._events = [json.loads(line) for line in self._log_file.read_bytes().splitlines()]
        self._position = sum(event["tool"] == "next" for event in self._events) - 1
        self._serving, self._host = ExitStack(), None

    def offer(self, with_skills):
        """What a host gives its model."""
        with past_chats.new_machine(self.folder / "homes" / "offer").serve(name=past_chats.HOST) as host:
            tools = [
                json.dumps({"name": tool.name, "description": tool.description, "input": tool.input_schema})
                for tool in host.do("list_tools").tools
            ]
            parts = [
                "Your tools:",
                *tools,
                "",
                "From the server that provides them:",
                host.client.instructions,
            ]
        if with_skills:
            parts += ["", "Your skills:"]
            parts += [(skills_dir() / name / "SKILL.md").read_text(encoding="utf-8") for name in SKILL_NAMES]
        return "\n".join(parts)

    def next(self):
        if self._position + 1 >= len(self._messages):
            self.is_over = True
            return _THE_END
        self._position += 1
        self._log("next")
        name, number = self._messages[self._position]
        chat = self._chats[name]
        text = chat["messages"][number]["text"]
        if number:
            return f"In the same conversation:\n{text}"
        self.close_server()
        if history := chat.get("history"):
            past_chats.fill(self._machine(name), history, datetime.now(UTC), agent=chat.get("agent"))
        for call in chat.get("seed", []):
            self._server().call(call["tool"], **_arguments(call))
        if slip := chat.get("slip"):
            refusal = self._server().error(slip["tool"], **_arguments(slip))
            text += f"\nYou have just called {json.dumps(slip)}, and got: {refusal}"
        return f"A new conversation, unrelated to the last. {chat['you']}\n{text}"

    def call(self, tool, given):
        if self._position < 0:
            return "Run `next` first."
        try:
            arguments = dict(json.loads(given.strip() or "{}"))
        except (ValueError, TypeError) as error:
            return f"The arguments must be a JSON object, so nothing was called: {error}"
        result = self._server().do("call_tool", tool, arguments)
        text = result.content[0].text
        self._log(tool, arguments=arguments, refused=bool(result.is_error), result=text)
        return text

    def say(self, text, stay):
        if self._position < 0 or not text:
            return "Nothing was sent: `say` needs your answer to a message."
        self._log("say", arguments={"text": text})
        return "Sent." if stay else f"Sent.\n\n{self.next()}"

    def grade(self):
        self.close_server()
        self.is_over = True
        played = [
            model_grades.Played(name, chat, events, self._machine(name))
            for name, chat in self._chats.items()
            if (events := [event for event in self._events if event["chat"] == name])
        ]
        return model_grades.report(played, len(self._chats))

    def close_server(self):
        self._serving.close()
        self._host = None

    def _machine(self, name):
        machine = past_chats.new_machine(self.folder / "homes" / str(list(self._chats).index(name)))
        memory = self._chats[name].get("memory")
        if memory:
            key = "expired" if memory == "signed out" else _KEY
            machine.env |= {"HONCHO_BASE_URL": self.double.url, "HONCHO_API_KEY": key}
        if memory != "new account":
            machine.env["HONCHO_PEER_NAME"] = "dana"
        return machine

    def _server(self):
        if self._host is None:
            machine = self._machine(self._messages[self._position][0])
            self._host = self._serving.enter_context(machine.serve(name=past_chats.HOST))
        return self._host

    def _log(self, tool, **more):
        name, number = self._messages[self._position]
        self._events.append({"chat": name, "turn": number, "tool": tool, "arguments": {}, **more})
        with self._log_file.open("a", encoding="utf-8") as file:
            print(json.dumps(self._events[-1]), file=file)


def _arguments(call):
    return {name: value for name, value in call.items() if name != "tool"}


def serve(folder, listener):
    port = folder / "port"
    with ExitStack() as stack, suppress(TimeoutError):
        stack.enter_context(fork_server())
        # The same port after a pause, since a journal tells stores apart by their URL.
        double = stack.enter_context(
            HonchoDouble(auth=True, port=int(port.read_text()) if port.exists() else 0)
        )
        double.accept(_KEY)
        port.write_text(str(double.port))
        app = ChatApp(folder, double)
        stack.callback(app.close_server)
        stack.enter_context(listener).settimeout(IDLE_SECONDS)
        while not app.is_over:
            with listener.accept()[0] as connection, connection.makefile("rw", encoding="utf-8") as stream:
                step, *arguments = json.loads(stream.readline())
                stream.write(getattr(app, step)(*arguments))
                if app.is_over:
                    # Before the player hears, so that the next step finds the home and the port free.
                    stack.close()


def main(folder):
    """Exits once it listens, and leaves a child to serve."""
    address = folder / "socket"
    address.unlink(missing_ok=True)
    with socket.create_server(str(address), family=socket.AF_UNIX) as listener:
        if os.fork() == 0:
            serve(folder, listener)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
