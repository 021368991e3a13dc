"""A fact saved in a project is labelled with it."""

import re

import pytest

from tests.support.machine import session_of


def labels(host, **where):
    listed = host.call("honcho_list_conclusions", **where)
    return dict(re.findall(r"(?m)^\[\w+\] [\d-]+ \S+ \S+: (.*?)(?: \(project (.*)\))?$", listed))


def folders(machine, *names):
    for name in names:
        (machine.home / name).mkdir(parents=True)
    return [str(machine.home / name) for name in names]


def test_every_spelling_of_a_project_gives_one_label_and_home_gives_none(machine):
    api, namesake = folders(machine, "code/api", "work/api")
    (machine.home / "link").symlink_to(api)
    spellings = {"Uses ruff": api + "/", "Uses uv": "~/code/api", "Uses mypy": str(machine.home / "link")}
    with machine.serve() as host:
        for text, project in (spellings | {"Keeps bees": "~", "Rides": "/", "Uses Go": namesake}).items():
            host.call("honcho_remember", content=text, project=project)
        none = {"Keeps bees": "", "Rides": ""}
        assert labels(host, project=api) == dict.fromkeys(spellings, "api") | none | {"Uses Go": "work/api"}


@pytest.mark.parametrize("strategy", ["per-directory", "per-session", "global"])
def test_a_chat_keeps_its_project_while_another_uses_the_same_session(machine, strategy):
    machine.configure(sessionStrategy=strategy)
    shop, blog = folders(machine, "shop", "blog")
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="Hello", project=shop))
        host.call("honcho_turn", message="It is Hugo", facts=["Built with Hugo"], project=blog)
        host.call("honcho_turn", message="It is Rails", facts=["Built with Rails"], session=chat)
        assert labels(host) == {"Built with Hugo": "blog", "Built with Rails": "shop"}


def test_two_projects_each_keep_a_fact_that_both_state(machine):
    shop, blog = folders(machine, "shop", "blog")
    with machine.serve() as host:
        for project in (shop, blog):
            assert "Saved" in host.call("honcho_remember", content="Runs on Node 20", project=project)
        said = host.call(
            "honcho_remember", content="Runs on Node 22", replaces="Runs on Node 20", project=blog
        )
        assert "Similar" not in said
        assert labels(host) == {"Runs on Node 20": "shop", "Runs on Node 22": "blog"}


def test_a_correction_holds_where_the_old_fact_did(machine):
    [shop] = folders(machine, "shop")
    machine.run("remember", "Uses Rails", "--project", shop)
    machine.run("remember", "Lives in Porto")
    with machine.serve() as host:
        host.call("honcho_remember", content="Uses Django", replaces="Uses Rails")
        host.call("honcho_remember", content="Lives in Lyon", replaces="Lives in Porto", project=shop)
        assert labels(host) == {"Uses Django": "shop", "Lives in Lyon": ""}
