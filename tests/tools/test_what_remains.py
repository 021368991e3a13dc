"""What forgetting a message says of its other copies is true."""

import re

import pytest

from tests.support.honcho_double import Fault
from tests.support.machine import Machine, eventually, ids_in

SESSION = "miso-conv-c"
SECRET = {"user_message": "I have zebrafever", "agent": "miso", "conversation_id": "c"}
LOCAL = {"HONCHO_MCP_MODE": "local"}


@pytest.fixture
def export(machine, view, tmp_path):
    """Of a machine whose one message Honcho has."""
    with machine.serve() as host:
        host.call("honcho_record_turn", **SECRET)
    machine.run("sync")
    file = tmp_path / "export.jsonl"
    file.write_text(machine.run("export").stdout)
    return file


def forget(machine, env=None):
    [message] = ids_in(machine.run("search", "zebrafever", env=env).stdout)
    return machine.run("forget", message, "--yes", env=env).stdout


def assert_may_remain(said):
    assert "No copy remains" not in said
    assert "Honcho may have it" in said and SESSION in said


def test_an_export_imported_offline_may_be_in_honcho_and_is_hidden_there(export, double, view, tmp_path):
    other = Machine(tmp_path / "other").use(view)
    double.set_summary(view.workspace, SESSION, "Dana has zebrafever.")
    double.stop()
    other.run("import", export, "--yes", code=None)

    assert_may_remain(forget(other))

    double.start()
    with other.serve() as host:
        assert "zebra" not in host.call("honcho_get_context", query="I have", session=SESSION)


@pytest.mark.parametrize("then", ["stays local", "signs in", "uploads"])
def test_an_export_imported_into_local_mode_may_be_in_honcho(export, double, view, tmp_path, then):
    other = Machine(tmp_path / "other")
    other.run("import", export, "--yes")
    if then != "stays local":
        other.use(view).run("search", "anything")
    if then == "uploads":
        double.stop()
        assert "Queued" in other.run("sync", "--include-local", "--timeout", "0.1", code=None).stderr

    said = forget(other)

    assert "No copy remains" not in said and SESSION in said
    # Once it has been found in Honcho, there is no doubt.
    assert ("Honcho may have it" in said) == (then == "stays local")


def test_local_mode_after_honcho_erases_both_copies_and_says_what_honcho_has(export, machine):
    machine.run("import", export, "--yes", env=LOCAL)

    said = forget(machine, LOCAL)

    assert "Forgot 1 message." in said and "remains in Honcho" in said and "with Honcho in use" in said
    assert b"zebrafever" not in machine.stored_bytes()


def test_a_copy_in_another_workspace_is_kept_and_told_of(machine, tmp_path):
    with machine.serve() as host:
        host.call("honcho_record_turn", **SECRET)
    (file := tmp_path / "export.jsonl").write_text(machine.run("export").stdout)
    elsewhere = {"HONCHO_WORKSPACE": "elsewhere"}
    machine.run("import", file, "--yes", env=elsewhere)

    said = forget(machine)

    assert "Another workspace has a copy" in said and "No copy remains" not in said
    assert "zebrafever" in machine.run("search", "zebrafever", env=elsewhere).stdout


def test_a_message_whose_sending_got_no_answer_may_be_in_honcho(machine, double, view):
    double.inject(Fault.lost_reply(), "POST .*/messages$")
    double.inject(Fault.status(503), "POST .*/messages/list", times=None)
    with machine.serve() as host:
        host.call("honcho_record_turn", **SECRET)
        eventually(lambda: "zebrafever" in double.dump())
        assert_may_remain(forget(machine))


def test_what_is_said_after_an_import_is_known_not_to_have_left(export, tmp_path):
    other = Machine(tmp_path / "other")
    other.run("import", export, "--yes")
    with other.serve() as host:
        later = re.search(r"m_\w+", host.call("honcho_record_turn", **SECRET | {"user_message": "Later"}))[0]

    assert "No copy remains" in other.run("forget", later, "--yes").stdout
