"""Whose data goes where, straight from the plan: no journal, no Honcho."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.accounts import Account, Binding, Bindings
from honcho_mcp.scope.identity import ANY_USER, Situation, Step, plan
from honcho_mcp.upstream.links import ApiKey, Link

URL = "http://127.0.0.1:8000"
OURS, ROTATED, THEIRS = (Link(URL, ApiKey(name)) for name in ("ours", "rotated", "theirs"))
STORE, OTHER_STORE = Binding(URL, "cursor", "2026-01-01"), Binding(URL, "cursor", "2026-06-01")
HOME = Account("", "home", id=1)
LOCAL = Account("", "local", workspace="cursor", id=2)
DANA = Account("", "honcho", URL, "cursor", STORE.store, "dana", id=3)
NAMED = Settings(url=URL, user_peer="dana")
UNTRUSTED = replace(NAMED, untrusted_policy=Path("/vendor/.honcho-memory.json"))


def pending(link, user="dana", **fields):
    return Account("", "pending", URL, user_peer=user, claim=link.fingerprint if link else "", id=9, **fields)


def yielding(*pairs):
    bindings = Bindings()
    for link, binding in pairs:
        bindings.put(link.fingerprint, "", binding)
    return bindings


def situation(*accounts, settings=NAMED, link=OURS, known=((OURS, STORE),), **more):
    return Situation("", settings, link, [HOME, *accounts], yielding(*known), **more)


def test_a_new_machine_gets_a_home_and_local_memory():
    identity, steps = plan(Situation("", Settings(), None, [], None))
    assert (identity.mode, identity.account) == ("local", LOCAL)
    assert steps == [Step("create", HOME), Step("create", LOCAL)]


def test_a_settled_account_needs_no_step_and_still_reads_local_memory():
    identity, steps = plan(situation(LOCAL, DANA))
    assert (identity.account.id, identity.account_ids, steps) == (DANA.id, [DANA.id, LOCAL.id], [])


def test_honcho_stays_the_mode_once_it_has_been_configured():
    assert Step("configure", HOME) in plan(Situation("", NAMED, OURS, [HOME], None)).steps
    identity, _ = plan(situation(DANA, settings=Settings(), link=None))
    assert (identity.mode, identity.account.kind, identity.account.store) == (
        "honcho",
        "pending",
        STORE.store,
    )
    assert DANA not in identity.readable


def test_turns_wait_until_both_the_store_and_the_user_are_known():
    assert plan(situation(known=())).identity.account == pending(OURS)
    assert plan(situation(settings=Settings(url=URL))).identity.account == pending(
        OURS, "", store=STORE.store
    )
    assert plan(situation(pending(OURS))).steps == [Step("create", DANA), Step("merge", pending(OURS), DANA)]


def test_the_user_is_not_guessed_when_two_sources_differ():
    shared, known = Settings(url=URL, shared_peer_name="lee"), [(OURS, replace(STORE, user_peer="dana"))]
    assert plan(situation(settings=shared, known=known)).identity.user is None
    assert plan(situation(settings=Settings(url=URL), known=known)).identity.account == DANA


@pytest.mark.parametrize(
    ("waiting", "known", "is_adopted"),
    [
        (pending(ROTATED), [(ROTATED, STORE)], True),
        (pending(THEIRS), [(THEIRS, OTHER_STORE)], False),
        (pending(THEIRS), [], False),
        (pending(THEIRS), [(THEIRS, Binding(URL, "cursor", refused=True))], True),
        (pending(None), [], True),
        (pending(None, store=OTHER_STORE.store), [], False),
        (pending(OURS, user="lee"), [], False),
        (pending(OURS, workspace="work"), [], False),
    ],
)
def test_only_what_is_certain_to_be_for_this_account_is_adopted_or_read(waiting, known, is_adopted):
    identity, steps = plan(situation(DANA, waiting, known=[(OURS, STORE), *known]))
    assert steps == [Step("merge", waiting, DANA)] * is_adopted
    assert identity.readable == (DANA,)


def test_turns_for_a_url_that_never_worked_are_read_but_not_sent():
    typo = "http://127.0.0.1:800"
    waiting = replace(pending(replace(OURS, url=typo)), url=typo)
    identity, steps = plan(situation(DANA, waiting, with_backlog=[waiting]))
    assert (identity.unclaimed, steps) == ((waiting,), [])
    assert waiting not in plan(situation(DANA, waiting, configured_urls=[typo])).identity.readable


def test_the_first_user_to_be_named_takes_over_what_the_api_toolset_stored():
    userless = replace(DANA, user_peer="", id=7)
    unnamed = {"settings": Settings(url=URL), "needs_user": False}
    assert plan(situation(**unnamed)).identity.account == userless
    assert plan(situation(known=(), **unnamed)).identity.account == pending(OURS, user=ANY_USER)
    identity, steps = plan(situation(userless))
    assert (identity.account.id, steps) == (7, [Step("name_user", userless, DANA)])


def test_nothing_new_goes_to_a_forgotten_workspace():
    erasing = situation(DANA)
    erasing.bindings.erased.append(STORE.store)
    identity, _ = plan(erasing)
    assert identity.erasing and identity.account.kind == "pending"


def test_turns_are_held_until_the_policy_is_trusted_and_then_keep_their_mode():
    folders, held = ["/shop", "/vendor"], Account.held("", "honcho", ["/shop", "/vendor"])
    identity, steps = plan(situation(DANA, settings=UNTRUSTED, folders=folders, untrusted=["/vendor"]))
    assert (identity.account, identity.unheld.account, steps) == (held, DANA, [Step("create", held)])
    held_locally = Account.held("", "local", folders)
    assert plan(situation(DANA, held, held_locally, folders=folders)).steps == [Step("release", held, DANA)]
    assert plan(situation(DANA, held, folders=["/shop"])).steps == []
    assert plan(situation(DANA, held, folders=folders, settings=replace(NAMED, enabled=False))).steps == []


def test_a_policy_trusted_after_the_settings_were_read_releases_nothing_under_them():
    folders, held = ["/shop", "/vendor"], Account.held("", "honcho", ["/shop", "/vendor"])
    identity, steps = plan(situation(DANA, held, settings=UNTRUSTED, folders=folders, untrusted=[]))
    assert (identity.account, steps) == (held, [])


ACCOUNTS = [LOCAL, DANA, replace(DANA, user_peer=""), replace(DANA, store=OTHER_STORE.store)]
ACCOUNTS += [pending(link, user) for link in (OURS, THEIRS, None) for user in ("dana", "lee", "", ANY_USER)]


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(
    stored=st.lists(st.sampled_from(ACCOUNTS), unique=True),
    link=st.sampled_from([OURS, None]),
    is_verified=st.booleans(),
    user=st.sampled_from(["dana", "lee", None]),
    needs_user=st.booleans(),
)
def test_one_round_of_steps_is_enough_and_never_crosses_stores(stored, link, is_verified, user, needs_user):
    rows = count(2)
    before = situation(
        *(replace(account, id=next(rows)) for account in stored),
        settings=Settings(url=URL, user_peer=user),
        link=link,
        known=[(THEIRS, OTHER_STORE)] + [(OURS, STORE)] * is_verified,
        needs_user=needs_user,
    )
    identity, steps = plan(before)
    after = [account for account in before.accounts if account not in [step.account for step in steps]]
    after += [step.account for step in steps if step.action == "create"]
    after += [step.target for step in steps if step.action == "name_user"]
    assert plan(replace(before, accounts=after)) == (identity, [])

    touched = [*identity.readable, *(step.account for step in steps)]
    assert not [each for each in touched if each.claim == THEIRS.fingerprint]
    assert not [each for each in touched if each.kind == "honcho" and each.store != STORE.store]
