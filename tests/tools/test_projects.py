"""Project sessions, per-folder settings and policy files."""

import json

import pytest
from mcp_types import ListRootsResult, Root

from tests.support.git import git
from tests.support.honcho import HonchoView
from tests.support.machine import eventually, session_of


@pytest.fixture
def shop(machine):
    folder = machine.home / "code" / "shop"
    (folder / "api").mkdir(parents=True)
    git(machine, folder, "init", "-b", "main")
    git(machine, folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def test_each_strategy_names_its_session(machine, shop):
    worktree = shop.with_name("hotfix")
    git(machine, shop, "worktree", "add", "-b", "fix/login", str(worktree))
    with machine.serve(env={"HONCHO_PEER_NAME": "dana"}) as host:

        def named(folder, **settings):
            machine.configure(**settings)
            return session_of(host.call("honcho_get_context", project=str(folder), conversation_id="c1"))

        assert named(shop / "api") == "dana-api"
        assert named(shop / "api", sessionPeerPrefix=False) == "api"
        assert named(shop / "api", sessionStrategy="per-repo") == "dana-shop"
        assert named(worktree, sessionStrategy="per-repo") == "dana-shop"
        assert named(worktree, sessionStrategy="git-branch") == "dana-shop-fix-login"
        assert named(shop, sessionStrategy="per-session") == "dana-chat-c1"
        assert named(shop, sessionStrategy="chat-instance") == "dana-chat-c1"
        assert named(shop, sessionStrategy="global") == "dana-global"
        assert named(shop, sessions={"~/code/shop": "Store_1"}) == "Store_1"
        assert "absolute path" in host.error("honcho_get_context", project="shop")


def test_context_mentions_new_commits_and_a_branch_switch_once(machine, shop):
    with machine.serve() as host:

        def visit():
            text = host.call("honcho_get_context", project=str(shop))
            eventually(lambda: machine.json("recall")["text"] == text)
            return text

        assert "last visit" not in visit()
        git(machine, shop, "commit", "--allow-empty", "-m", "Add the cart")
        assert "1 new commit on main: Add the cart" in visit()
        assert "last visit" not in visit()
        git(machine, shop, "switch", "-c", "next")
        assert "from branch main to next" in visit()


def test_a_folder_has_its_own_workspace_which_its_session_brings(machine, double, shop):
    machine.configure(
        {"baseUrl": double.url, "peerName": "dana", "directories": {"~/code": {"workspace": "work"}}}
    )
    with machine.serve() as host:
        session = session_of(host.call("honcho_get_context", project=str(shop)))
    assert session == "work/dana-shop"
    with machine.serve() as host:
        host.call("honcho_record_turn", session=session, user_message="Falcon ships Friday")
        assert "Falcon" in host.call("honcho_search", query="Falcon", session=session)
        assert "Falcon" not in host.call("honcho_get_context", query="Falcon", direct=True)
        assert "Pass `session`" in host.error("honcho_remember", content="Works on Falcon")
    machine.run("sync")
    assert HonchoView(double.url, workspace="work").messages("dana-shop") == [("dana", "Falcon ships Friday")]
    assert machine.json("search", "Falcon") == []
    assert len(machine.json("search", "Falcon", "--project", shop)) == 1


@pytest.mark.parametrize("source", ["project", "cwd", "legacy roots", "auto roots"])
def test_a_policy_turns_memory_off_without_trust(machine, shop, source):
    (shop / ".honcho-memory.yaml").write_bytes(b'\xef\xbb\xbfenabled: "false"\r\n')

    async def roots(_context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in (machine.home, shop / "api")])

    options = {"mode": source.split()[0], "list_roots_callback": roots} if "roots" in source else {}
    where = {"project": str(shop / "api")} if source == "project" else {}
    with machine.serve(cwd=shop / "api" if source == "cwd" else None, **options) as host:
        session = session_of(context := host.call("honcho_get_context", **where))
        assert "turned off" in context
        assert "memory is off" in host.call("honcho_record_turn", session=session, user_message="Falcon")
    assert b"Falcon" not in machine.stored_bytes()


def test_turns_wait_until_that_exact_policy_is_trusted(machine, double, shop):
    machine.configure({"baseUrl": double.url, "peerName": "dana"})
    policy = shop / ".honcho-memory.json"
    policy.write_text(
        json.dumps({"workspace": "team", "redactPatterns": ["Falcon"], "baseUrl": "http://127.0.0.1:1"})
    )
    with machine.serve() as host:
        assert "honcho-mcp trust" in host.call(
            "honcho_record_turn", project=str(shop), user_message="Falcon ships"
        )
        assert machine.json("sync", "--timeout", "1", code=1)["held"] == 1
        assert "ships" not in double.dump()

        assert "baseUrl is ignored" in machine.run("trust", cwd=shop / "api").stdout
        assert not any(b"falcon" in path.read_bytes().lower() for path in machine.data.glob("journal.db*"))
        machine.run("sync")
        assert HonchoView(double.url, workspace="team").messages("dana-shop") == [
            ("dana", "[redacted] ships")
        ]
        policy.write_text(json.dumps({"workspace": "public"}))
        assert "honcho-mcp trust" in host.call("honcho_get_context", project=str(shop))
    assert "There is no" in machine.run("trust", code=1).stderr


def test_a_project_session_takes_the_users_name_once_it_is_known(machine, honcho, shop):
    with machine.use(honcho, user=None).serve() as host:
        early = session_of(host.call("honcho_record_turn", project=str(shop), user_message="first"))
        host.call("honcho_setup", user_peer="dana")
        assert (
            session_of(host.call("honcho_record_turn", session=early, user_message="second")) == "dana-shop"
        )
    machine.run("sync")
    assert honcho.messages("dana-shop") == [("dana", "first"), ("dana", "second")]


def test_a_repository_with_a_tag_called_head_is_recalled_like_any_other(machine, shop):
    git(machine, shop, "update-ref", "refs/tags/HEAD", "HEAD")
    with machine.serve() as host:
        text = host.call("honcho_get_context", project=str(shop))
        eventually(lambda: text in machine.run("recall").stdout)


def test_a_session_can_be_passed_with_the_workspace_that_its_project_later_names(machine, shop):
    with machine.serve() as host:
        session = session_of(host.call("honcho_record_turn", project=str(shop), user_message="Ship the cart"))
        machine.configure(directories={str(shop): {"workspace": "cursor"}})
        assert "Ship the cart" in host.call("honcho_get_context", session=f"cursor/{session}")
