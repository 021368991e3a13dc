"""`honcho-mcp import`, through the command, a server and Honcho."""

import json
import subprocess
import time

import pytest

from tests.hosts import history_samples as samples
from tests.hosts.history_samples import A1, A2, Q1, Q2, SAID, SAMPLES, claude_chat, line, write_lines
from tests.support.machine import COMMAND, eventually, ids_in


def exported(machine, *arguments):
    lines = map(json.loads, machine.run("export", *arguments).stdout.splitlines())
    return [line for line in lines if line["kind"] != "tombstone"]


def texts(machine, *arguments):
    return [entry["content"] for entry in exported(machine, *arguments)]


def project_with(folder, **policy):
    folder.mkdir()
    (folder / ".honcho-memory.json").write_text(json.dumps(policy))
    return folder


def test_preview_then_import_then_nothing(machine, tmp_path):
    files = []
    for host, write in SAMPLES.items():
        (tmp_path / host).mkdir()
        files.append(write(tmp_path / host))
    preview = machine.json("import", *files)
    assert (preview["messages"], preview["tokens_to_upload"], preview["imported"]) == (28, 0, False)
    assert exported(machine) == []

    assert machine.json("import", *files, "--yes") == preview | {"imported": True}
    entries = exported(machine)
    assert [(entry["role"], entry["content"]) for entry in entries] == SAID * 7
    assert [(entry["session"], entry["peer"], entry["created_at"]) for entry in entries[1::4]] == [
        (f"{host}-conv-bees" if number < 2 else "user-apiary", host, "2026-03-14T09:30:20+00:00")
        for number, host in enumerate(SAMPLES)
    ]
    assert "28 already in memory" in machine.run("import", *files, "--yes").stdout
    assert exported(machine) == entries


def test_it_reaches_honcho_cleaned_and_with_its_times(machine, honcho, tmp_path):
    machine.use(honcho)
    said = ["<system-reminder>Hidden</system-reminder>Use DB_PASSWORD=plum-42 <private>aside</private>", A1]
    path = write_lines(tmp_path / "chat.jsonl", claude_chat(*said))
    preview = machine.run("import", path).stdout
    assert "2 messages in 1 conversation" in preview and "1 redaction" in preview
    assert "tokens to upload" in preview
    assert machine.json("import", path, "--yes")["waiting"] == 0

    assert honcho.messages("dana-apiary") == [("dana", "Use DB_PASSWORD=[redacted]"), ("claude-code", A1)]
    assert honcho.listed("/sessions/dana-apiary/messages")[1]["created_at"].startswith("2026-03-14T09:30:10")
    assert honcho.request("GET", "/sessions/dana-apiary/peers/claude-code/config")["observe_me"] is False
    assert b"plum-42" not in machine.stored_bytes()


def test_local_uploads_nothing_and_is_searchable(machine, honcho, tmp_path):
    machine.use(honcho)
    path = SAMPLES["claude-code"](tmp_path)
    assert machine.json("import", path, "--yes", "--local")["tokens_to_upload"] == 0
    assert "sync --include-local" in machine.run("import", path, "--yes").stdout
    machine.run("sync")
    assert honcho.ids("sessions") == []
    with machine.serve() as host:
        found = host.call("honcho_search", query="Langstroth")
    assert f"[{exported(machine)[1]['id']}] 2026-03-14 claude-code dana-apiary" in found


def test_turns_recorded_live_are_not_added(machine, tmp_path):
    with machine.serve(name="claude-code") as host:
        host.call("honcho_record_turn", user_message=Q1, reply="Named a hive.")
        host.call("honcho_record_turn", user_message="yes", reply="Ordered the hive.", project=str(tmp_path))
    chat = claude_chat(Q1, A1, "yes", "Ordered the hive.", "yes", "Ordered frames.", start=time.time() - 60)
    path = write_lines(tmp_path / "chat.jsonl", chat)
    for added in (2, 0):
        assert machine.json("import", path, "--yes")["messages"] == added
    assert texts(machine) == [Q1, "Named a hive.", "yes", "Ordered the hive.", "yes", "Ordered frames."]


def test_forgotten_text_does_not_come_back(machine, tmp_path):
    chat = write_lines(tmp_path / "chat.jsonl", claude_chat(Q1, A1, Q2, A2))
    other = write_lines(tmp_path / "other.jsonl", [line("Wasps in the shed", session="wasps")])
    machine.run("import", chat, other, "--yes")
    (backup := tmp_path / "backup.jsonl").write_bytes(machine.run("export").stdout.encode())
    for doomed in (exported(machine)[0]["id"], "wasps"):
        machine.run("forget", doomed, "--yes")

    copy = write_lines(tmp_path / "copy.jsonl", [line(Q1, second=500), line("Get that hive.", "agent", 501)])
    later = [
        line("More wasps", session="wasps"),
        line("Gone now", session="wasps", created_at=time.time() + 5),
    ]
    machine.configure(redactPatterns=["hive"])
    machine.run("import", chat, other, backup, write_lines(tmp_path / "later.jsonl", later), "--yes")
    machine.configure()
    machine.run("import", copy, "--yes")
    assert [(entry["session"], entry["content"]) for entry in exported(machine)] == [
        ("user-apiary", Q2),
        ("user-apiary", A2),
        ("wasps-r2", "Gone now"),
    ]
    assert b"Langstroth" not in machine.stored_bytes()


def test_project_policy_is_followed(machine, honcho, tmp_path):
    machine.use(honcho)
    off = project_with(tmp_path / "off", enabled=False)
    untrusted = project_with(tmp_path / "untrusted", redactPatterns=["frames"])
    broken = project_with(tmp_path / "broken")
    (broken / ".honcho-memory.json").write_text("{")
    strayed = claude_chat("Starts elsewhere", "Then goes in", name="strayed")
    strayed[1]["cwd"] = str(off)
    chats = [claude_chat(Q2, A2, name=cwd.name, cwd=cwd) for cwd in (off / "deleted", untrusted, broken)]
    for number, chat in enumerate([*chats, strayed]):
        write_lines(machine.home / f".claude/projects/p/{number}.jsonl", chat)

    outcome = machine.json("import", "claude-code", "--yes")
    assert (outcome["messages"], outcome["held"], outcome["memory_off"]) == (2, 2, 4)
    assert ".honcho-memory.json" in outcome["damage"][0]["problem"]
    assert honcho.ids("sessions") == []
    assert [entry["project"] for entry in exported(machine)] == [str(untrusted)] * 2
    machine.run("trust", cwd=untrusted)
    machine.run("sync")
    assert honcho.messages("dana-untrusted") == [("dana", "And how many [redacted]?"), ("claude-code", A2)]


def test_our_lines_keep_their_session_peer_and_source_id(machine, tmp_path):
    machine.configure(timezone="Asia/Tokyo")
    lines = [
        line("Bees swarm in May", peer="Caroline", session="Chat_1", source_id="D1:3"),
        line("No session", session=None, peer=None, id=7, created_at="2026-03-14T23:00:00Z"),
        line("ok", created_at="2026-03-14 09:00"),
        line("ok", created_at="2026-03-14 09:00"),
    ]
    path = write_lines(tmp_path / "lines.jsonl", lines)
    for added in (4, 0):
        assert machine.json("import", path, "--yes", "--local")["messages"] == added
    entries = exported(machine)
    assert [(entry["session"], entry["peer"], entry["source_id"]) for entry in entries[:2]] == [
        ("Chat_1", "Caroline", "D1:3"),
        ("assistant-chat-2026-03-15", "user", "7"),
    ]
    assert entries[2]["created_at"] == "2026-03-14T00:00:00+00:00"
    with machine.serve() as host:
        assert ids_in(host.call("honcho_search", query="swarm"))[0] == entries[0]["id"]


def test_damage_is_reported_with_its_place(machine, tmp_path):
    path = write_lines(tmp_path / "lines.jsonl", [line("x " * 600_000), *samples.own_lines()])
    path.write_bytes(path.read_bytes()[:-30])
    done = machine.run("import", path, "--yes")
    assert f"{path}, line 1: it is over the limit of 1 MB" in done.stderr
    assert f"{path}, line 5: it is cut off" in done.stderr
    assert texts(machine) == [Q1, A1, Q2]
    assert machine.json("import", path)["damaged"] == 2
    path.write_text("Dear diary")
    assert "Nothing could be read" in machine.run("import", path, "--yes", code=1).stderr


@pytest.mark.timeout(300)
def test_a_killed_import_resumes(machine, tmp_path):
    said = [f"Note {number}" for number in range(6_000)]
    path = write_lines(tmp_path / "lines.jsonl", [line(text, second=n) for n, text in enumerate(said)])
    with subprocess.Popen([*COMMAND, "import", path, "--yes"], env=machine.env) as first:
        eventually(lambda: b"Note 600" in machine.stored_bytes(), 120)
        # Bytes reach the file before their commit.
        eventually(lambda: machine.json("status")["messages"])
        first.kill()
    assert machine.json("import", path, "--yes")["already_known"] > 0
    assert texts(machine) == said
