"""Checks that need uv, a package index and other people's tools. `.ci/packages` runs them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.installs import URL, cli, entry, user_file
from tests.support.machine import COMMAND, connected, eventually, session_of
from tests.support.packages import ROOT, bundle_in, load

NPM = os.environ.get("HONCHO_MCP_TEST_NPM")
pytestmark = [pytest.mark.skipif(not NPM, reason="run .ci/packages"), pytest.mark.timeout(600)]


def npm_tool(name):
    return str(Path(NPM, "node_modules/.bin", name))


def run(*command, cwd=None):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd or Path.home(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def complete_a_turn(command, args, env):
    """Returns the session's name."""
    env = env | {"HF_HUB_OFFLINE": "1"}
    with connected(Client(StdioServerParameters(command=command, args=args, env=env, cwd="/"))) as host:
        session = session_of(host.call("honcho_get_context"))
        host.call("honcho_record_turn", session=session, user_message="I keep bees", reply="Noted")
        assert "I keep bees" in host.call("honcho_get_context", session=session, query="bees")
    return session


@pytest.fixture(autouse=True)
def quiet_tools(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("UV_PYTHON", sys._base_executable)
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    # Shared, so that the dependencies are fetched again only after a test has cleaned it.
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv-cache"))
    monkeypatch.setenv("MCP_INSPECTOR_SECRET_STORE", "memory")


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    for name in ("honcho_mcp", "skills"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def has_bytecode(environment):
    packages = next(environment.glob("lib/*/site-packages"))
    modules = ("sqlalchemy/sql/__pycache__/compiler", "honcho_mcp/hosts/hooks/__pycache__/conversation")
    return all(any(packages.glob(f"{module}.*.pyc")) for module in modules)


def wheel_of(checkout):
    run("uv", "build", "--wheel", cwd=checkout)
    return next(checkout.glob("dist/*.whl"))


def git_url_of(checkout):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Test")):
        run("git", *step, cwd=checkout)
    return f"git+{checkout.as_uri()}"


def test_a_newer_version_replaces_the_copy_for_every_host(home, checkout):
    run("uvx", "--from", wheel_of(checkout), "honcho-mcp", "install", "cursor")
    shutil.rmtree(checkout / "dist")
    (checkout / "honcho_mcp/__init__.py").write_text('__version__ = "99.0"\n')
    run("uvx", "--from", wheel_of(checkout), "honcho-mcp", "install", "codex")
    assert "99.0" in run(entry(home, "cursor")["command"], "-m", "honcho_mcp", "--version")


def test_an_installed_tool_is_used_where_it_is(home, checkout):
    run("uv", "tool", "install", wheel_of(checkout))
    run(home / ".local/bin/honcho-mcp", "install", "cursor")
    assert has_bytecode(home / ".local/share/uv/tools/honcho-mcp")
    written = entry(home, "cursor")
    assert Path(written["command"]).is_relative_to(home / ".local/share/uv/tools")
    complete_a_turn(**written)


def test_the_repositorys_plugin_starts(checkout):
    server = load(ROOT / ".claude-plugin/plugin.json")["mcpServers"]["honcho-mcp"]
    arguments = [word.replace("${CLAUDE_PLUGIN_ROOT}", str(checkout)) for word in server["args"]]
    complete_a_turn(server["command"], arguments, dict(os.environ))


def test_the_bundle_is_valid_and_starts_with_its_fields_left_blank(tmp_path):
    run(npm_tool("mcpb"), "unpack", bundle_in(tmp_path), folder := tmp_path / "unpacked")
    run(npm_tool("mcpb"), "validate", folder / "manifest.json")
    server = load(folder / "manifest.json")["server"]["mcp_config"]
    arguments = [word.replace("${__dirname}", str(folder)) for word in server["args"]]
    session = complete_a_turn(server["command"], arguments, os.environ | server["env"])
    assert session.startswith("claude-desktop-chat-")


@pytest.fixture
def dead_proxy():
    """A port of ours that refuses every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def test_claude_code_accepts_the_plugins(home, tmp_path, dead_proxy):
    # A bare environment, so that it finds no account of the developer's and calls no server.
    bare = ("env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
    claude = (*bare, f"HTTPS_PROXY={dead_proxy}", f"HTTP_PROXY={dead_proxy}", npm_tool("claude"))
    cli("package", "plugin", "--url", URL, "--out", tmp_path / "plugin")
    for folder in (ROOT, tmp_path / "plugin"):
        for name in ("plugin.json", "marketplace.json"):
            run(*claude, "plugin", "validate", folder / ".claude-plugin" / name)


def test_the_skill_archives_are_valid_skills(tmp_path):
    cli("package", "skills", "--out", tmp_path)
    for name in ("honcho-memory", "honcho-setup"):
        with zipfile.ZipFile(tmp_path / f"{name}.zip") as archive:
            archive.extractall(tmp_path)
        run(Path(sys.executable).with_name("agentskills"), "validate", tmp_path / name)


def test_the_inspector_completes_a_turn(home):
    cli("config", "semanticSearch", "false")
    cli("install", "cursor")
    inspector = (
        npm_tool("mcp-inspector"),
        "--cli",
        "--config",
        user_file(home, "cursor"),
        "--server",
        "honcho-mcp",
    )

    def call(tool, *arguments):
        output = run(*inspector, "--method", "tools/call", "--tool-name", tool, "--tool-arg", *arguments)
        return json.loads(output)["content"][0]["text"]

    session = f"session={session_of(call('honcho_get_context', 'query=bees'))}"
    call("honcho_record_turn", session, "user_message=I keep bees", "reply=Noted")
    assert "I keep bees" in call("honcho_get_context", session, "query=bees")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_mcp_remote_completes_a_turn_and_doctor_reaches_the_url(machine):
    token = machine.run("token", "create", "test").stdout.strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/mcp"
    with subprocess.Popen([*COMMAND, "serve", "--http", "--port", str(port)], env=machine.env) as server:
        try:
            eventually(lambda: is_listening(port), 60)
            complete_a_turn(npm_tool("mcp-remote"), [url, "--header", f"Authorization: Bearer {token}"], {})
            cli("install", "cursor", "--url", url)
            assert "offers a sign-in" in machine.run("doctor").stdout
        finally:
            server.terminate()


# Last, since it cleans the cache.
@pytest.mark.parametrize("source_of", [wheel_of, git_url_of])
def test_an_install_through_uvx_outlives_the_cache_and_its_source(home, checkout, source_of):
    install = ("uvx", "--from", source_of(checkout), "honcho-mcp", "install", "cursor")
    assert "uv tool install" in run(*install)
    assert "No file needs to change" in run(*install)
    assert has_bytecode(home / ".local/share/honcho-mcp")
    run("uv", "cache", "clean")
    shutil.rmtree(checkout)

    written = entry(home, "cursor")
    bare = [
        "-i",
        f"HOME={home}",
        "HF_HUB_OFFLINE=1",
        *map("=".join, written["env"].items()),
        written["command"],
        *written["args"],
    ]
    assert complete_a_turn("/usr/bin/env", bare, {}).startswith("cursor-chat-")
    assert (home / ".cursor/skills/honcho-memory/SKILL.md").is_file()
    assert "ok    Cursor" in run(written["command"], "-m", "honcho_mcp", "doctor")
