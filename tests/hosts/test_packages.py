import json
import os
import re
import tomllib
import zipfile
from pathlib import Path

import jsonschema
import pytest

from honcho_mcp import __version__
from honcho_mcp.hosts.install import packages
from tests.support.installs import URL, cli, put
from tests.support.packages import ROOT, bundle_in, load

SCHEMAS = {
    "plugin.json": "agent-plugins-1.0.0-plugin.schema.json",
    "mcp.json": "agent-plugins-1.0.0-mcp.schema.json",
    ".cursor-plugin/plugin.json": "cursor-plugin.schema.json",
    ".cursor-plugin/marketplace.json": "cursor-marketplace.schema.json",
    "server.json": "server.schema.json",
}


def validate(value, schema_name):
    path = Path(os.environ.get("HONCHO_MCP_REFERENCE", ""), "schemas", schema_name)
    if not path.is_file():
        pytest.skip(f"HONCHO_MCP_REFERENCE has no schemas/{schema_name}")
    jsonschema.validate(value, load(path))


def test_the_repositorys_manifests_are_up_to_date():
    for name, content in packages.repository_manifests().items():
        assert load(ROOT / name) == json.loads(content), "run `honcho-mcp package manifests --force`"


def test_the_repositorys_plugins_run_their_own_folder():
    for name in ("mcp.json", ".cursor-plugin/plugin.json", ".claude-plugin/plugin.json"):
        (server,) = load(ROOT / name)["mcpServers"].values()
        assert server["args"][:3] == ["--python", ">=3.11,<3.15", "--from"]
        assert server["args"][3].endswith("PLUGIN_ROOT}")
    assert "packages" not in load(ROOT / "server.json")
    for_bots = load(ROOT / ".cursor-plugin/plugin.json")["mcpServers"]["honcho-mcp"]
    assert for_bots["env"] == {"HONCHO_MCP_MODE": "honcho"}


@pytest.mark.parametrize("name", SCHEMAS)
def test_manifests_meet_their_official_schemas(tmp_path, name):
    cli("package", "plugin", "--url", URL, "--out", tmp_path)
    for folder in (ROOT, tmp_path):
        validate(load(folder / name), SCHEMAS[name])


@pytest.mark.parametrize(
    "url", [None, URL, "http://[::1]:8000", "https://my_host.example", "https://bücher.example"]
)
def test_server_json_keeps_the_registrys_rules(tmp_path, url):
    """The rules for the members that we write. No package carries the registry's schema."""
    if url:
        cli("package", "plugin", "--url", url, "--out", tmp_path)
    server = load((tmp_path if url else ROOT) / "server.json")
    assert re.fullmatch(r"[a-zA-Z0-9.-]+/honcho-mcp", server["name"])
    assert 0 < len(server["description"]) <= 100 and 0 < len(server["title"]) <= 100
    assert server["version"] == __version__
    (remote,) = server["remotes"]
    assert remote["type"] == "streamable-http" and re.fullmatch(r"https?://\S+", remote["url"])
    assert set(re.findall(r"\{(\w+)\}", remote["url"])) == set(remote.get("variables", ()))


def test_the_plugin_for_a_url_has_the_url_and_the_skills(tmp_path):
    cli("package", "plugin", "--url", "https://memory.example.com", "--out", tmp_path)
    for name in ("mcp.json", ".cursor-plugin/plugin.json", ".claude-plugin/plugin.json"):
        assert load(tmp_path / name)["mcpServers"]["honcho-mcp"]["url"] == URL
    assert load(tmp_path / "server.json")["name"] == "com.example.memory/honcho-mcp"
    skill = "skills/honcho-memory/SKILL.md"
    assert (tmp_path / skill).read_bytes() == (ROOT / skill).read_bytes()


def test_a_different_file_is_replaced_only_by_force(tmp_path):
    mine = put(tmp_path / "out/server.json", "mine")
    arguments = ("package", "plugin", "--url", URL, "--out", mine.parent)
    assert "exists and differs" in cli(*arguments, code=1)
    assert list(mine.parent.iterdir()) == [mine]
    cli(*arguments, "--force")
    cli(*arguments)
    assert load(mine)["version"] == __version__


def test_the_bundle_holds_the_source_and_names_only_its_dependencies(tmp_path):
    with zipfile.ZipFile(bundle_in(tmp_path)) as bundle:
        names, manifest = bundle.namelist(), json.loads(bundle.read("manifest.json"))
        project = tomllib.loads(bundle.read("pyproject.toml").decode())["project"]
        assert b"MIT License" in bundle.read("LICENSE")
    assert {"honcho_mcp/cli/serve.py", "honcho_mcp/skills/honcho-setup/SKILL.md"} <= set(names)
    assert not any("__pycache__" in name for name in names)
    assert any(line.startswith("mcp") for line in project["dependencies"])
    assert not any(line.startswith(("honcho-mcp", "psycopg")) for line in project["dependencies"])
    validate(manifest, "mcpb-manifest-v0.4.schema.json")


def test_skill_archives_hold_one_folder_each(tmp_path):
    files = json.loads(cli("package", "skills", "--out", tmp_path, "--json"))["files"]
    names = ["honcho-memory.zip", "honcho-setup.zip", "custom-instruction.txt"]
    assert [Path(file).name for file in files] == names
    with zipfile.ZipFile(files[1]) as archive:
        assert archive.read("honcho-setup/SKILL.md") == (ROOT / "skills/honcho-setup/SKILL.md").read_bytes()
