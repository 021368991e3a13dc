"""The installed plugins, compiled against each host's types and played sample events. See .ci/plugins."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from honcho_mcp.hosts.install import launch, table
from honcho_mcp.hosts.install.entries import Server
from honcho_mcp.hosts.install.plugins import PluginFile
from tests.support.machine import session_of, without_mark

EVENTS = Path(__file__).parents[1] / "support" / "plugin_events.mjs"
TYPES = os.environ.get("HONCHO_MCP_TEST_PLUGIN_TYPES")
# Each host's plugin, the package whose types it is written for, and the host's own package.
HOSTS = {
    "opencode": ("opencode", "@opencode-ai/plugin", "@opencode-ai/plugin"),
    "pi": ("pi", "@earendil-works/pi-coding-agent", "@earendil-works/pi-coding-agent"),
    "oh-my-pi": ("pi", "@earendil-works/pi-coding-agent", "@oh-my-pi/pi-coding-agent"),
}
OPTIONS = "--strict --skipLibCheck --target es2023 --module preserve --rewriteRelativeImportExtensions"

pytestmark = pytest.mark.skipif(
    not (TYPES and shutil.which("node")), reason="needs node and the hosts' types: run .ci/plugins"
)


@pytest.fixture(scope="module")
def compiled():
    """A folder with each host's plugin as JavaScript, and what the compiler said."""
    with tempfile.TemporaryDirectory(dir=TYPES) as name:
        folder = Path(name)
        (folder / "package.json").write_text('{"type": "module"}')
        for host, (_, written_for, package) in HOSTS.items():
            target = table.InstallTarget(table.HOSTS[host], folder)
            plugin = PluginFile(target, target.host.hooks)
            for name, command in {host: launch.command(), f"{host}-missing": [str(folder / "gone")]}.items():
                (folder / f"{name}.ts").write_text(
                    plugin.source(Server(command)).replace(written_for, package)
                )
        # Were a host's types missing or all `any`, these would be no errors, and the compiler would say so.
        for host, (family, _, package) in HOSTS.items():
            kind = "Hooks" if family == "opencode" else "AgentEndEvent"
            value = (
                "Parameters<NonNullable<Hooks['event']>>[0]['event']['type']"
                if family == "opencode"
                else "AgentEndEvent['messages'][0]['role']"
            )
            lines = [
                f'import type {{ {kind} }} from "{package}";',
                "// @ts-expect-error",
                f"const _: {value} = 1;",
            ]
            (folder / f"{host}-is-typed.ts").write_text("\n".join(lines))
        compiler = Path(TYPES, "node_modules", "typescript", "bin", "tsc")
        command = ["node", compiler, *OPTIONS.split(), "--types", "node", *folder.glob("*.ts")]
        yield folder, subprocess.run(command, cwd=folder, capture_output=True, text=True)


def play(compiled, machine, host, variant=""):
    project = machine.home / "shop"
    project.mkdir()
    done = subprocess.run(
        ["node", EVENTS, compiled[0] / f"{host}{variant}.js", HOSTS[host][0], project],
        env=machine.env | {"HONCHO_MCP_HOOK_SECONDS": "60"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_plugins_fit_their_hosts_types(compiled):
    assert compiled[1].returncode == 0, compiled[1].stdout


@pytest.mark.parametrize("host", ["opencode", "oh-my-pi"])
def test_sample_events_are_recalled_guarded_and_recorded(compiled, machine, honcho, host):
    machine.use(honcho).configure(saveToolUse=True)
    given = play(compiled, machine, host)

    assert session_of(given["context"]) == session_of(given["compacted"])
    assert without_mark(session_of(given["context"])) == "dana-shop"
    # The chat still has its own turns, until it is compacted.
    assert "My bike is green" not in given["context"]
    assert "My bike is green" in given["compacted"]
    assert "config or data folder" in given["refusal"]
    is_pi = HOSTS[host][0] == "pi"
    assert honcho.messages("dana-shop") == [
        ("dana", "My bike is green"),
        ("dana", "And it is fast"),
        (host, "[tool] bash failed" + " (exit code 1)" * (not is_pi) + ": npm test"),
        (host, "Noted"),
    ]
    if is_pi:
        fork = without_mark(session_of(given["forked"]))
        assert honcho.ids("sessions") == ["dana-shop", fork]
        assert [text for _, text in honcho.messages(fork)] == [
            "My bike is green",
            "Noted",
            "Paint it red",
            "Painted",
        ]


@pytest.mark.parametrize("host", ["opencode", "pi"])
def test_a_missing_command_does_not_break_the_host(compiled, machine, host):
    assert play(compiled, machine, host, "-missing") == {}
