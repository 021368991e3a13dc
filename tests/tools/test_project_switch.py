"""Memory is turned off and on for one project, from a tool or by a command."""

import json

import pytest


def is_stored(host, project):
    return "stored: [" in host.call("honcho_record_turn", reply=f"Done in {project}", project=str(project))


@pytest.fixture
def shop(machine):
    (folder := machine.home / "work" / "shop").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("key", ["enabled", "saveMessages"])
def test_a_tool_turns_one_project_off_and_only_the_person_turns_it_on(machine, shop, key):
    blog, sibling = machine.home / "blog", shop.with_name("shop-two")
    (link := machine.home / "link").symlink_to(shop)
    with machine.serve() as host:
        assert "nowhere else" in host.call("honcho_set_config", key=key, value="false", project=f"{shop}/")
        assert [is_stored(host, each) for each in (shop, shop / "src", link, sibling)] == [0, 0, 0, 1]
        assert "only for this project" in host.call("honcho_turn", message="Hello", project=str(shop))

        assert "waits" in host.call("honcho_set_config", key=key, value="true", project=str(link))
        assert not is_stored(host, shop)
        host.call("honcho_set_config", key=key, value="false", project=str(blog))
        machine.run("approve", "--yes")
        assert is_stored(host, shop) and not is_stored(host, blog)
    assert list(shop.iterdir()) == []


def test_a_command_turns_one_project_off_and_on_and_leaves_its_other_settings(machine, shop):
    machine.configure({"directories": {"~/work": {"workspace": "work"}}})
    before = json.loads(machine.config.read_text())

    def in_force():
        return [machine.json("config", "--project", shop)[key]["value"] for key in ("enabled", "workspace")]

    machine.run("config", "enabled", "false", "--project", ".", cwd=shop)
    assert in_force() == [False, "work"]
    assert machine.json("config", "enabled")["enabled"]["value"] is True
    assert f"as part of {shop}" in machine.run("config", "enabled", "true", "--project", shop / "src").stdout
    machine.run("config", "enabled", "true", "--project", shop)
    assert in_force() == [True, "work"]
    assert json.loads(machine.config.read_text())["directories"] == before["directories"]

    assert "no project" in machine.run("config", "enabled", "false", "--project", machine.home, code=1).stderr
    machine.run("config", "workspace", "x", "--project", shop, code=2)


def test_turning_a_project_on_lifts_no_other_switch(machine, shop):
    with machine.serve() as host:
        said = host.call("honcho_set_config", key="enabled", value="false")
        assert "--project FOLDER" in said and "off_record" in said
        assert "stays off" in host.call("honcho_set_config", key="enabled", value="true", project=str(shop))
        assert not is_stored(host, shop)


def test_a_group_turns_no_project_off(machine, shop):
    with machine.serve() as host:
        asked = {"key": "enabled", "value": "false", "project": str(shop), "group": "Family"}
        assert "private" in host.error("honcho_set_config", **asked)
    assert machine.json("config", "--project", shop)["enabled"]["value"] is True
