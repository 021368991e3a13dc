"""The `honcho-mcp` command. A command's module is imported only when it runs, so that each starts fast."""

import gc
import io
import sys

# By area: each command's `module:attribute` in this package, and its line in the help.
COMMANDS = {
    "Serving": {
        "serve": ("serve:serve", "Serve memory over stdio (the default) or HTTP"),
        "token": ("token:token", "Create, list and revoke the HTTP server's tokens"),
    },
    "Set-up": {
        "install": ("install:install", "Add honcho-mcp to a host"),
        "uninstall": ("install:uninstall", "Take it out again"),
        "package": ("package:package", "Write a plugin, a bundle or skill archives"),
        "login": ("login:login", "Sign in to Honcho"),
        "logout": ("login:logout", "Sign out of Honcho"),
        "setup": ("settings:setup", "Name the user and the workspace"),
        "config": ("settings:config", "Show or change settings"),
        "trust": ("settings:trust", "Let a project's policy file apply"),
        "assign": ("settings:assign", "Say which group or project a session belongs to"),
        "approve": ("approve:approve", "Answer the changes that a model has asked for"),
        "status": ("backlog:status", "Show where memory goes and what waits"),
        "doctor": ("doctor:doctor", "Find out why memory does not work"),
    },
    "Memory": {
        "search": ("memory:search", "Search messages and facts"),
        "index": ("index:index", "Get search by meaning ready now"),
        "remember": ("memory:remember", "Save a fact"),
        "pin": ("memory:pin", "List or change standing instructions"),
        "forget": ("forget:forget", "Forget messages, facts, chats, a topic or the workspace"),
        "rebuild": ("rebuild:rebuild", "Take forgotten messages that are only hidden out of Honcho"),
        "recall": ("memory:recall", "Show the exact text last given to a model"),
        "ui": ("ui:ui", "Open a page that shows what is remembered"),
    },
    "Moving data": {
        "sync": ("backlog:sync", "Send what waits to Honcho, and copy what is there"),
        "import": ("transfer:import_history", "Import chat history"),
        "export": ("transfer:export", "Write out everything that is kept"),
    },
    "Hooks": {"hook": ("hook:hook", "Handle one event from a host's hooks")},
}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A call needs the GIL back after each statement and run of the model, and would wait 5 ms each time.
    sys.setswitchinterval(0.0005)
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] and not any(word.startswith("-") for word in sys.argv[2:]):
        # A host waits for this at every event, so it does without click.
        from honcho_mcp.hosts.hooks import process

        process.run(*sys.argv[2:])
    from honcho_mcp.cli.group import commands

    # At the default of 700, a busy server spends a fifth of its time collecting, and imports a tenth.
    gc.set_threshold(20_000)
    try:
        commands(prog_name="honcho-mcp")
    finally:
        # Spares the exit a walk over everything that was imported.
        gc.freeze()
