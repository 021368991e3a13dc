"""Checks each host: its entry, the server that it starts, and who records its turns."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import anyio
import httpx
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from honcho_mcp import __version__
from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.doctor.checks import Check, fail, ok, warn
from honcho_mcp.hosts.install import launch
from honcho_mcp.hosts.install.changes import Ledger
from honcho_mcp.hosts.install.entries import Server, ServerEntry, server_url
from honcho_mcp.hosts.install.hook_entries import HookEntries
from honcho_mcp.hosts.install.hook_trust import HookTrust
from honcho_mcp.hosts.install.hooking import has_hooks, hooks_of, may_have_own_plugin, why_off
from honcho_mcp.hosts.install.host_file import HostFile, HostFiles
from honcho_mcp.hosts.install.installer import install_command
from honcho_mcp.hosts.install.own_plugin import find_recorder
from honcho_mcp.hosts.install.plugins import PluginFile
from honcho_mcp.hosts.install.table import HOSTS, SERVER_NAME, InstallTarget, hosts_here
from honcho_mcp.memory.status import Status
from honcho_mcp.results.refusals import explain
from honcho_mcp.text.secrets.redaction import redact
from honcho_mcp.upstream.certificates import tls_context

START_SECONDS = 60.0
_URL_SECONDS = 10.0
_HOSTS_AT_ONCE = 3


async def check_hosts(terminal: Status | None) -> list[Check]:
    """Each host's entry. `terminal` is the state of memory as this shell sees it, if that is known."""
    checks = []
    try:
        ledger = Ledger.load()
    except UserError as error:
        ledger = Ledger()
        checks.append(warn("hosts", explain(error, "terminal"), "Then run `honcho-mcp install` again."))
    # Only projects that the person installed in: any other's file is a stranger's command.
    projects = [target for target in ledger.targets() if target.project and target.project.is_dir()]
    found: dict[InstallTarget, list[Check]] = {}
    limit = anyio.Semaphore(_HOSTS_AT_ONCE)

    async def check(target: InstallTarget) -> None:
        try:
            async with limit:
                found[target] = await _check_host(target, ledger, terminal)
        except UserError as error:
            report, fix = fail if ledger.find(target) else warn, f"Then run `{install_command(target)}`."
            found[target] = [report(target.title, explain(error, "terminal"), fix)]

    targets = [*map(InstallTarget, HOSTS.values()), *projects]
    async with anyio.create_task_group() as tasks:
        for target in targets:
            tasks.start_soon(check, target)
    checks += [each for target in targets for each in found[target]]
    if not checks:
        names = ", ".join(host.name for host in hosts_here())
        detail = "No host's settings file has honcho-mcp." + (f" Found here: {names}." if names else "")
        return [warn("hosts", detail, "Run `honcho-mcp install`, unless you use a plugin or a connector.")]
    return checks


async def _check_host(target: InstallTarget, ledger: Ledger, terminal: Status | None) -> list[Check]:
    if target.host.servers is None:
        return []
    entry = ServerEntry(target, target.host.servers, HostFiles())
    server, name, path = entry.read(), target.title, entry.file.path
    if server is None:
        gone = fail(name, f"{SERVER_NAME} is no longer in {path}.", _run_install(target))
        return [gone] if path in ledger.files else []
    if server.is_off:
        return [fail(name, f"{SERVER_NAME} is switched off.", f"Switch it on in {path}.")]
    if server.url:
        return [await _check_url(name, server_url(server.url))]
    if not server.program or (target.project and not _is_plain(server)):
        fix = f"Read the entry in {path}, then run `{install_command(target)}`."
        return [warn(name, "Not started, since the entry is not the one that this honcho-mcp writes.", fix)]
    return [await _check_command(target, server, terminal), *_check_recording(target, server, ledger)]


def _run_install(target: InstallTarget, *options: str) -> str:
    return f"Run `{install_command(target, *options)}`."


def _is_plain(server: Server) -> bool:
    """A pull may have changed a project's file since the person installed there."""
    pythons = (launch.command()[0], str(launch.python_in(launch.copy_folder())))
    python, *arguments = server.program
    is_ours = python in pythons and arguments == launch.PYTHON_ARGUMENTS
    return is_ours and all(name.startswith("HONCHO_") for name in server.env)


async def _check_url(name: str, url: str) -> Check:
    client_info = {"name": "doctor", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client_info}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    headers = {"Accept": "application/json, text/event-stream"}
    fix = "Check that `honcho-mcp serve --http` runs there, and that the URL ends in /mcp."
    try:
        client = httpx.AsyncClient(timeout=_URL_SECONDS, verify=tls_context())
        async with client, client.stream("POST", url, json=request, headers=headers) as reply:
            pass
    except httpx.HTTPError as error:
        return fail(name, f"{url} is unreachable ({type(error).__name__}).", fix)
    if reply.status_code == 401 and "resource_metadata" in reply.headers.get("www-authenticate", ""):
        return ok(name, f"{url} answers, and offers a sign-in.")
    if reply.status_code == 200 and re.search("json|event-stream", reply.headers.get("content-type", "")):
        return ok(name, f"{url} answers.")
    return fail(name, f"{url} does not answer as an MCP server (HTTP {reply.status_code}).", fix)


async def _check_command(target: InstallTarget, server: Server, terminal: Status | None) -> Check:
    """Starts the entry as an app opened from the Dock would."""
    name, reinstall = target.title, _run_install(target)
    # The client adds only HOME and the like.
    env = {} if os.name == "nt" else {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}
    env |= {key: str(value) for key, value in server.env.items()}
    # It ends too soon to finish a download of the embedding model.
    env["HF_HUB_OFFLINE"] = "1"
    program, *arguments = server.command
    folder = target.project or Path.home()
    parameters = StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
    problem = None
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            with anyio.fail_after(START_SECONDS):
                async with Client(stdio_client(parameters, errors), mode="legacy") as client:
                    version = client.server_info and client.server_info.version
                    tools = (await client.list_tools()).tools
                    result = await client.call_tool("honcho_status", {})
        except* TimeoutError:
            problem = f"gave no answer in {START_SECONDS:g} s"
        except* (OSError, ValueError):
            problem = "cannot be started without your shell's PATH, or is gone"
        except* MCPError:
            problem = "stopped before it answered"
        errors.seek(0)
        last_words = " ".join(errors.read().strip().splitlines()[-1:])
    if problem:
        return fail(name, f"{program} {problem}. {redact(last_words)[0][:300]}".strip(), reinstall)
    text = "\n".join(getattr(block, "text", "") for block in result.content)
    if result.is_error:
        return fail(name, f"It starts, but says: {text}", "Correct that, then restart the host.")
    if terminal and (difference := _compare(name, server, text, terminal)):
        return difference
    if version != __version__:
        return warn(name, f"It runs version {version}, and this is {__version__}.", reinstall)
    own = server.env.get("HONCHO_WORKSPACE")
    started = f"It starts without your shell's environment, and has {len(tools)} tools."
    return ok(name, f"{started} Its workspace is {own}." if own else started)


def _compare(name: str, server: Server, text: str, terminal: Status) -> Check | None:
    """Whether memory goes to the same place from the host, whose status said `text`."""
    rows = dict(line.split(": ", 1) for line in text.splitlines() if ": " in line)
    if "memory" in rows:
        fix = "Check HONCHO_ENABLED in the entry, and any policy file."
        return warn(name, "Memory is turned off there.", fix) if terminal.enabled else None
    is_local = rows.get("mode", "").startswith("local")
    reaches_honcho = rows.get("server", "").endswith("(ok)")
    seen = "local mode" if is_local else rows.get("server", "not signed in")
    fix = "Run `honcho-mcp login`, so that no shell variable is needed, and check the entry's variables."
    if terminal.connection == "ok" and not reaches_honcho:
        return fail(name, f"This shell reaches Honcho, but the host does not: {seen}.", fix)
    if terminal.mode == "local" and not is_local and not reaches_honcho:
        return fail(name, f"It is set to use Honcho, and its turns wait: {seen}.", fix)
    # An entry that names its workspace does so on purpose.
    workspace = None if "HONCHO_WORKSPACE" in server.env else terminal.workspace
    for row, value in {"workspace": workspace, "user": terminal.user}.items():
        if value and rows.get(row) != value:
            detail = f"Its {row} is {rows.get(row)}, and this shell's is {value}."
            return warn(name, detail, "If that is not meant, change the entry's variables, or this shell's.")
    return None


def _check_recording(target: InstallTarget, server: Server, ledger: Ledger) -> Iterator[Check]:
    """A host has exactly one recorder: the model, our hooks or Honcho's own plugin."""
    name = target.title
    hooked = next(filter(has_hooks, target.and_user()), None)
    recorder = find_recorder(target)
    is_recording = not server.leaves_recording_to_hooks
    repair, add_hooks = _run_install(target), _run_install(target, "--hooks")
    if recorder:
        offered = recorder.unshared_workspace(target.project, server.env.get("HONCHO_WORKSPACE"))
        share = _run_install(target, "--workspace", recorder.workspace)
        its = f"Honcho's own plugin records here ({recorder.seen_in}), in the workspace {recorder.workspace}"
        if hooked or is_recording:
            yield fail(name, f"{its}. So do we, so turns are stored twice.", share)
        elif offered:
            yield warn(name, f"{its}, which we do not read. Our recording is off.", share)
        else:
            yield ok(name, f"{its}. Our recording is off.")
    elif hooked and is_recording:
        yield fail(name, "Both the hooks and the model record, so turns are stored twice.", repair)
    elif hooked:
        yield _check_hooks(target, hooked, server)
    elif not is_recording and not may_have_own_plugin(target, ledger):
        yield fail(name, "Recording is left to hooks, but there are none.", add_hooks)
    elif not is_recording:
        fix = f"Unless a plugin of yours does, run `{install_command(target, '--no-hooks')}`."
        yield warn(name, "Recording is left to hooks, so something must call `honcho-mcp hook`.", fix)


def _check_hooks(target: InstallTarget, hooked: InstallTarget, server: Server) -> Check:
    """The hooks are those of `hooked`, which may be the user's where `target` is a project."""
    name, hooks, repair = target.title, hooks_of(hooked, HostFiles()), _run_install(target, "--hooks")
    assert hooks
    if reason := why_off(target):
        return fail(name, f"Nothing records: {reason}", _run_install(target, "--no-hooks"))
    if hooked != target:
        return ok(name, "The user's hooks record turns.")
    if target.project and has_hooks(InstallTarget(target.host)):
        return fail(name, "It has hooks of its own and the user's, so each context is given twice.", repair)
    if isinstance(hooks, PluginFile) and (folder := hooks.set_up_by_hand()):
        return fail(name, "A second plugin forwards the same events.", f"Remove the one in {folder}.")
    if not hooks.runs(server):
        if isinstance(hooks, HookEntries) and hooks.runs_in_shell(server):
            return warn(name, "Its hooks record turns, but are an earlier version's.", repair)
        return fail(name, "Some hooks are missing, or differ from the server in command or settings.", repair)
    if isinstance(hooks, HookEntries) and hooks.hooks.trusted_in:
        config = HostFile(InstallTarget(target.host).path(hooks.hooks.trusted_in))
        if not HookTrust(config, hooks).is_given():
            fix = f"In {target.host.title}, trust and switch on the hooks under /hooks."
            return fail(name, "Some hooks are not trusted or are switched off, so they do not run.", fix)
    return ok(name, "Its hooks record turns.")
