"""Remembering, listing, replacing and deleting facts."""

import re

from tests.support.machine import eventually, ids_in


def saved_id(text):
    return re.search(r"\[(f_\w+)\]", text)[1]


def test_a_fact_is_saved_once_found_at_once_and_deleted(either_mode):
    with either_mode.serve() as host:
        fact = saved_id(host.call("honcho_remember", content="my bike is green"))
        for name in ("honcho_create_conclusion", "honcho_add_conclusion"):
            assert f"Already known as [{fact}]" in host.call(name, content="My bike is green.")
        assert ids_in(host.call("honcho_search", query="bike")) == [fact]
        either_mode.run("sync")
        assert ids_in(host.call("honcho_search", query="bike")) == [fact]
        assert ids_in(host.call("honcho_list_conclusions")) == [fact]

        assert "Deleted" in host.call("honcho_delete_conclusion", id=fact)
        assert b"green" not in either_mode.stored_bytes()
        for tool in ("honcho_search", "honcho_get_context", "honcho_list_conclusions"):
            assert "green" not in host.call(tool, query="bike")
        assert "Nothing deleted" in host.error("honcho_delete_conclusion", id=fact)
        assert "Saved" in host.call("honcho_remember", content="my bike is green")
        assert "green" in host.call("honcho_search", query="bike")


def test_deleting_the_wrong_thing_is_no_success(either_mode):
    with either_mode.serve() as host:
        message = re.search(r"m_\w+", host.call("honcho_record_turn", user_message="hello"))[0]
        fact = saved_id(host.call("honcho_remember", content="Keeps bees"))
        either_mode.run("sync")
        for unknown in ("nope", "*", "../x", "f_aaaaaaaaaaaa"):
            assert "Nothing deleted" in host.error("honcho_delete_conclusion", id=unknown)
            assert "Nothing was forgotten" in host.error("honcho_forget", id=unknown)
        assert "honcho_forget" in host.error("honcho_delete_conclusion", id=message)
        assert f"[{fact}]" in host.call("honcho_forget", id=fact)
        assert "Nothing was saved" in host.error("honcho_remember", content="Keeps wasps", replaces="nope")
        assert "limit" in host.error("honcho_remember", content="word " * 2_000)
        assert ids_in(host.call("honcho_list_conclusions")) == [fact]


def test_a_new_fact_lists_similar_ones_and_replaces_one(machine, honcho):
    with machine.use(honcho).serve() as host:
        porto = saved_id(host.call("honcho_remember", content="Lives in Porto"))
        host.call("honcho_remember", content="Keeps bees")
        assert ids_in(host.call("honcho_remember", content="Lives in Lyon")) == [porto]
        machine.run("sync")
        host.call("honcho_remember", content="Lives in Lyon", replaces=porto)
        context = host.call("honcho_get_context", query="Where do I live?")
    machine.run("sync")
    assert "Lyon" in context and "Porto" not in context
    assert sorted(honcho.facts()) == ["Keeps bees", "Lives in Lyon"]


def test_honchos_own_facts_are_deleted_by_any_id_that_was_shown(machine, honcho):
    direct = honcho.add_fact("Plays the cello")
    honcho.add_fact("Lives in Porto")
    honcho.add_fact("Drinks tea")
    with machine.use(honcho).serve() as host:
        host.call("honcho_delete_conclusion", id=direct)
        shown = re.search(r"\[(\S+)\] .*Porto", host.call("honcho_get_context"))[1]
        eventually(lambda: machine.json("recall")["text"])
        host.call("honcho_delete_conclusion", id=shown)
        host.call("honcho_remember", content="Drinks coffee", replaces="Drinks tea")
        assert len(ids_in(host.call("honcho_get_context"))) == 1
    machine.run("sync")
    assert honcho.facts() == ["Drinks coffee"]


def test_pages_cover_both_stores_once(machine, honcho):
    for number in range(20):
        honcho.add_fact(f"Theirs {number}")
    with machine.use(honcho).serve() as host:
        for number in range(20):
            host.call("honcho_remember", content=f"Ours {number}")
        machine.run("sync")
        pages = [host.call("honcho_list_conclusions", page=page) for page in (1, 2, 3)]
        assert "`page`" in host.error("honcho_list_conclusions", page=0)
    assert [len(ids_in(page)) for page in pages] == [25, 15, 0]
    assert len(set(re.findall(r": (\w+ \d+)\n", "".join(pages)))) == 40
    assert ["More on page" in page for page in pages] == [True, False, False]


def test_a_fact_goes_under_the_right_pair(machine, honcho):
    with machine.use(honcho).serve() as host:
        host.call("honcho_get_context", group="home", conversation_id="g", agent="miso")
        assert "`speaker`" in host.error("honcho_remember", content="No shellfish", session="group-home-g")
        host.call("honcho_remember", content="No shellfish", speaker="Lee", session="group-home-g")
        machine.configure(observationMode="directional")
        host.call("honcho_remember", content="Likes puns", session="miso-conv-c", direct=True)
        assert "puns" in host.call("honcho_get_context", session="miso-conv-c")
        assert "puns" not in host.call("honcho_get_context", session="atlas-conv-c", direct=True)
    machine.run("sync")
    pairs = {
        fact["content"]: (fact["observer_id"], fact["observed_id"]) for fact in honcho.listed("/conclusions")
    }
    assert pairs == {"No shellfish": ("guest-lee", "guest-lee"), "Likes puns": ("miso", "dana")}
