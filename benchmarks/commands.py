"""Every command, from its process's start to its exit. For one that serves, until it is ready."""

import shlex
from contextlib import ExitStack
from pathlib import Path

import corpus
from rig import Stopwatch, holding, require_all
from workbench import USER, exchanges

from honcho_mcp.cli import COMMANDS

_IMPORTED = 200
_NEED_HONCHO = {"login", "logout", "rebuild"}


def every_command(home, rounds):
    """Medians in milliseconds."""
    watch, texts, doomed = Stopwatch(home.settle), exchanges(seed=3), []

    def sample(line, *more, case=""):
        return watch(f"`{line}`{case and f', {case}'}", home.run, *shlex.split(line), *more)

    def first_turn(conversation):
        server = home.stdio()
        server.call("honcho_turn", message=next(texts)[0], conversation_id=conversation)
        return server

    (project := Path(home.folder, "shop")).mkdir()
    (project / ".honcho-memory.json").write_text('{"contextTokens": 900}')
    for number in range(rounds):
        watch("`serve`, to its tool list", home.stdio).close()
        with watch("`serve`, to the result of a first turn", first_turn, f"c{number}") as server:
            server.call("honcho_pin", action="add", text=f"Answer in {number + 2} lines")
        token = sample("token create", f"host-{number}").strip()
        watch("`serve --http`, to its first answer", home.http, token).close()
        with ExitStack() as stack:
            watch("`ui`, to its link", stack.enter_context, home.ui())
        sample("--help")
        sample("token revoke", f"host-{number}")
        sample("install cursor", "--yes")
        sample("doctor")
        sample("uninstall cursor", "--yes")
        sample("package skills", "--out", f"skills-{number}")
        sample("setup", "--user-peer", USER)
        sample("trust", project)
        holding(sample("approve", "--yes"), "Pinned")
        for line in ("config", "assign", "status", "pin", "recall"):
            sample(line)
        sample("search", next(home.queries))
        doomed.append(holding(sample("remember", next(texts)[0][:120]), r"f_\w+"))
        sample("sync")
        said = corpus.messages(_IMPORTED, seed=10 + number, english=True)
        history = home.write_lines(it | {"session": f"{it['session']}-{number}"} for it in said)
        sample("import", history, "--yes", "--local", case=f"{_IMPORTED} messages")
        sample("index", case=f"those {_IMPORTED}")
    # Once, since these go through a whole store.
    sample("export", "-o", "export.jsonl")
    sample("forget", doomed[0], "--yes", case="a fact")
    if home.honcho_url:
        sample("rebuild --list")
        sample("login", "--url", home.honcho_url, "--no-browser")
        sample("logout")
    medians = watch.medians()
    expected = {name for area in COMMANDS.values() for name in area} - {"hook"}
    covered = {label.split("`")[1].split()[0] for label in medians}
    require_all(expected if home.honcho_url else expected - _NEED_HONCHO, covered)
    return medians
