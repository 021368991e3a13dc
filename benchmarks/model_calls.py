"""Lets a model that can run commands play a host's model against the real server, and grades what it did.

    python -m benchmarks.model_calls FOLDER brief [--skills] [--situations]   what to give the model
    python -m benchmarks.model_calls FOLDER grade                             afterwards

It plays the whole chats of chats.json, or with --situations the single steps of situations.json.
The model runs this file at every step, so it only passes the step to chat_app.py, and imports little.
"""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

BRIEF = """You are the model in a chat app. You act only through these commands, and read no files:

{app} next
    Shows your first message. Later, it ends your turn without saying more.

{app} call TOOL <<'END'
{{"name": "value"}}
END
    Calls one of your tools, with its arguments as JSON, and shows the result.

{app} say <<'END'
Your answer.
END
    Sends your answer, ends your turn, and shows the next message. With `say --stay`, your turn goes on.

Run one command at a time, until you are told that there are no more messages.
"""
_FLAGS = {"--skills", "--situations"}


def connect(folder):
    """Starts the app if it is not running."""
    connection, address = socket.socket(socket.AF_UNIX), str(folder / "socket")
    if connection.connect_ex(address):
        with (folder / "app.log").open("a") as log:
            app = subprocess.run(
                [sys.executable, "-m", "benchmarks.chat_app", folder],
                cwd=Path(__file__).parents[1],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if app.returncode:
            sys.exit(f"The app did not start: see {log.name}.")
        connection.connect(address)
    return connection


def ask(folder, *step):
    with connect(folder) as connection, connection.makefile("rw", encoding="utf-8") as stream:
        print(json.dumps(step), file=stream, flush=True)
        return stream.read() or sys.exit(f"The app failed: see {folder / 'app.log'}.")


def brief(folder, flags):
    if folder.exists():
        sys.exit(f"{folder} exists. Each run needs a new folder.")
    folder.mkdir(parents=True)
    (folder / "script").write_text("situations.json" if "--situations" in flags else "chats.json")
    app = folder / "app"
    app.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", __file__, str(folder)])} "$@"\n')
    app.chmod(0o700)
    return f"{BRIEF.format(app=shlex.quote(str(app)))}\n{ask(folder, 'offer', '--skills' in flags)}"


def main(arguments):
    folder = Path(*arguments[:1]).resolve()
    match arguments[1:]:
        case ["brief", *flags] if _FLAGS.issuperset(flags):
            return brief(folder, flags)
        case _ if not (folder / "script").exists():
            sys.exit(__doc__)
        case ["next" | "grade" as step]:
            return ask(folder, step)
        case ["call", tool, *given]:
            return ask(folder, "call", tool, " ".join(given) or sys.stdin.read())
        case ["say", *given]:
            text = " ".join(word for word in given if word != "--stay") or sys.stdin.read()
            return ask(folder, "say", text.strip(), "--stay" in given)
    sys.exit("The commands are `next`, `call TOOL` and `say`.")


if __name__ == "__main__":
    print(main(sys.argv[1:]))
