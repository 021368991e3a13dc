"""`skill_manage` writes valid SKILL.md files in a skills folder, and nowhere else."""

import sys

import pytest
from skills_ref import read_properties, validate

from tests.support.machine import session_of

SERVE = ("serve", "--toolsets", "memory,skills")
NEW = {"action": "create", "description": "Use for releases.", "content": "Tag it.\nPush it."}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


def skill_files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("SKILL.md"))


def test_a_skill_is_created_viewed_patched_updated_and_deleted(either_mode):
    folder = either_mode.home / ".agents" / "skills" / "release"
    with either_mode.serve(*SERVE) as host:

        def manage(action, **more):
            return host.call("skill_manage", action=action, name="release", **more)

        manage(**NEW)
        assert "exists already" in host.error("skill_manage", **NEW, name="release")
        assert host.call("skill_manage", action="view") == "release (user): Use for releases."
        manage("patch", old_text="Tag it.\n", new_text="")
        assert "Redacted 1 secret" in manage("patch", old_text="Push", new_text="DB_PASSWORD=plum-4242 Push")
        assert manage("view").endswith("---\n\nDB_PASSWORD=[redacted] Push it.\n")
        for description in ('a: b # "c" \\ ------- 日本 🐝', "true", "[x]"):
            manage("update", description=description)
            assert validate(folder) == []
            assert read_properties(folder).description == description
        manage("update", content="---\nname: release\ndescription: From a whole file.\n---\nShip it.")
        assert read_properties(folder).description == "From a whole file."
        assert (folder / "SKILL.md").read_text().count("---") == 2

        (folder / "notes.txt").write_text("the person's own")
        assert "other files" in manage("delete")
        assert [path.name for path in folder.iterdir()] == ["notes.txt"]
        assert "no skill" in host.error("skill_manage", action="delete", name="release")


@pytest.mark.parametrize(("client", "hidden"), [("claude-code", ".claude"), ("cursor", ".agents")])
def test_the_folder_follows_the_host_and_the_project(machine, project, client, hidden):
    with machine.serve(*SERVE, name=client) as host:
        assert "No project" in host.error("skill_manage", **NEW, name="007", scope="project")
        session = session_of(host.call("honcho_get_context", project=str(project)))
        host.call("skill_manage", **NEW, name="007", scope="project", session=session)
        host.call("skill_manage", **NEW, name="007", session=session)
        assert skill_files(project) == skill_files(machine.home) == [f"{hidden}/skills/007/SKILL.md"]
        assert validate(project / hidden / "skills" / "007") == []
        host.call("skill_manage", action="delete", name="007", session=session)
    assert (len(skill_files(project)), len(skill_files(machine.home))) == (0, 1)


def test_an_edit_keeps_the_rest_of_a_file_as_it_was_saved(machine):
    path = machine.home / ".agents" / "skills" / "mine" / "SKILL.md"
    path.parent.mkdir(parents=True)
    saved = "---\n# by me\nname: mine\ndescription: >\n  Old and\n  folded\nextra: true\n---\nOne\nTwo\n"
    path.write_bytes(saved.replace("\n", "\r\n").encode("utf-8-sig"))
    with machine.serve(*SERVE) as host:
        host.call("skill_manage", action="update", name="mine", description="New")
        host.call("skill_manage", action="patch", name="mine", old_text="One\nTwo", new_text="Three")
        expected = '---\n# by me\nname: mine\ndescription: "New"\nextra: true\n---\nThree\n'
        assert path.read_bytes() == expected.replace("\n", "\r\n").encode()

        for content, cause in ((b"\xff\xfe", "not UTF-8"), (b"---\nname: mine\na: b: c\n---\nx", "line 3")):
            path.write_bytes(content)
            assert cause in host.error("skill_manage", action="update", name="mine", content="New")
            assert cause in host.call("skill_manage", action="view")
            assert path.read_bytes() == content


def test_bad_input_changes_nothing(machine):
    names = ("../up", "a/b", "a\\b", "/tmp/x", "Upper", "a--b", "-a", "x" * 65, "nul")
    refused = [({**NEW, "name": name}, "`name` must be") for name in names] + [
        (NEW, "`name` is required"),
        ({**NEW, "name": "honcho-memory"}, "comes with honcho-mcp"),
        ({**NEW, "name": "a", "description": "x" * 1025}, "1,024"),
        ({**NEW, "name": "a", "description": ""}, "needs `description`"),
        ({**NEW, "name": "a", "content": "<private>all</private>"}, "without content"),
        ({**NEW, "name": "a", "content": "x" * 1_100_000}, "1 MB"),
        ({**NEW, "name": "a", "content": "---\nallowed-tools: Bash\n---\nRun."}, "may hold only"),
        ({"action": "update", "name": "kept"}, "`update` needs"),
        ({"action": "patch", "name": "kept", "content": "x"}, "does not take `content`"),
        ({"action": "patch", "name": "kept", "old_text": " it.", "new_text": "!"}, "occurs 2 times"),
        ({"action": "patch", "name": "kept", "old_text": "name: kept", "new_text": "x"}, "occurs 0 times"),
    ]
    path = machine.home / ".agents" / "skills" / "kept" / "SKILL.md"
    with machine.serve(*SERVE) as host:
        host.call("skill_manage", **NEW, name="kept")
        before = path.read_bytes()
        for arguments, cause in refused:
            assert cause in host.error("skill_manage", **arguments)
    assert skill_files(machine.home.parent) == ["home/.agents/skills/kept/SKILL.md"]
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_does_not_lead_out_of_the_folder(machine, project, tmp_path):
    outside, skills = tmp_path / "outside", machine.home / ".agents" / "skills"
    outside.mkdir()
    (outside / "SKILL.md").write_text("private")
    (skills / "file").mkdir(parents=True)
    (skills / "file" / "SKILL.md").symlink_to(outside / "SKILL.md")
    (skills / "folder").symlink_to(outside)
    (project / ".agents").symlink_to(outside)
    with machine.serve(*SERVE, cwd=project) as host:
        for name in ("file", "folder"):
            for arguments in (NEW, {"action": "view"}, {"action": "delete"}):
                assert "link" in host.error("skill_manage", **arguments, name=name)
        assert "outside the project" in host.error("skill_manage", **NEW, name="a", scope="project")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("SKILL.md", "private")]


def test_it_is_out_of_reach_by_default_read_only_over_http_and_from_a_group(machine):
    for arguments in ((), (*SERVE, "--read-only")):
        with machine.serve(*arguments) as host:
            assert "skill_manage" not in host.tool_names()
    assert "stdio only" in machine.run(*SERVE, "--http", code=2).stderr
    with machine.serve(*SERVE) as host:
        group = session_of(host.call("honcho_get_context", group="Family", agent="miso"))
        assert "Pass `session`" in host.error("skill_manage", action="view")
        assert "from a group" in host.error("skill_manage", **NEW, name="a", session=group)
    assert skill_files(machine.home) == []
