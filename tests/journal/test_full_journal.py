"""A journal with everything that 0.1.0 could store opens whole, on SQLite and on PostgreSQL.

The files in formats/0001-full/ were made through 0.1.0's tools, commands, hooks and HTTP server. They never
change. For each database: the journal, what `export` printed (.jsonl), what Honcho held (.honcho.json), and
the config, session ids and tokens (.json). Loading moves /home/dana to the test's home, and the times to two
hours ago. Dates in session names stay 2027-01-04.

The user is dana, the workspace `home` and the agent miso. A label below is a key of `old.sessions`.

    Label          Passed                              Said
    Book Club      that group                          Middlemarch; Ravi: flapjacks, and a fact (spoilers)
    Book Club b1   that group, conversation_id b1      Persuasion
    Family 🏠      that group                          gasket     } one session
    Family 🎉      that group                          piñata     }
    Team t1        group Team, conversation_id t1      axolotl
    Team t2        group Team, conversation_id t2      pangolin
    Climbing Crew  that group, which is in openGroups  carabiner
    code/garden    that project, under the home        trellises
    code/api       that project                        Erlang     } one session
    work/api       that project                        zlotys     }
    code/model-r2  that project                        penguins
    code/vendor    that project, whose policy waits    marzipan, held
    code/shop      hooks of Pi and Claude Code         coupons; `fork`: vouchers; an open turn: sluggish
    unclaimed      code/attic, under another key       narwhals; and through the api toolset, spoons

Private are the messages with Ottoline, bees, origami, funicular (imported), gondolas (over HTTP), kumquats
(local mode) and Drizzle (a routine), the facts "Bike is green", "Drinks oolong" and "Lives in Porto", and the
pin "Keep answers short". Only Honcho holds the harpsichord. Forgotten are zebrafever (a message), quokkas and
wombats (sessions), canoe and "Bike is red" (facts), and tapirs (the workspace `scratch`). Pip was renamed
Juniper, and miso Mochi. Lee, a member of a multi-user server, said theremins and ocarinas.
"""

import json
import re
from datetime import datetime, timedelta

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from honcho_mcp.journal import schema
from tests.support.full_journal import full_journal
from tests.support.git import git
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.http_server import HttpServer
from tests.support.machine import eventually, session_of, without_mark
from tests.support.oauth_host import OAuthHost, call, text_of

PUBLIC = ("--public-url", "https://memory.test")
# Everything that 0.1.0's source could write.
TABLES = """alembic_version accounts sessions entries entry_terms outbox lanes notes
    owners credentials clients grants tokens tickets"""
KINDS = {
    "accounts.kind": "home local honcho pending held",
    "entries.kind": "message fact pin",
    "entries.role": "user agent guest",
    "sessions.kind": "chat conversation group routine project",
    "outbox.action": "message fact delete_fact delete_session delete_workspace annotate",
    "outbox.state": "waiting sent refused set_aside",
    "grants.kind": "oauth token browser",
    "tokens.kind": "code access refresh cookie",
}
NOTES = (
    *("place ", "fork ", "latest ", "bindings", "renamed agents", "approval ", "turn ", "visit ", "imported"),
    *("last delivered", "last error", "guarded", "erased", "scrub pending", "confirmation secret", "seen "),
    *("cache session ", "cache person ", "cache last recall ", "cache wrote "),
)


@pytest.fixture(params=["sqlite", "postgres"])
def old(request, machine):
    database_url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with full_journal(machine, database_url) as opened:
        yield opened


def exported(machine, session=None):
    lines = map(json.loads, machine.run("export").stdout.splitlines())
    return [line for line in lines if session in (None, line.get("session")) and line["kind"] != "tombstone"]


def hook(machine, host, event, conversation, turn, **fields):
    fields |= {"hook_event_name": event, "session_id": conversation, "prompt_id": turn}
    done = machine.run("hook", host, input=json.dumps(fields | {"cwd": str(machine.home / "code/shop")}))
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext")


def test_it_holds_every_table_and_every_kind_of_row_and_note(old):
    with old.engine.connect() as db:
        tables = {name for name in inspect(db).get_table_names() if not name.startswith("entry_terms_")}
        assert tables == set(TABLES.split())
        assert [name for name in tables if not db.scalar(text(f"SELECT count(*) FROM {name}"))] == []
        for column, kinds in KINDS.items():
            assert set(db.scalars(text(f"SELECT {column} FROM {column.split('.')[0]}"))) == set(kinds.split())
        keys = db.scalars(text("SELECT key FROM notes")).all()
    assert {next(filter(key.startswith, NOTES), key) for key in keys} == set(NOTES)


def test_its_migrated_tables_are_those_of_a_new_journal(old, machine):
    machine.run("export")
    with old.engine.connect() as db:
        context = MigrationContext.configure(db)
        differences = compare_metadata(context, schema.metadata)
    # The full-text index and the version's table are not made from the metadata.
    assert [
        each for each in differences if not re.search("entry_terms|entries_in_scope|alembic", str(each))
    ] == []


def test_export_and_status_show_all_of_it(old, machine):
    # Or else the export would also copy what only Honcho holds.
    old.double.inject(Fault.status(503), times=None)
    found = {line["id"]: line for line in exported(machine) if "id" in line}
    assert found.keys() == {line["id"] for line in old.exported}
    for line in old.exported:
        then, now = (datetime.fromisoformat(each.pop("created_at")) for each in (line, found[line["id"]]))
        assert abs(now - then - timedelta(seconds=old.shift)) < timedelta(milliseconds=1)
        assert line.items() <= found[line["id"]].items()
    counts = {"messages": 54, "facts": 4, "backlog": 11, "backlog_elsewhere": 1, "unclaimed": 3, "held": 2}
    counts |= {"local_only": 2, "set_aside": 1, "approvals": 2, "last_error": "Honcho is busy (HTTP 503)"}
    assert counts.items() <= machine.json("status").items()


def test_its_index_caches_and_tombstones_serve_while_honcho_is_down(old, machine):
    old.double.inject(Fault.status(503), times=None)
    assert "Dana spoke of her sister" in machine.run("recall").stdout
    main = old.sessions["conversation"]
    with machine.serve(name="miso") as host:
        context = host.call("honcho_get_context", session="elsewhere")
        assert "pin: Keep answers short" in context
        for word in ("Ottoline", "日本", "origami", "funicular", "gondolas", "kumquats", "oolong", "Finis"):
            assert word in host.call("honcho_search", query=word, session=main)
        again = {"user_message": "I have zebrafever", "message_id": "m2", "session": main}
        assert "already recorded" in host.call("honcho_record_turn", **again)
        assert session_of(host.call("honcho_get_context", conversation_id="doomed")) == "miso-conv-doomed-r2"
        doomed = {"id": old.known["confirm"]["id"], "session": main}
        token = host.call("honcho_forget", **doomed).split()[-1]
        assert "Forgot 1 message" in host.call("honcho_forget", **doomed, confirm=token)
    assert not re.search(b"zebrafev|quokka|wombat|canoe|tapir|funicular", machine.stored_bytes())


def test_what_its_notes_quoted_can_be_forgotten_without_a_trace(old, machine):
    def left():
        with old.engine.connect() as db:
            rows = [
                tuple(row) for table in schema.metadata.sorted_tables for row in db.execute(table.select())
            ]
        return [words for words in quoted if words in str(rows).encode() + machine.stored_bytes()]

    old.double.inject(Fault.status(503), times=None)
    quoted = [b"sluggish", b"spoke of her sister"]
    machine.run("export")
    assert left() == quoted
    machine.run("forget", old.sessions["code/shop"], "--yes")
    assert left() == []


def test_the_scrub_that_it_owed_is_done(old, machine):
    def owed():
        with old.engine.connect() as db:
            return db.scalar(text("SELECT count(scrub) FROM account_states"))

    machine.run("token", "list")
    assert owed() == 1
    with machine.serve():
        eventually(lambda: not owed())


def test_emptying_the_cache_loses_nothing(old, machine):
    before = exported(machine)
    with old.engine.begin() as db:
        assert db.execute(schema.cache.delete()).rowcount
    assert exported(machine) == before
    with machine.serve(name="miso") as host:
        assert "Plays the harpsichord" in host.call("honcho_get_context", session="elsewhere")


def test_what_it_only_hid_is_marked_and_listed_and_its_pins_stay_here(old, machine):
    def hidden():
        listed = old.honcho.listed(f"/sessions/{old.sessions['conversation']}/messages")
        return [item["metadata"] for item in listed if "zebrafever" in item["content"]]

    before = hidden()
    machine.run("sync", "--include-unclaimed", code=1)
    assert before and hidden() == [metadata | {"honcho_mcp_forgotten": True} for metadata in before]
    assert old.sessions["conversation"] in machine.json("status")["only_hidden"]
    assert "Keep answers short" not in old.double.dump()
    machine.run("pin", "add", "Keep answers short")
    assert "Keep answers short" in old.double.dump()

    machine.run("rebuild", "--yes")
    assert "zebrafever" not in old.double.dump()


def test_its_backlog_is_delivered_once(old, machine):
    honcho = old.honcho
    assert machine.json("sync", "--retry", "--include-local", "--include-unclaimed", code=1)["held"] == 2
    machine.run("trust", cwd=machine.home / "code/vendor")
    machine.run("sync")

    def said(session):
        return [content for _, content in honcho.messages(session)]

    assert said("miso-conv-landed") == ["These lanterns arrived unacknowledged"]
    assert said("miso-conv-rejected") == ["Honcho rejected these gherkins"]
    assert said("miso-conv-waiting") == [
        "These walnuts were turned away",
        "These radishes wait their turn",
        "So does this",
    ]
    first, start, end, reply = said("miso-conv-lost")
    assert (first, reply) == ("These mittens never arrived", "Noted")
    assert (start + end).count("lighthouse") == 700
    assert honcho.messages("direct") == [("kim", "Kim whittles spoons")]
    assert said("dana-attic") == ["Under another key I mentioned narwhals", "Noted"]
    assert said("miso-conv-local") == ["In local mode I grew kumquats", "Noted"]
    assert "Lives in Porto" in honcho.facts()
    assert {"display_name": "Mochi"} in [peer["metadata"] for peer in honcho.listed("/peers")]
    assert "marzipan" in json.dumps(json.loads(old.double.dump())["default"]["vendor"])
    eventually(lambda: not re.search("canoe|wombats|tapirs", old.double.dump()))


def test_its_waiting_approvals_can_be_given(old, machine):
    old.age(seconds=6 * 86_400)
    waiting = {change["action"]: change["id"] for change in machine.json("approve", "--list")}
    machine.run("approve", waiting["add_pin"], "--yes")
    pins = [line["content"] for line in exported(machine) if line["kind"] == "pin"]
    assert pins == ["Keep answers short", "Answer in metric units"]
    machine.run("approve", waiting["settings"], "--yes")
    assert machine.json("status")["workspace"] == "other"


def test_its_conversations_go_on(old, machine):
    old.age(seconds=60)
    shop, main = machine.home / "code/shop", old.sessions["conversation"]
    git(machine, shop, "init", "-b", "next")
    git(machine, shop, "commit", "--allow-empty", "-m", "Start")
    with machine.serve(name="miso") as host:
        assert "`session`" in host.error("honcho_search", query="bees")
        retry = {"user_message": "Seven hives", "reply": "A fine apiary", "session": main}
        assert "already recorded" in host.call("honcho_record_turn", **retry)
        renamed = host.call(
            "honcho_get_context", agent="Juniper", conversation_id="pip", session="pip-conv-pip"
        )
        assert "Call yourself something else" in renamed
        routine = host.call("honcho_record_turn", agent="Juniper", routine="Tides", reply="High at six")
        assert session_of(routine).startswith("pip-routine-tides-")
        assert "from branch main to next" in host.call("honcho_get_context", project=str(shop))

    assert (
        without_mark(session_of(hook(machine, "pi", "UserPromptSubmit", "second", "p4", prompt="Go on")))
        == old.sessions["fork"]
    )
    hook(machine, "claude-code", "Stop", "open", "p3", last_assistant_message="An index is missing")
    last = [line["content"] for line in exported(machine, old.sessions["code/shop"])][-2:]
    assert last == ["Why is checkout sluggish?", "An index is missing"]


def test_its_tokens_grants_and_browser_still_have_access(old, machine):
    old.age(seconds=0)
    known, session = old.known, old.sessions["http"]
    with (
        HttpServer(machine, *PUBLIC) as server,
        httpx.Client(base_url=server.origin, trust_env=False) as http,
    ):
        late = OAuthHost(http, known["code"]["client_id"])
        late.verifier = known["code"]["verifier"]
        exchanged = late.exchange(known["code"]["code"], client_secret=known["code"]["client_secret"]).json()
        app = OAuthHost(http, known["grant"]["client_id"])
        renewed = app.refresh(known["grant"]["refresh_token"]).json()
        granted = [each["access_token"] for each in (known["grant"], renewed, exchanged)]
        for token in (*known["tokens"].values(), *granted):
            assert "gondolas" in text_of(
                call(http, token, "honcho_search", query="gondolas", session=session)
            )
        assert "Europe/Lisbon" in text_of(call(http, granted[0], "honcho_get_config", session=session))
        call(http, known["tokens"]["reader"], "honcho_remember", content="Juggles", session=session)
        assert http.get("/ui/account", headers={"Cookie": known["cookie"]}).status_code == 200

        assert app.refresh(known["grant"]["spent_refresh_token"]).json()["error"] == "invalid_grant"
        assert call(http, renewed["access_token"]).status_code == 401
    assert "Juggles" not in str(exported(machine))


def test_its_member_keeps_their_credential_backlog_and_account(old, machine):
    member, session = old.known["member"], old.sessions["member"]
    server = HttpServer(machine, *PUBLIC, "--multi-user")
    with server, httpx.Client(base_url=server.origin, trust_env=False) as http:
        token = OAuthHost(http, member["client_id"]).refresh(member["refresh_token"]).json()["access_token"]
        eventually(lambda: "ocarinas" in old.double.dump())
        old.double.inject(Fault.status(503), times=None)
        found = text_of(call(http, token, "honcho_search", query="theremins bees", session=session))
    assert "Lee collects theremins" in found and "I keep bees" not in found
    old.double.clear_faults()
    said = [content for _, content in HonchoView(old.double.url, "lees-key", "team").messages(session)]
    assert said == ["Lee collects theremins", "Noted", "Lee also tunes ocarinas", "Noted"]
