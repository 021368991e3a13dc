"""What counts as the same message, and where it goes, on both databases."""

import subprocess
import time

import pytest

from honcho_mcp.hosts.history.reading import read_file
from honcho_mcp.journal import entries, lanes
from honcho_mcp.memory.connect import locate
from honcho_mcp.memory.importing import convert, importer, throttle
from honcho_mcp.memory.recording import Turn, prepare, save
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text.clean import Cleaned
from tests.hosts import history_samples as samples
from tests.hosts.history_samples import A1, A2, Q1, Q2, claude_chat, line, write_lines


def record(caller, where, turn):
    return save(prepare(caller, where, turn))


class Memory:
    def __init__(self, journal, folder):
        self.caller = Caller(Runtime(), MachineOwner(), in_person=True)
        self.caller.runtime.journal = journal
        self.path = folder / "history.jsonl"

    def add(self, records, write=True):
        return importer.import_items(self.caller, read_file(write_lines(self.path, records)), write=write)

    def record(self, said, reply, agent="claude-code", message_id=None, **where):
        record(self.caller, SessionHints(agent=agent, **where), Turn(said, reply, message_id=message_id))

    def stored(self):
        scope = locate(self.caller, SessionHints())
        with scope.journal.read() as db:
            return [
                entry
                for page in entries.each(db, Within(Visibility.whole(scope.identity.account_ids)))
                for entry in page
            ]

    def texts(self):
        return [entry.content for entry in self.stored()]


@pytest.fixture
def memory(journal, tmp_path):
    return Memory(journal, tmp_path)


@pytest.mark.parametrize(
    ("said", "live_reply", "where", "minutes_ago", "is_same"),
    [
        ("yes", "Did it.", {}, 5, True),
        ("yes", "Did it.", {}, 60, False),
        ("yes", "Did it.", {"conversation_id": "bees"}, 600, True),
        ("yes", "Did it.", {"message_id": samples.uid("bees0")}, 600, True),
        ("yes", A1, {}, 600, True),
        (Q1, "Suggested a Langstroth hive for its parts.", {}, 600, True),
        (Q1, "Suggested a top-bar design this time.", {}, 600, False),
        (Q1, "Suggested a top-bar design.", {"agent": "cursor-vscode"}, 1, False),
        (Q1, "Suggested a top-bar design.", {}, -60, False),
    ],
    ids=["near", "far", "same-chat", "same-id", "same-reply", "gist", "asked-again", "other-host", "later"],
)
def test_whether_a_live_turn_is_the_same(memory, said, live_reply, where, minutes_ago, is_same):
    memory.record(said, live_reply, **where)
    for _ in range(2):
        memory.add(claude_chat(said, A1, start=time.time() - 60 * minutes_ago))
    assert memory.texts() == [said, live_reply] + ([] if is_same else [said, A1])


def test_of_several_yeses_the_nearest_is_the_live_one(memory):
    memory.record("yes", "The gist of the second.")
    memory.add(
        claude_chat("yes", "First.", "yes", "Second.", "yes", "Third.", step=60, start=time.time() - 180)
    )
    assert memory.texts()[2:] == ["yes", "First.", "yes", "Third."]


def test_space_around_a_prompt_does_not_hide_its_live_copy(memory):
    memory.record(Q1, "A gist.")
    memory.add(claude_chat(f"{Q1} \n", A1, start=time.time() - 30))
    assert memory.texts() == [Q1, "A gist."]


def test_a_reply_joins_a_question_that_was_recorded_alone(memory):
    memory.record(Q1, None)
    memory.add(claude_chat(Q1, A1, start=time.time() - 30))
    question, reply = memory.stored()
    assert (reply.content, reply.reply_to) == (A1, question.id)


def test_lines_without_ids_are_matched_with_live_turns(memory):
    memory.record(Q1, "A gist.", agent="miso")
    now = time.time()
    memory.add(
        [line(Q1, created_at=now - 5), line(A1, "agent", created_at=now), line(Q2, created_at=now + 5)]
    )
    assert memory.texts() == [Q1, "A gist.", Q2]


def test_a_grown_or_forked_transcript_adds_only_what_is_new(memory):
    memory.add(claude_chat(Q1, A1, Q2))
    fork = [record | {"sessionId": "fork", "cwd": "/srv/moved"} for record in claude_chat(Q1, A1, Q2, A2)]
    assert memory.add(fork).added == {"message": 1}
    *_, question, reply = memory.stored()
    assert reply.reply_to == question.id


@pytest.mark.parametrize("write", [True, False])
def test_repeats_within_one_import_count_once_across_batches(memory, monkeypatch, write):
    monkeypatch.setattr(throttle, "ENTRIES_ALONE", 3)
    outcome = memory.add(samples.own_lines() * 3, write)
    assert (outcome.added, outcome.left_out["already_known"]) == ({"message": 4}, 8)


def test_a_turn_longer_than_a_batch_shares_its_questions_fate(memory, monkeypatch):
    monkeypatch.setattr(throttle, "ENTRIES_ALONE", 2)
    memory.record(Q1, "A gist.")
    chat = claude_chat(Q1, *(f"Step {number}" for number in range(9)), start=time.time() - 100)
    memory.add([chat[0], *(record | {"type": "assistant"} for record in chat[1:])])
    assert memory.texts() == [Q1, "A gist."]


def test_pins_stop_at_their_limit_and_facts_are_saved_once(memory):
    pins = [{"kind": "pin", "content": f"Rule {number}"} for number in range(101)]
    outcome = memory.add(
        [*pins, {"kind": "fact", "content": "Keeps bees."}, {"kind": "fact", "content": "keeps bees"}]
    )
    assert outcome.added == {"pin": 100, "fact": 1}
    assert [(damage.position, damage.problem) for damage in outcome.damage] == [
        ("line 101", "the limit is 100 pins")
    ]


def test_save_messages_off_keeps_facts_only(memory, machine):
    machine.configure(saveMessages=False)
    outcome = memory.add([line(Q1), {"kind": "fact", "content": "Keeps bees"}])
    assert (memory.texts(), outcome.left_out["memory_off"]) == (["Keeps bees"], 1)


def test_private_lines_never_join_a_group_of_the_same_name(memory):
    memory.add([line("In the group", session="plans", group="family")])
    memory.add([line("In private", session="plans", session_kind="conversation")])
    in_group, in_private = memory.stored()
    assert in_group.session == "plans" != in_private.session


def test_lines_that_disagree_on_their_audience_stay_apart_on_every_run(memory):
    for _ in range(2):
        memory.add([line("In private"), line("In the group", group="family")])
    in_private, in_group = memory.stored()
    assert in_private.session == "bees" != in_group.session


def test_an_untrusted_policy_of_any_folder_holds_the_conversation(memory, tmp_path):
    (tmp_path / ".honcho-memory.json").write_text('{"redactPatterns": ["hive"]}')
    question, reply = claude_chat(Q1, A1)
    assert memory.add([question, reply | {"cwd": str(tmp_path)}]).held.total() == 2
    assert memory.texts() == []


def test_sessions_by_branch_use_the_branch_of_that_day(memory, machine, tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "winter", tmp_path / "apiary"], check=True)
    machine.configure(sessionStrategy="git-branch")
    memory.add(claude_chat(Q1, A1, cwd=tmp_path / "apiary"))
    assert {entry.session for entry in memory.stored()} == {"user-apiary-spring"}


@pytest.mark.parametrize(("user", "guest"), [(None, "lee-chan"), ("dana", "lee-chan"), ("lee-chan", "Dana")])
@pytest.mark.parametrize("user_is_first", [True, False])
def test_of_two_people_with_the_role_user_one_is_a_guest(memory, machine, user, guest, user_is_first):
    machine.configure(**{"peerName": user} if user else {})
    talk = [line(Q1, peer="Dana"), line(Q2, peer="Lee Chan")]
    talk = talk if user_is_first or not user else talk[::-1]
    talk += [line("Hi", peer="Lee Chan", session="later"), line("Hi", peer="Dana", session="later")]
    assert memory.add(talk).guests == {guest}
    assert [entry.role == "guest" for entry in memory.stored()] == [e.peer == guest for e in memory.stored()]
    assert memory.add(talk).left_out["already_known"] == 4


def test_messages_that_share_an_id_or_a_time_are_all_kept(memory):
    for prompt in ("Hive one", "Hive two"):
        header, *_ = records = samples.pi()
        header["id"], records[2]["message"]["content"] = prompt, prompt
        memory.add(records)
    assert memory.texts() == ["Hive one", A1, Q2, A2, "Hive two"]

    said = {
        "timestamp": samples.iso(1),
        "type": "response_item",
        "payload": {"role": "user", "content": "yes"},
    }
    rollout = [samples.codex()[0], said, said]
    assert [memory.add(rollout).added.total() for _ in range(2)] == [2, 0]


def test_a_new_redaction_pattern_does_not_double_an_import(memory, machine):
    memory.add(claude_chat(Q2, A2))
    machine.configure(redactPatterns=["frames"])
    assert memory.add(claude_chat(Q2, A2)).left_out["already_known"] == 2


@pytest.mark.parametrize("is_forgotten", [False, True])
@pytest.mark.parametrize(
    ("said", "stored_before"),
    [
        ("My client secret is plum-4242", "My client secret is plum-4242"),
        ("Is PKey<Private> right?", "Is PKey"),
    ],
)
def test_other_cleaning_rules_neither_double_an_import_nor_undo_forgetting(
    memory, monkeypatch, said, stored_before, is_forgotten
):
    with monkeypatch.context() as earlier:
        earlier.setattr(convert, "_admit", lambda _kind, text, _: Cleaned(text.replace(said, stored_before)))
        memory.add(claude_chat(said, A1))
    if is_forgotten:
        with memory.caller.journal.write(memory.caller.owner.name) as db:
            entries.erase(db, [entry.id for entry in memory.stored()])
    before = memory.texts()
    assert memory.add(claude_chat(said, A1)).added.total() == 0
    assert memory.texts() == before


def test_the_user_may_go_by_another_name_in_another_session(memory):
    memory.add([line(Q1, peer="dana"), line(Q2, peer="d-smith", session="work")])
    assert [entry.role for entry in memory.stored()] == ["user", "user"]


def test_batches_shrink_once_a_live_turn_is_recorded(memory):
    totals = []

    def record_once(outcome):
        totals.append(outcome.added.total())
        if len(totals) == 1:
            memory.record(Q1, A1)

    path = write_lines(memory.path, [line(f"Note {number}") for number in range(2_100)])
    importer.import_items(memory.caller, read_file(path), write=True, on_progress=record_once)
    assert totals == [1_000, 2_000, 2_050, 2_100]


def test_live_turns_go_to_honcho_before_an_import(memory, monkeypatch):
    monkeypatch.setenv("HONCHO_MCP_MODE", "honcho")
    memory.record(Q2, A2, conversation_id="live")
    memory.add(claude_chat(Q1, A1))
    scope = locate(memory.caller, SessionHints())
    with scope.journal.read() as db:
        assert list(lanes.due(db, scope.identity.account.id, 5)) == ["claude-code-conv-live", "user-apiary"]
