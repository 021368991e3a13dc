"""After `forget --workspace` the journal holds nothing of it, and all of every other workspace."""

import json

import pytest
from sqlalchemy import create_engine, inspect, make_url

from tests.support.full_journal import full_journal
from tests.support.git import git
from tests.support.honcho import HonchoView
from tests.support.machine import eventually, session_of

LOCAL = {"HONCHO_MCP_MODE": "local"}


@pytest.fixture(params=["sqlite", "postgres"])
def everything(request, machine):
    """Gives all that the machine's journal holds, in lower case."""
    if request.param == "sqlite":
        return lambda: machine.stored_bytes().decode("latin-1").lower()
    url = machine.env["HONCHO_MCP_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    engine = create_engine(make_url(url).set(drivername="postgresql+psycopg"))
    request.addfinalizer(engine.dispose)

    def tables():
        with engine.connect() as db:
            names = inspect(db).get_table_names()
            rows = [db.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names]
        return repr([tuple(row) for table in rows for row in table]).lower()

    return tables


def live_in(machine, mark, env=None):
    """Leaves every kind of row and note, each with `mark` and a name of its own. Returns those names."""
    project, untrusted = machine.home / f"{mark}project", machine.home / f"{mark}held"
    project.mkdir()
    git(machine, project, "init")
    git(machine, project, "commit", "--allow-empty", "-m", "Start")
    untrusted.mkdir()
    (untrusted / ".honcho-memory.json").write_text(json.dumps({"workspace": "unknown"}))
    direct = {"direct": True}
    with machine.serve(env=env) as host:
        host.call("honcho_record_turn", user_message=f"{mark}text", conversation_id=f"{mark}chat", **direct)
        host.call("honcho_remember", content=f"{mark}fact", **direct)
        host.call("honcho_setup", agent="miso", display_name=f"{mark}name", **direct)
        host.call("honcho_pin", action="add", text=f"{mark}pin", **direct)
        host.call("honcho_record_turn", reply="Done", routine=f"{mark}routine")
        host.call("honcho_record_turn", user_message=f"{mark}waiting", project=str(untrusted))
        context = host.call("honcho_get_context", project=str(project))
        eventually(lambda: machine.json("recall", env=env)["text"] == context)
        host.call("honcho_record_turn", user_message="Build it", project=str(project))
        group = {"group": f"{mark}group", "conversation_id": f"{mark}id", "agent": "miso"}
        host.call("honcho_record_turn", user_message="Hello", speaker=f"{mark}guest", **group)
        host.call("honcho_get_context", group=f"{mark}silent", agent="miso")
        host.call("honcho_setup", open_group=f"{mark}group", **direct)
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": mark, "cwd": str(project)}
    machine.run("hook", "claude-code", env=env, input=json.dumps(prompt | {"prompt": f"{mark}prompt"}))
    parts = "project held text chat fact name pin routine waiting group id guest silent prompt"
    return [mark + part for part in parts.split()]


def forget(machine, workspace, env=None):
    return machine.run("forget", "--workspace", input=f"{workspace}\n", env=env).stdout


def left_of(names, everything):
    held = everything()
    return [name for name in names if name in held]


@pytest.mark.parametrize("mode", ["local", "honcho", "local after honcho", "no user", "never reached"])
def test_nothing_of_it_stays(machine, double, everything, mode):
    view = HonchoView(double.url, workspace="cursor")
    if mode != "local":
        view.add_fact("Made by another tool")
        machine.use(view, user=None if mode == "no user" else "dana")
    if mode == "never reached":
        double.stop()
    names = live_in(machine, "zebra")
    if mode == "local after honcho":
        machine.run("sync", code=None)
    assert left_of(names, everything) == names

    said = forget(machine, "cursor", LOCAL if mode == "local after honcho" else None)

    assert left_of(["zebra", *names], everything) == []
    assert ("Honcho still has" in said) == (mode == "local after honcho")
    eventually(lambda: ("zebratext" in double.dump()) == (mode == "local after honcho"))
    assert ("could not be asked" in said) == (mode == "never reached")
    assert ("Honcho is purging it" in said) == (mode in ("honcho", "no user"))


def test_other_workspaces_keep_what_is_theirs(either_mode, everything):
    machine, other = either_mode, {"HONCHO_WORKSPACE": "other"}
    workspace = machine.env.get("HONCHO_WORKSPACE", "cursor")
    shared = {"group": "Family", "conversation_id": "f", "agent": "miso", "speaker": "Lee"}
    for env in (None, other):
        with machine.serve(env=env) as host:
            family = session_of(host.call("honcho_record_turn", user_message="Dinner at six", **shared))
    theirs = live_in(machine, "heron", other)
    ours = live_in(machine, "zebra")

    forget(machine, workspace)

    assert left_of(ours, everything) == []
    assert left_of(theirs, everything) == theirs
    with machine.serve(env=other) as host:
        assert "herontext" in host.call("honcho_search", query="herontext", direct=True)
        found = host.call("honcho_search", query="herontext dinner", session=family)
    assert "Dinner at six" in found and "herontext" not in found


def test_what_honcho_has_is_not_left_behind_by_a_lost_sign_in(machine, keyed):
    view = HonchoView(keyed.url, keyed.key())
    with machine.use(view).serve() as host:
        host.call("honcho_record_turn", user_message="zebrafever")
    machine.run("sync")
    keyed.stop()

    done = machine.run(
        "forget", "--workspace", input=f"{view.workspace}\n", env={"HONCHO_API_KEY": "another"}, code=1
    )

    assert "Nothing was forgotten" in done.stderr
    assert b"zebrafever" in machine.stored_bytes()


def test_nothing_stays_of_what_the_first_format_kept(machine):
    names = "book-club persuasion family garden trellises vendor marzipan shop sluggish kumquats juniper"
    with full_journal(machine, None):
        journal = machine.data / "journal.db"
        assert left_of(names.split(), lambda: journal.read_text("latin-1").lower()) == names.split()

        forget(machine, "home")

        assert left_of(names.split(), lambda: journal.read_text("latin-1").lower()) == []
        assert b"theremins" in machine.stored_bytes()
