"""A Bot's rename goes through `export` and `import`."""

import json

import pytest

from tests.hosts.history_samples import line, write_lines
from tests.support.machine import Machine, session_of


def session_for(machine, agent, **options):
    with machine.serve(**options) as host:
        return session_of(host.call("honcho_get_context", agent=agent, conversation_id="c"))


@pytest.fixture
def backup(machine, tmp_path):
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="Hi", reply="Hello", agent="Miso", conversation_id="c")
        host.call("honcho_record_turn", user_message="Hey", agent="Atlas", conversation_id="c")
        host.call("honcho_setup", agent="Miso", display_name="Nova")
        host.call("honcho_setup", agent="Nova", display_name="Chef Nova")
    machine.run("export", "-o", file := tmp_path / "backup.jsonl")
    return file


def test_a_renamed_bot_keeps_its_peer_on_another_machine(backup, tmp_path):
    other = Machine(tmp_path / "other")
    other.run("import", backup, input="n\n", code=None)
    assert session_for(other, "Nova") == "nova-conv-c"

    other.run("import", backup, "--yes")

    assert [session_for(other, name) for name in ("Nova", "Chef Nova", "Miso")] == ["miso-conv-c"] * 3
    assert session_for(other, "Atlas") == "atlas-conv-c"
    assert other.run("export").stdout == backup.read_text()


def test_the_latest_name_reaches_honcho(backup, honcho, tmp_path):
    Machine(tmp_path / "importer").use(honcho).run("import", backup, "--yes")

    assert session_for(Machine(tmp_path / "third").use(honcho), "Chef Nova") == "miso-conv-c"


def test_a_name_that_is_taken_keeps_its_meaning(backup, tmp_path):
    other = Machine(tmp_path / "other")
    with other.serve() as host:
        host.call("honcho_setup", agent="Juno", display_name="Nova")

    other.run("import", backup, "--yes")

    assert [session_for(other, name) for name in ("Nova", "Chef Nova")] == ["juno-conv-c", "miso-conv-c"]


def test_a_rename_stays_in_its_workspace(machine, tmp_path):
    lines = [line("Hi", agent="miso", agent_names=["nova"], workspace="work"), line("Ho", agent="miso")]
    machine.run("import", write_lines(tmp_path / "lines.jsonl", lines), "--yes")

    exported = map(json.loads, machine.run("export").stdout.splitlines())
    assert {each["content"]: each.get("agent_names") for each in exported} == {"Hi": ["nova"], "Ho": None}
    assert session_for(machine, "Nova") == "nova-conv-c"


def test_names_that_are_not_text_are_reported(machine, tmp_path):
    file = write_lines(tmp_path / "lines.jsonl", [line("Hi", agent="miso", agent_names=[7]), line("Ho")])

    done = machine.run("import", file, "--yes", code=None)

    assert "`agent_names` is not a list of names" in done.stdout + done.stderr
