"""Who a call may be from, and what it must say about that."""

import json
import os
import threading

import pytest

from tests.support.git import git
from tests.support.machine import Machine, eventually, session_of

SAY_WHERE = "`direct: true`"


def say(host, words, **where):
    turn = {"agent": "miso", "speaker": "owner", "user_message": words}
    return session_of(host.call("honcho_record_turn", **turn | where))


def hears(host, word, **where):
    return word in host.call("honcho_get_context", query=word, **{"agent": "miso"} | where)


@pytest.fixture
def host(machine):
    machine.run("remember", "Has zebrafever")
    with machine.serve() as connected:
        yield connected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"group": "Family 🏠"}, {"group": "Family 🎉"}),
        ({"group": "C++"}, {"group": "C#"}),
        ({"group": "Book Club"}, {"group": "book-club"}),
        ({"group": "Team", "conversation_id": "a"}, {"group": "Team", "conversation_id": "b"}),
        ({"group": "Team", "conversation_id": "a"}, {"group": "Team"}),
        ({"group": "Team", "conversation_id": "a-b"}, {"group": "Team a", "conversation_id": "b"}),
        ({"group": "Team", "conversation_id": "a"}, {"group": "Team (id: a)"}),
        ({"group": "Work", "conversation_id": "1"}, {"group": "Choir", "conversation_id": "1"}),
        ({"group": "x" * 4000 + "a"}, {"group": "x" * 4000 + "b"}),
    ],
)
def test_two_groups_are_apart_and_opening_one_opens_only_that_one(machine, host, one, other):
    first, second = say(host, "axolotl", **one), say(host, "pangolin", **other)
    assert hears(host, "axolotl", **one) and not hears(host, "pangolin", **one)
    assert hears(host, "pangolin", session=second) and not hears(host, "axolotl", **other)
    machine.run("setup", "--open-group", first)
    assert hears(host, "zebrafever", **one) and not hears(host, "zebrafever", **other)


def test_a_group_is_the_same_whatever_its_case_and_unicode_form(host):
    session = say(host, "axolotl", group="Straße Café")
    assert say(host, "more", group=" STRASSE CAFE\u0301 ") == session


def test_two_machines_do_not_put_two_groups_in_one_honcho_session(machine, honcho, tmp_path):
    other = Machine(tmp_path / "other").use(honcho)
    with machine.use(honcho).serve() as here, other.serve() as there:
        say(here, "axolotl", group="Family 🏠")
        machine.run("sync")
        assert not hears(there, "axolotl", group="Family 🎉")
        assert hears(there, "axolotl", group="Family 🏠")


def test_a_name_opens_a_group_only_when_it_is_clear_which(machine, host):
    say(host, "hi", group="Team", conversation_id="a")
    machine.run("setup", "--open-group", "Team")
    assert hears(host, "zebrafever", group="Team", conversation_id="a")
    assert not hears(host, "zebrafever", group="Team", conversation_id="b")
    assert "team (id: a); team (id: b)" in machine.run("setup", "--open-group", "Team", code=1).stderr
    assert "approval" in host.call("honcho_setup", open_group="Team (id: b)", direct=True)
    machine.run("approve", "--yes")
    assert hears(host, "zebrafever", group="Team", conversation_id="b")


def test_a_conversation_id_stays_its_groups(machine, host):
    private = say(host, "hello")
    session = say(host, "axolotl", group="Family", conversation_id="f1")
    dated = say(host, "pangolin", group="Choir")
    say(host, "more", session=dated, conversation_id="c1")
    machine.clock.move(2 * 3600)
    assert session_of(host.call("honcho_get_context", conversation_id="f1")) == session
    assert hears(host, "pangolin", conversation_id="c1")
    for where in ({"conversation_id": "f1"}, {"conversation_id": "c1", "routine": "brief"}):
        assert not hears(host, "zebrafever", **where)
    assert "leave out `direct`" in host.error("honcho_get_context", conversation_id="f1", direct=True)
    assert "leave out `session`" in host.error(
        "honcho_search", query="x", conversation_id="f1", session=private
    )


def test_after_a_groups_call_every_tool_must_say_where_it_is_for_an_hour(machine, host):
    private = session_of(host.call("honcho_get_context"))
    host.call("honcho_get_context", session="current")
    host.call("honcho_search", query="x", session="made-up")
    group = session_of(host.call("honcho_get_context", group="Book Club"))
    unclear = [{"session": name} for name in ("Book Club", "current", "made-up", group.upper(), group[:-1])]
    unclear += [{}, {"conversation_id": "c"}, {"project": str(machine.home)}, {"routine": "book club"}]
    unclear += [{"routine": "default"}, {"routine": group[1:]}]
    for where in unclear:
        assert SAY_WHERE in host.error("honcho_search", query="zebrafever", **where)
        assert SAY_WHERE in host.error("honcho_get_context", **where)
        assert SAY_WHERE in host.error("honcho_record_turn", user_message="axolotl", **where)
        assert SAY_WHERE in host.error("honcho_set_config", key="enabled", value="false", **where)
    assert SAY_WHERE in (status := host.call("honcho_status")) and "kept here" not in status
    assert b"axolotl" not in machine.stored_bytes()

    clear = [{"session": private}, {"direct": True}, {"routine": "brief"}]
    assert all("zebrafever" in host.call("honcho_search", query="zebrafever", **where) for where in clear)
    assert "zebrafever" in host.call(
        "honcho_get_context", query="zebrafever", project=str(machine.home / "a")
    )
    assert session_of(host.call("honcho_get_context", group="Book Club", session="made-up")) == group
    machine.clock.move(3500)
    assert SAY_WHERE in host.error("honcho_get_context")
    machine.clock.move(200)
    assert hears(host, "zebrafever")


def test_only_an_agent_or_host_that_is_clearly_another_is_spared(machine, host):
    group = say(host, "hi", group="Family", agent="Miso")
    host.call("honcho_search", query="hi", session=group)
    assert hears(host, "zebrafever", agent="Atlas")
    for agent in (None, "miso", "Miso Bot", "Mizo", "assistant", "Grok", "Family", "test-host"):
        assert SAY_WHERE in host.error("honcho_get_context", agent=agent)
    with machine.serve(name="Claude Desktop") as desktop:
        assert hears(desktop, "zebrafever", agent=None)
        assert SAY_WHERE in desktop.error("honcho_get_context", agent="Miso")
    host.call("honcho_get_context", group="Choir")
    assert SAY_WHERE in host.error("honcho_get_context", agent="Atlas")


def test_a_group_that_leaves_out_its_id_is_not_taken_for_a_namesake(machine, host):
    machine.run("setup", "--open-group", "Family")
    say(host, "hi", group="Family", conversation_id="in-laws")
    for name in ("a", "b"):
        say(host, "hi", group="Team", conversation_id=name)
    for group in ("Family", "Team"):
        assert "`conversation_id`" in host.error("honcho_get_context", group=group, agent="miso")

    dated = say(host, "axolotl", group="Choir")
    say(host, "more", session=dated, conversation_id="c1")
    assert say(host, "again", group="Choir", conversation_id="c1") == dated


def test_a_group_in_a_project_keeps_its_audience_and_the_projects_rules(machine, host):
    machine.configure({"directories": {"~/diary": {"enabled": False}}})
    (shop := machine.home / "shop").mkdir()
    say(host, "hi", group="Book Club", project=str(shop))
    assert SAY_WHERE in host.error("honcho_get_context", project=str(shop), agent="miso")
    say(host, "axolotl", group="Choir", conversation_id="c1", project=str(machine.home / "diary"))
    say(host, "axolotl", conversation_id="c1")
    assert b"axolotl" not in machine.stored_bytes()


def test_a_session_that_spells_a_groups_name_never_passes(host):
    host.call("honcho_get_context", session="Book Club")
    say(host, "hi", group="Book Club")
    for more in ({}, {"agent": "atlas"}, {"direct": True}):
        assert SAY_WHERE in host.error("honcho_search", query="zebrafever", session="Book Club", **more)


def test_a_routine_that_is_named_like_a_group_gets_through_in_one_retry(host):
    say(host, "hi", group="Family")
    assert all(hears(host, "zebrafever", routine=name) for name in ("Daily", "Family digest"))
    assert "add `direct: true`" in host.error("honcho_get_context", routine="Family", agent="miso")
    assert hears(host, "zebrafever", routine="Family", direct=True)


@pytest.mark.parametrize("first", ["a refused call", "a hook"])
def test_any_sign_of_a_project_with_memory_off_starts_the_hour(machine, first):
    machine.configure({"directories": {"~/diary": {"enabled": False}}})
    diary = str(machine.home / "diary")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "c", "cwd": diary, "prompt": "axolotl"}
    with machine.serve(name="claude-code") as host:
        if first == "a hook":
            machine.run("hook", "claude-code", input=json.dumps(event))
        else:
            assert "turned off" in host.error("honcho_remember", content="axolotl", project=diary)
        for where in ({}, {"group": "diary", "speaker": "owner"}):
            assert SAY_WHERE in host.error("honcho_remember", content="axolotl", **where)
    assert b"axolotl" not in machine.stored_bytes()


def test_without_groups_or_policies_nothing_is_refused(machine, host):
    places = [{}, {"session": "mine"}, {"conversation_id": "c"}, {"routine": "brief"}, {"direct": False}]
    places += [{"project": str(machine.home / name)} for name in ("code/api", "work/api", "")]
    for where in places * 2:
        host.call("honcho_record_turn", reply=f"hello {where}", **where)
        assert "zebrafever" in host.call("honcho_get_context", **where)
        assert "zebrafever" in host.call("honcho_search", query="zebrafever")


def test_a_confined_group_changes_no_setting(machine, host):
    group = say(host, "hi", group="Family")
    calls = [("honcho_set_config", {"key": key, "value": "false"}) for key in ("enabled", "redactPatterns")]
    choices = [{"open_group": "Family"}, {"timezone": "UTC"}, {"sign_in": True}, {"display_name": "Eve"}]
    for tool, arguments in calls + [("honcho_setup", each) for each in choices]:
        assert "private to the owner" in host.error(tool, session=group, agent="miso", **arguments)
    assert not machine.config.exists() and machine.json("approve") == []


@pytest.mark.parametrize("key", ["enabled", "saveMessages"])
def test_turning_memory_off_says_how_far_that_goes_and_every_turn_says_how_to_turn_it_on(machine, host, key):
    said = host.call("honcho_set_config", key=key, value="false")
    assert "everywhere" in said and "<private>" in said
    results = [host.call("honcho_get_context"), host.call("honcho_record_turn", reply="hi")]
    results += [host.call("honcho_status"), machine.run("status").stdout]
    assert all("turned off" in each and f"`honcho-mcp config {key} true`" in each for each in results)
    in_group = host.call("honcho_get_context", group="Family")
    assert "turned off" in in_group and str(machine.home) not in in_group


def test_a_pattern_waits_for_approval_and_says_what_it_would_do(machine, host):
    assert "everywhere" in host.call("honcho_set_config", key="redactPatterns", value="(?s).+")
    say(host, "axolotl")
    assert hears(host, "axolotl") and "everywhere" in machine.json("approve")[0]["summary"]


def test_nothing_is_stored_from_a_project_with_memory_off(machine, host):
    (diary := machine.home / "diary").mkdir()
    (diary / ".honcho-memory.yaml").write_text("enabled: false")
    chat = session_of(host.call("honcho_get_context"))
    assert str(diary / ".honcho-memory.yaml") in host.call("honcho_get_context", project=str(diary))
    for where in ({"session": "diary"}, {"project": str(diary)[:-1]}, {"group": str(diary)}, {}):
        assert SAY_WHERE in host.error("honcho_record_turn", reply="axolotl", agent="miso", **where)
    for session in ("diary", chat):
        given = session_of(host.call("honcho_get_context", session=session, project=str(diary)))
        assert "memory is off" in host.call("honcho_record_turn", session=given, reply="axolotl")
    assert b"axolotl" not in machine.stored_bytes()
    assert "stored" in host.call("honcho_record_turn", session=chat, reply="pangolin")


def test_a_project_is_its_path_or_its_repository(machine, host):
    def named(folder):
        return session_of(host.call("honcho_get_context", project=str(machine.home / folder)))

    for folder in ("code/api", "work/api", "links"):
        (machine.home / folder).mkdir(parents=True)
    (machine.home / "links/api").symlink_to(machine.home / "code/api")
    first, second = named("code/api"), named("work/api")
    assert first == "user-api" != second
    assert [named(each) for each in ("work/api/", "links/api", "code/api")] == [second, first, first]
    assert named("") == named("/") == session_of(host.call("honcho_get_context"))

    machine.configure(sessionStrategy="per-repo")
    for folder in ("code/api", "work/api"):
        git(machine, machine.home / folder, "init")
        (machine.home / folder / "docs").mkdir()
    assert [named("work/api/docs"), named("code/api/docs")] == [second, first]


def test_a_project_whose_name_ends_like_a_revision_is_a_project_of_its_own(machine, host, tmp_path):
    def forget(session):
        return machine.run("forget", session, "--yes").stdout

    lookalike = say(host, "penguins", project=str(machine.home / "model-r2"))
    assert "go to user-model-r2-r2" in forget(lookalike)
    line = {"role": "user", "content": "walruses", "session": "user-model", "created_at": "2020-01-01T00:00Z"}
    (tmp_path / "old.jsonl").write_text(json.dumps(line))
    machine.run("import", tmp_path / "old.jsonl", "--yes")
    assert hears(host, "walruses")

    say(host, "otters", project=str(machine.home / "app-r2"))
    forget(say(host, "beavers", project=str(machine.home / "app")))
    assert say(host, "voles", project=str(machine.home / "app")) == "user-app-r3"


def test_an_imported_or_exported_group_is_the_live_one(machine, host, tmp_path):
    said = {"role": "guest", "peer": "guest-lee", "created_at": "2026-01-01T00:00Z"}
    lines = [
        {**said, "content": "axolotl", "group": "Family"},
        {**said, "content": "pangolin", "group": "Family 🏠", "session": "old-chat"},
        {**said, "content": "quokka", "group": "Team", "conversation_id": "t1"},
        {**said, "content": "wombat", "group": "book-club", "session": "group-book-club-2026-01-01"},
    ]
    (tmp_path / "lines.jsonl").write_text("\n".join(map(json.dumps, lines)))
    machine.run("import", tmp_path / "lines.jsonl", "--yes")
    (tmp_path / "export.jsonl").write_text(machine.run("export").stdout, encoding="utf-8")
    (other := Machine(tmp_path / "other")).run("import", tmp_path / "export.jsonl", "--yes")
    groups = [{"group": "Family"}, {"group": "Family 🏠"}, {"group": "Team", "conversation_id": "t1"}]
    with other.serve() as elsewhere:
        for each in (host, elsewhere):
            for own, where in zip(lines, [*groups, {"group": "Book Club"}], strict=True):
                assert [line for line in lines if hears(each, line["content"], **where)] == [own]


def test_an_imported_name_means_the_one_group_that_has_it(machine, host, tmp_path):
    say(host, "hi", group="Family", conversation_id="77")
    line = {"role": "user", "content": "picnic", "group": "Family", "created_at": "2026-01-01T00:00Z"}
    (tmp_path / "lines.jsonl").write_text(json.dumps(line))
    machine.run("import", tmp_path / "lines.jsonl", "--yes")
    assert hears(host, "picnic", group="Family", conversation_id="77")
    assert not hears(host, "picnic", group="Family", conversation_id="78")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for git is a shell script")
@pytest.mark.parametrize("tool", ["honcho_record_turn", "honcho_remember", "hook"])
def test_another_process_writes_while_git_is_slow(machine, tmp_path, tool):
    began, gate, project = tmp_path / "began", tmp_path / "gate", machine.home / "shop"
    project.mkdir()
    (slow := tmp_path / "git").write_text(
        f"#!/bin/sh\necho $$ > {began}\nwhile [ ! -e {gate} ]; do sleep 0.02; done\nexit 1\n"
    )
    slow.chmod(0o755)
    machine.configure(sessionStrategy="per-repo")
    env = {"PATH": f"{tmp_path}{os.pathsep}{machine.env['PATH']}"}
    event = {"session_id": "c", "cwd": str(project), "prompt": "hi", "last_assistant_message": "hello"}
    machine.run("hook", "claude-code", input=json.dumps(event | {"hook_event_name": "UserPromptSubmit"}))

    def call():
        if tool == "hook":
            machine.run("hook", "claude-code", input=json.dumps(event | {"hook_event_name": "Stop"}), env=env)
        else:
            slowed.call(tool, project=str(project), **{"content" if "remember" in tool else "reply": "hello"})

    with machine.serve(env=env) as slowed, machine.serve() as other:
        say(other, "first")
        (waiting := threading.Thread(target=call)).start()
        git_pid = int(eventually(lambda: began.exists() and began.read_text().strip()))
        say(other, "second")
        # Raises if git was given up on, as it is before the lock is free when it runs inside.
        os.kill(git_pid, 0)
        gate.touch()
        waiting.join()
    assert "hello" in machine.run("export").stdout
