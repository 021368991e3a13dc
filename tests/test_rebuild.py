"""A forgotten message leaves Honcho, and nothing that is kept is lost or doubled on the way."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager

import pytest

from honcho_mcp.text.ids import CHANGE_LOG
from tests.support.deliveries import SESSION, record
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually, ids_in

COPY = f"POST .*/sessions/{SESSION}--rebuilt-\\w+/messages$"
DELETE = f"DELETE .*/sessions/{SESSION}$"
KEPT = ["q1", "a1", "q3", "a3"]
# Each write of a rebuild, as a route and what its body holds.
STEPS = {
    "claim": ("/messages$", '"claimed"'),
    "create": ("/sessions$", "--rebuilt-"),
    "join": ("/sessions$", '"peers": {"dana"'),
    "messages": (COPY, ""),
    "facts": ("/conclusions$", "--rebuilt-"),
    "switch": ("/messages$", '"switched"'),
    "delete": (DELETE, ""),
    "end": ("/messages$", '"ended"'),
}
# Only `sync` starts a rebuild, and a killed one is soon taken up.
TIMINGS = SHORT_TIMINGS | {"rebuild_pause": 600, "lease": 1.0}


@pytest.fixture(autouse=True)
def _timings(machine):
    machine.timings |= TIMINGS


@pytest.fixture
def desktop(tmp_path, view):
    return Machine(tmp_path / "desktop", TIMINGS).use(view)


def honcho_ids(view):
    return [each for each in view.ids("sessions") if each.startswith(SESSION)]


def texts(view):
    return [text for each in honcho_ids(view) for _, text in view.messages(each)]


def facts(view):
    return sorted((fact["content"], fact["session_id"]) for fact in view.listed("/conclusions"))


def say(machine, *numbers):
    with machine.serve() as host:
        record(host, *numbers)
    machine.run("sync")


def id_of(machine, text):
    return re.search(rf"(?m)^\[([\w-]+)\] .*\b{text}$", machine.run("search", text).stdout)[1]


def forget(machine, text, *options):
    return machine.run("forget", "-y", id_of(machine, text), *options).stdout


@pytest.fixture
def forgotten(machine, view, double):
    """Three turns and two facts in Honcho. The second turn is forgotten, and its rebuild has not begun."""
    say(machine, 1, 2, 3)
    view.add_fact("Dana rows", session=SESSION)
    double.derive(view.workspace, SESSION, "Dana is curious")
    forget(machine, "q2")


def assert_rebuilt(view, kept=KEPT):
    [present] = honcho_ids(view)
    assert present != SESSION
    assert texts(view) == kept
    assert view.messages(SESSION) == []
    assert facts(view) == [("Dana rows", present)]


def at_step(double, step, fault=None, action=None):
    """Returns an event that is set once the step's request has arrived. `action` runs before it does."""
    route, words = STEPS[step]
    reached = threading.Event()

    def when(request):
        if not reached.is_set() and words in json.dumps(request.body):
            if action:
                action()
            reached.set()
            return True
        return False

    double.inject(fault or Fault.delay(0), route, when=when)
    return reached


@contextmanager
def syncing(machine):
    command = machine.command("sync", "--timeout", 60)
    with subprocess.Popen(command, env=machine.env, cwd=machine.home, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


@contextmanager
def held_at(double, machine, step):
    """The machine's rebuild waits at that step until the block ends, and then finishes."""
    release = threading.Event()
    reached = at_step(double, step, Fault.hold(release))
    with syncing(machine) as process:
        assert reached.wait(30)
        yield
        release.set()
        assert process.wait(60) == 0


def kill_at(double, machine, step, meanwhile=lambda: None):
    """The step's request arrives, and its sender never learns that."""
    release = threading.Event()
    reached = at_step(double, step, Fault.hold(release))
    with syncing(machine) as process:
        assert reached.wait(30)
        process.kill()
    meanwhile()
    release.set()


@contextmanager
def delayed_turn(double, machine, number):
    """Gives a function that lets the turn's write to the first id land."""
    release, route = threading.Event(), f"POST .*/sessions/{SESSION}/messages$"
    earlier = len(double.requests)
    double.inject(Fault.hold(release), route)
    with machine.serve() as host:
        record(host, number)
        [write] = eventually(lambda: [it for it in double.requests[earlier:] if re.search(route, it.route)])

        def arrive():
            release.set()
            eventually(lambda: write.status == 201)

        yield arrive


def test_the_session_is_copied_whole_but_for_what_was_forgotten(machine, honcho):
    say(machine.use(honcho), 1, 2, 3)
    honcho.add_fact("Dana rows", session=SESSION)
    settings = {"metadata": {"topic": "boats"}, "configuration": {"summary": {"enabled": False}}}
    honcho.request(
        "POST", "/sessions", {"id": SESSION, "peers": {"ben": {"observe_others": True}}, **settings}
    )

    def described(session):
        [row] = honcho.request("POST", "/sessions/list", {"filters": {"id": session}})["items"]
        peers = [peer["id"] for peer in honcho.request("GET", f"/sessions/{session}/peers")["items"]]
        flags = {peer: honcho.request("GET", f"/sessions/{session}/peers/{peer}/config") for peer in peers}
        said = [
            (each["peer_id"], each["content"], each["created_at"], each["metadata"])
            for each in honcho.listed(f"/sessions/{session}/messages")
            if each["content"] in KEPT
        ]
        return row["metadata"], row["configuration"], flags, said

    before = described(SESSION)
    assert f"leaves Honcho with the facts derived from it once the session {SESSION}" in forget(machine, "q2")
    assert machine.json("status")["rebuilding"] == [SESSION]
    state = machine.json("sync")

    assert_rebuilt(honcho)
    assert described(honcho_ids(honcho)[0]) == before
    assert (state["rebuilding"], state["only_hidden"]) == ([], [])
    say(machine, 4)
    assert_rebuilt(honcho, [*KEPT, "q4", "a4"])
    assert "--rebuilt" not in machine.run("search", "q1").stdout + machine.run("export").stdout


def test_more_facts_than_a_page_holds_are_carried_over_though_they_share_dates(machine, honcho):
    say(machine.use(honcho), 1, 2)
    saved = [f"Owns boat {number}" for number in range(210)]
    about = {"observer_id": "dana", "observed_id": "dana", "session_id": SESSION}
    for start in range(0, len(saved), 70):
        some = [{"content": text} | about for text in saved[start : start + 70]]
        honcho.request("POST", "/conclusions", {"conclusions": some})
    forget(machine, "q2")
    assert machine.json("sync")["facts"] == len(saved)
    [present] = honcho_ids(honcho)
    listed = honcho.request("POST", "/conclusions/list", {"filters": {"session_id": present}})
    assert (present != SESSION, listed["total"]) == (True, len(saved))


def test_a_turn_does_not_wait_behind_many_rebuilds(machine, view, double):
    machine.timings["rebuild_pause"] = 0
    double.inject(Fault.hang(), "POST .*/sessions$", None, lambda it: "--rebuilt-" in json.dumps(it.body))
    with machine.serve(name="miso") as host:
        for chat in "vwxyz":
            for text in (f"axolotl{chat}", f"kept{chat}"):
                host.call("honcho_record_turn", conversation_id=chat, user_message=text)
        machine.run("sync")
        machine.run("forget", "-y", *(id_of(machine, f"axolotl{chat}") for chat in "vwxyz"))
        eventually(
            lambda: sum(it.path.endswith("/sessions") and not it.status for it in double.requests) >= 4, 60
        )
        record(host, 1)
        eventually(lambda: texts(view) == ["q1", "a1"])
        double.clear_faults()


def test_a_server_rebuilds_by_itself_and_shows_the_summary_again(machine, view, double):
    machine.timings["rebuild_pause"] = 0.2
    with machine.serve() as host:
        record(host, 1, 2, 3)
        eventually(lambda: len(texts(view)) == 6)
        wanted = {"id": ids_in(host.call("honcho_search", query="q2"))[0]}
        shown = host.call("honcho_forget", **wanted)
        assert f"the session {SESSION} would be rebuilt without it" in shown
        host.call("honcho_forget", **wanted, confirm=shown.split()[-1])
        eventually(lambda: texts(view) == KEPT and not machine.json("status")["rebuilding"])
    double.set_summary(view.workspace, honcho_ids(view)[0], "They talked of boats.")
    with machine.serve("--toolsets", "api") as host:
        assert "They talked of boats." in host.call("get_session_context", session_id=SESSION)
        listed = host.call("get_session_messages", session_id=SESSION) + host.call("list_sessions")
    assert "q3" in listed
    assert "--rebuilt" not in listed


def test_what_honcho_derived_from_it_goes_and_the_rest_is_derived_anew(machine, honcho):
    if "HONCHO_TEST_URL" not in os.environ:
        pytest.skip("needs a deriver")
    with machine.use(honcho).serve() as host:
        for text in ("Lately I keep bees", "Lately I keep axolotls"):
            host.call("honcho_record_turn", agent="miso", conversation_id="c", user_message=text, reply="Oh")
    eventually(lambda: "axolotls" in str(honcho.facts()), 60)
    machine.run("sync")
    forget(machine, "c: Lately I keep axolotls")
    machine.run("sync")
    eventually(lambda: "bees" in str(honcho.facts()), 60)
    assert "axolotls" not in str(honcho.facts() + texts(honcho))
    assert b"axolotls" not in machine.stored_bytes()


def test_a_group_still_reads_its_session_and_long_messages_stay_whole(machine, view, desktop):
    long, here = "kayak " * 9_000 + "paddle", {"group": "Family", "agent": "miso", "speaker": "Ben"}
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message=long, reply="a1", **here)
        host.call("honcho_record_turn", user_message="axolotl " * 7_000, reply="a2", **here)
    machine.run("sync")
    machine.run("forget", "-y", ids_in(machine.run("search", "axolotl").stdout)[0])
    machine.run("sync")
    [present] = view.ids("sessions")
    assert "".join(text for _, text in view.messages(present)) == long + "a1"
    desktop.run("sync")
    with desktop.serve() as host:
        found = host.call("honcho_search", query="paddle", group="Family", agent="miso")
    assert "paddle" in found
    assert "--rebuilt" not in found


def test_scopes_are_kept_and_one_who_left_stays_out(machine, view, forgotten):
    view.request("POST", "/sessions", {"id": SESSION, "scopes": ["work"]})
    view.request("DELETE", f"/sessions/{SESSION}/peers", ["miso"])
    machine.run("sync")
    assert_rebuilt(view)
    [present] = honcho_ids(view)
    assert [each["id"] for each in view.listed("/scopes/work/sessions")] == [present]
    assert [each["id"] for each in view.request("GET", f"/sessions/{present}/peers")["items"]] == ["dana"]


def test_every_machine_gets_the_new_summary(machine, view, double, desktop):
    say(machine, *range(1, 13))
    double.set_summary(view.workspace, SESSION, "They talked of axolotls.")
    desktop.run("sync")
    forget(machine, "q2")
    with held_at(double, machine, "end"):
        double.set_summary(view.workspace, honcho_ids(view)[0], "Of boats.")
    desktop.run("sync")
    desktop.run("sync")
    assert b"Of boats." in desktop.stored_bytes()
    assert b"axolotls" not in desktop.stored_bytes()


def test_a_copy_that_honcho_rejects_is_deleted_and_the_session_stays(machine, view, double, forgotten):
    double.inject(Fault.status(422), "/conclusions$", None)
    state = machine.json("sync", code=None)
    assert (state["set_aside"], state["only_hidden"], honcho_ids(view)) == (1, [SESSION], [SESSION])
    double.clear_faults()
    machine.run("sync", "--retry")
    assert_rebuilt(view)


def test_a_late_write_is_read_from_the_deleted_session_after_a_kill(machine, view, double, forgotten):
    double.purge_seconds = 5
    kill_at(double, machine, "delete", meanwhile=lambda: view.add_messages(SESSION, ("dana", "late")))
    machine.run("sync")
    assert_rebuilt(view, [*KEPT, "late"])


def test_a_message_that_lands_after_it_was_forgotten_leaves_too(machine, view, double):
    machine.env["HONCHO_MCP_SETTLE_SECONDS"] = "5"
    say(machine, 1, 3)
    view.add_fact("Dana rows", session=SESSION)
    release = threading.Event()
    double.inject(Fault.hold(release), f"POST .*/sessions/{SESSION}/messages$")
    with machine.serve() as host:
        record(host, 2)
        eventually(lambda: any("q2" in json.dumps(each.body) for each in double.requests))
        host.kill()
    forget(machine, "q2")
    before = len(double.requests)
    with syncing(machine) as process:
        eventually(lambda: any(each.route.endswith("/sessions/list") for each in double.requests[before:]))
        release.set()
        assert process.wait(60) == 0
    assert_rebuilt(view)


def test_a_session_is_rebuilt_many_times_and_then_forgotten(machine, view):
    say(machine, *range(1, 8))
    for number in range(2, 7):
        forget(machine, f"q{number}")
        machine.run("sync")
    assert texts(view) == ["q1", "a1", "q7", "a7"]
    view.add_messages(SESSION, ("dana", "under the first id"))
    machine.run("forget", "-y", SESSION)
    machine.run("sync")
    assert honcho_ids(view) == []


def test_forgettings_in_a_row_share_a_rebuild(machine, view, double, forgotten):
    forget(machine, "q3")
    machine.run("sync")
    assert_rebuilt(view, ["q1", "a1"])
    assert len([each for each in double.requests if re.search(COPY, each.route)]) == 1


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_at_any_step(machine, view, double, forgotten, step):
    kill_at(double, machine, step)
    machine.run("sync")
    assert_rebuilt(view)


@pytest.mark.parametrize("fault", [Fault.status(503), Fault.lost_reply(), Fault.late_commit(0.3)], ids=repr)
@pytest.mark.parametrize("step", STEPS)
def test_a_fault_at_any_step(machine, view, double, forgotten, step, fault):
    reached = at_step(double, step, fault)
    machine.run("sync")
    assert reached.is_set()
    assert_rebuilt(view)


@pytest.mark.parametrize("step", ["claim", "messages", "switch", "delete"])
def test_another_machine_finishes_for_one_that_never_comes_back(
    machine, view, double, forgotten, desktop, step
):
    kill_at(double, machine, step)
    desktop.timings["rebuild_patience"] = 0
    eventually(lambda: desktop.run("sync") and not desktop.json("status")["rebuilding"], 60)
    assert_rebuilt(view)


def test_a_holder_that_wakes_after_a_takeover_does_no_harm(machine, view, double, forgotten, desktop):
    desktop.timings["rebuild_patience"] = 0
    with held_at(double, machine, "messages"):
        eventually(lambda: desktop.run("sync") and not desktop.json("status")["rebuilding"], 60)
    assert_rebuilt(view)


def test_two_machines_that_claim_at_once(machine, view, double, forgotten, desktop):
    desktop.run("sync")
    forget(desktop, "q3")
    with held_at(double, machine, "claim"):
        desktop.run("sync")
    assert_rebuilt(view, ["q1", "a1"])
    assert len([each for each in double.requests if re.search(COPY, each.route)]) == 1


@pytest.mark.parametrize("step", ["messages", "switch", "delete"])
def test_what_another_tool_writes_meanwhile_is_kept(machine, view, double, forgotten, step):
    double.purge_seconds = 3
    with held_at(double, machine, step):
        [late] = view.add_messages(SESSION, ("dana", "late"))
        view.add_fact("Dana sails", session=SESSION)
    [present] = honcho_ids(view)
    assert texts(view) == [*KEPT, "late"]
    assert facts(view) == [("Dana rows", present), ("Dana sails", present)]
    assert (id_of(machine, "late"), machine.json("status")["messages"]) == (late["id"], 5)


def test_a_tool_that_makes_its_session_anew_keeps_it(machine, view, forgotten):
    machine.run("sync")
    view.add_messages(SESSION, ("dana", "again"))
    forget(machine, "q3")
    machine.run("sync")
    assert texts(view) == ["again", "q1", "a1"]
    assert view.messages(SESSION) == [("dana", "again")]


def test_a_machine_sends_again_what_went_with_the_old_session(machine, view, double, forgotten, desktop):
    with delayed_turn(double, desktop, 4) as arrive:
        kill_at(double, machine, "delete", meanwhile=arrive)
    eventually(lambda: not view.messages(SESSION))
    assert texts(view) == KEPT
    machine.run("sync")
    desktop.run("sync")
    assert_rebuilt(view, [*KEPT, "q4", "a4"])


def test_a_machine_that_was_away_writes_to_the_old_id(machine, view, double, forgotten, desktop):
    with delayed_turn(double, desktop, 4) as arrive:
        machine.run("sync")
        arrive()
    desktop.run("sync")
    assert_rebuilt(view, [*KEPT, "q4", "a4"])


@pytest.mark.parametrize("step", ["messages", "delete"])
def test_a_second_message_is_forgotten_meanwhile(machine, view, double, forgotten, desktop, step):
    desktop.run("sync")
    with held_at(double, machine, step):
        forget(desktop, "q3")
    desktop.run("sync")
    assert_rebuilt(view, ["q1", "a1"])


def test_a_fact_is_deleted_while_it_is_carried_over(machine, view, double, forgotten, desktop):
    desktop.run("sync")
    with held_at(double, machine, "facts"):
        forget(desktop, "Dana rows")
    # Without the desktop's help, which would need the copy to land within `settleSeconds`.
    assert (texts(view), facts(view)) == (KEPT, [])


@pytest.mark.parametrize("step", ["claim", "messages", "switch", "delete"])
def test_the_whole_session_is_forgotten_meanwhile(machine, view, double, forgotten, desktop, step):
    desktop.run("sync")
    with held_at(double, machine, step):
        desktop.run("forget", "-y", SESSION)
        desktop.run("sync")
    assert (honcho_ids(view), facts(view)) == ([], [])


def test_another_tools_late_message_goes_with_a_forgotten_session(machine, view, double, desktop):
    say(machine, 1)
    double.stop()
    machine.run("forget", "-y", SESSION)
    double.start()
    view.add_messages(SESSION, ("dana", "late"))
    assert desktop.json("sync")["messages"] == 3
    machine.run("sync")
    assert (desktop.json("sync")["messages"], honcho_ids(view)) == (0, [])


@pytest.mark.parametrize(
    "fault",
    [Fault.status(500), Fault.other_reply({"items": [], "total": 6, "page": 1, "pages": 1})],
    ids=["failed", "partial"],
)
def test_nothing_is_deleted_after_a_bad_listing(machine, view, double, forgotten, fault):
    with syncing(machine) as process:
        at_step(double, "switch", action=lambda: double.inject(fault, f"/{SESSION}/messages/list", None))
        eventually(lambda: machine.json("status")["last_error"])
        assert SESSION in honcho_ids(view)
        double.clear_faults()
        assert process.wait(60) == 0
    assert_rebuilt(view)


def test_derived_facts_leave_every_journal_and_saved_ones_stay(machine, view, double, desktop):
    say(machine, 1, 2, 3)
    with machine.serve() as host:
        host.call("honcho_remember", content="Dana rows", core=True, agent="miso", conversation_id="c")
    double.derive(view.workspace, SESSION, "Dana keeps axolotls")
    machine.run("sync")
    desktop.run("sync")
    assert b"axolotls" in desktop.stored_bytes()
    forget(machine, "q2")
    newcomer = Machine(desktop.home.with_name("newcomer"), TIMINGS).use(view)
    for each in (machine, desktop, newcomer):
        each.run("sync")
        rows = [json.loads(line) for line in each.run("export").stdout.splitlines()]
        assert [row["core"] for row in rows if "Dana" in json.dumps(row)] == [True]
        assert each.json("status")["messages"] == len(KEPT)
        assert b"axolotls" not in each.stored_bytes()
    assert_rebuilt(view)


@pytest.fixture
def shared(machine, view, double):
    say(machine, 1, 2, 3)
    view.add_messages(SESSION, ("dana", "from another tool"))
    view.add_fact("Dana rows", session=SESSION)
    double.derive(view.workspace, SESSION, "Dana is curious")
    machine.run("sync")


def test_where_another_tool_has_written_the_person_chooses_later(machine, view, shared):
    done = machine.run("forget", id_of(machine, "q2"), input="y\nn\n")
    assert re.search(r"5 messages to copy, about \d+ tokens billed again, 1 derived fact ", done.stderr)
    assert "remains in Honcho" in done.stdout
    assert machine.json("sync")["only_hidden"] == [SESSION]
    assert honcho_ids(view) == [SESSION]
    assert machine.json("rebuild", "--list")["sessions"][SESSION]["has_other_writers"]
    assert "Nothing was rebuilt" in machine.run("rebuild", "-y", "other", code=1).stderr

    assert "no longer holds" in machine.run("rebuild", "-y").stdout
    assert_rebuilt(view, [*KEPT, "from another tool"])
    state = machine.json("sync")
    assert (state["only_hidden"], state["messages"]) == ([], 5)
    # The tool's message is still known by its first id.
    forget(machine, "from another tool")
    machine.run("sync")
    assert_rebuilt(view)


@pytest.mark.parametrize("options", [[], ["--rebuild"]], ids=["declined", "chosen"])
def test_the_list_tells_a_queued_rebuild_from_one_that_awaits_a_choice(machine, shared, options):
    forget(machine, "q2", *options)
    assert ("is queued" in machine.run("rebuild", "--list").stdout) == bool(options)
    assert machine.json("rebuild", "--list")["queued"] == [SESSION] * len(options)


def test_the_list_shows_an_unasked_rebuild_as_queued(machine, forgotten):
    assert machine.json("rebuild", "--list")["queued"] == [SESSION]


def test_derived_facts_are_released_if_the_message_never_reached_honcho(machine, view, double, desktop):
    say(machine, 1)
    double.derive(view.workspace, SESSION, "Dana is curious")
    route = f"POST .*/sessions/{SESSION}/messages$"
    double.inject(Fault.status(503), route, None)
    with machine.serve() as host:
        record(host, 2)
        eventually(lambda: [it for it in double.requests if re.search(route, it.route) and it.status == 503])
    forget(machine, "q2")
    double.clear_faults()
    for each in (machine, desktop):
        state = each.json("sync")
        assert (state["only_hidden"], state["facts"]) == ([], 1)
    assert (honcho_ids(view), texts(view)) == ([SESSION], ["q1", "a1"])


def test_a_deduction_is_withheld_where_the_message_was_never_copied(machine, view, double, shared, desktop):
    double.derive(view.workspace, SESSION, "Dana is a sailor", level="deductive")
    assert desktop.json("sync")["facts"] == 3
    say(machine, 4)
    forget(machine, "q4")
    assert desktop.json("sync")["facts"] == 1
    assert b"sailor" not in desktop.stored_bytes()


def test_a_model_passes_on_the_choice(machine, view, shared):
    wanted = {"id": id_of(machine, "q2")}
    with machine.serve() as host:
        shown = host.call("honcho_forget", **wanted)
        assert "Another tool has written there" in shown
        assert "rebuild: true" in shown
        host.call("honcho_forget", **wanted, confirm=shown.split()[-1], rebuild=True)
    machine.run("sync")
    assert_rebuilt(view, [*KEPT, "from another tool"])


def test_a_large_session_waits_for_the_choice_and_keeps_its_order(machine, view):
    say(machine, 1, 2)
    many = [f"older {number}" for number in range(1_200)]
    for start in range(0, len(many), 100):
        batch = [
            {"peer_id": "dana", "content": text, "metadata": {"honcho_mcp_original": text.replace(" ", "")}}
            for text in many[start : start + 100]
        ]
        view.request("POST", f"/sessions/{SESSION}/messages", {"messages": batch})
    assert "remains in Honcho" in forget(machine, "q2")
    machine.run("sync")
    assert honcho_ids(view) == [SESSION]
    assert "1,202 messages to copy" in machine.run("rebuild", "-y", SESSION).stderr
    assert texts(view) == ["q1", "a1", *many]


def test_a_forged_record_cannot_have_another_session_deleted(machine, view, forgotten):
    view.add_messages("diary", ("dana", "kept"))
    for stage in ("claimed", "switched"):
        forged = {"type": "rebuild", "session": SESSION, "claim_id": "diary", "after_id": SESSION}
        message = {
            "peer_id": CHANGE_LOG,
            "content": "",
            "metadata": forged | {"stage": stage, "user": "dana"},
        }
        view.request("POST", f"/sessions/{CHANGE_LOG}/messages", {"messages": [message]})
    machine.run("sync")
    assert_rebuilt(view)
    assert view.messages("diary") == [("dana", "kept")]


def test_facts_leave_an_old_id_that_honcho_has_failed_to_purge(machine, view, double):
    say(machine, *range(1, 6))
    double.derive(view.workspace, SESSION, "Dana asked q1 first")
    for number in range(1, 5):
        double.purge_seconds = 600 if number == 1 else 0
        forget(machine, f"q{number}")
        with syncing(machine) as process:
            eventually(lambda n=number: rebuilds_ended(view) >= n, 60)
            process.kill()
    machine.run("sync")
    assert view.messages(SESSION) and facts(view) == []
    assert b"Dana asked" not in machine.stored_bytes()


def rebuilds_ended(view):
    return sum(
        it["metadata"].get("stage") == "ended" for it in view.listed(f"/sessions/{CHANGE_LOG}/messages")
    )
