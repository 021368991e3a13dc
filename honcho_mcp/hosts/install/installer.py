"""Adds honcho-mcp to a host, or takes it out."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import shared_lock
from honcho_mcp.config.options import BY_KEY, checked
from honcho_mcp.config.paths import data_dir, variable
from honcho_mcp.config.values import is_loopback
from honcho_mcp.hosts.install import launch, packages, permissions
from honcho_mcp.hosts.install.changes import FileChange, InstallPlan, Ledger, ledger_file, missing_folders
from honcho_mcp.hosts.install.entries import CAPTURE, Server, ServerEntry, server_url
from honcho_mcp.hosts.install.hooking import has_hooks, may_have_own_plugin, set_hooks, why_off
from honcho_mcp.hosts.install.own_file import OwnFile
from honcho_mcp.hosts.install.own_plugin import find_recorder
from honcho_mcp.hosts.install.table import HOSTS, SERVER_NAME, InstallTarget
from honcho_mcp.results.instructions import CUSTOM_INSTRUCTION


@dataclass(frozen=True)
class InstallChoices:
    url: str | None = None
    # None: as it is now.
    hooks: bool | None = None
    workspace: str | None = None
    # The tools that a host may run without asking.
    allowed_tools: Sequence[str] = ()


def install(target: InstallTarget, choices: InstallChoices, *, dry_run: bool = False) -> InstallPlan:
    return _run(target, partial(_plan_install, choices=choices), dry_run)


def uninstall(target: InstallTarget, *, dry_run: bool = False) -> InstallPlan:
    return _run(target, _plan_removal, dry_run)


def install_command(target: InstallTarget, *options: str) -> str:
    project = ["--project", str(target.project)] if target.project else []
    return shlex.join(["honcho-mcp", "install", target.host.name, *project, *options])


def _run(target: InstallTarget, fill: Callable[[InstallPlan], None], dry_run: bool) -> InstallPlan:
    servers = target.host.servers
    if target.project and not (servers and servers.file.project):
        raise UserError(f"{target.host.title} has no settings for a single project. Leave out --project.")
    try:
        plan = InstallPlan(target, Ledger.load())
        fill(plan)
        if dry_run:
            return plan
        new_folders = missing_folders(ledger_file())
        with shared_lock(ledger_file()):
            # Another install may have got there first.
            if (ledger := Ledger.load()) != plan.ledger:
                fill(plan := InstallPlan(target, ledger))
            plan.ledger.made_folders |= new_folders
            try:
                plan.carry_out()
            finally:
                plan.ledger.remove_empty_folders()
                plan.ledger.save()
        plan.ledger.remove_empty_folders()
    except OSError as error:
        problem = f"{error.filename} cannot be used: {error.strerror}"
        raise UserError(f"{problem}. Fix that, then try again.") from None
    return plan


def _plan_install(plan: InstallPlan, choices: InstallChoices) -> None:
    target, host = plan.target, plan.target.host
    url = server_url(choices.url) if choices.url is not None else None
    in_file = host.servers is not None and not (url and host.servers.remote is None)
    if choices.hooks and not host.hooks:
        able = ", ".join(name for name, other in HOSTS.items() if other.hooks)
        raise UserError(f"--hooks is for {able}. In {host.title}, the model records turns with a tool.")
    if choices.hooks and (reason := why_off(target)):
        raise UserError(f"{reason} Change that, or leave out --hooks.")
    if (url or not in_file) and (choices.hooks or choices.workspace):
        raise UserError("--hooks and --workspace are for a server that runs on this machine.")
    if url and not in_file and is_loopback(urlsplit(url).hostname):
        raise UserError(f"{host.title} connects from its maker's servers, so it needs a public https:// URL.")

    if not host.servers:
        _add_connection_steps(plan, url)
    else:
        entry = ServerEntry(target, host.servers, plan.files)
        old, path = entry.read(), entry.file.path
        if old and not plan.ledger.owns(old, path) and not (url and old.url == url):
            raise UserError(f"{path} already has another server called {SERVER_NAME}. Rename or remove it.")
        if not in_file:
            plan.set_entry(entry, None)
            _add_connection_steps(plan, url)
        elif url:
            _plan_remote(plan, entry, url)
        else:
            _plan_local(plan, entry, old if old and not old.url else Server(), choices)
        if in_file:
            _plan_permissions(plan, choices.allowed_tools)
            plan.notes += host.notes
        if in_file and old and old.is_off:
            plan.notes.append(f"{SERVER_NAME} is switched off in {path}. Switch it on there.")
        if target.project and not url:
            plan.notes.append(f"{path} names this machine's paths, so keep it out of version control.")
    plan.finish_entries()
    _plan_skills(plan)


def _plan_remote(plan: InstallPlan, entry: ServerEntry, url: str) -> None:
    target, plan.server = plan.target, url
    plan.set_entry(entry, partial(entry.write, Server(url=url)))
    _plan_hooks(plan, None)
    if recorder := find_recorder(target):
        plan.notes.append(
            f"Honcho's own plugin already records here ({recorder.seen_in}). To store each turn once, "
            f"switch off the tools honcho_turn and honcho_record_turn in {target.host.title}."
        )
    plan.steps.append(target.host.sign_in_step.format(title=target.host.title, name=SERVER_NAME))


def _plan_local(plan: InstallPlan, entry: ServerEntry, old: Server, choices: InstallChoices) -> None:
    target, host = plan.target, plan.target.host
    carried = launch.shell_settings()
    env = {"HONCHO_AI_PEER": host.name, **old.env, **carried}
    if choices.workspace is not None:
        env["HONCHO_WORKSPACE"] = checked(BY_KEY["workspace"], choices.workspace)
    if launch.runs_from_cache():
        _plan_copy(plan)
    else:
        plan.add(launch.compile_if_needed)

    if recorder := find_recorder(target):
        note = f"Honcho's own plugin already records here ({recorder.seen_in}), so our recording is off."
        if offered := recorder.unshared_workspace(target.project, env.get("HONCHO_WORKSPACE")):
            note += f" To read what it records, run `{install_command(target, '--workspace', offered)}`."
        plan.notes.append(note)
    had_hooks, for_user = has_hooks(target), bool(target.project and has_hooks(InstallTarget(host)))
    wanted = (had_hooks if choices.hooks is None else choices.hooks) and not recorder and not for_user
    plan.has_hooks = hooks_record = (
        _plan_hooks(plan, Server(launch.command(), env) if wanted else None) or for_user
    )
    if for_user:
        plan.notes.append(f"The hooks that you installed for all of {host.title} record here too.")
    if choices.hooks is None and old.leaves_recording_to_hooks and not had_hooks:
        hooks_record |= may_have_own_plugin(target, plan.ledger)

    command = [*launch.command(), "serve", *old.own_options(), *(CAPTURE if hooks_record or recorder else [])]
    plan.set_entry(entry, partial(entry.write, Server(command, env)))
    plan.server = shlex.join(command)
    if carried:
        plan.notes.append(f"The entry sets {', '.join(carried)}, so that it behaves as this shell does.")
    if variable("HONCHO_API_KEY"):
        plan.steps.append(
            "Run `honcho-mcp login`. Your key is in this shell, where an app may not see it, and it is never "
            "written to a host's file. Until then, turns wait."
        )
    plan.steps.append(f"Restart {host.title}. If it does not remember, run `honcho-mcp doctor`.")


def _plan_hooks(plan: InstallPlan, server: Server | None) -> bool:
    has_any = set_hooks(plan, server)
    if plan.target.project is None and has_hooks(plan.target) != has_any:
        plan.steps += [
            f"Run `{install_command(other)}`, so that exactly one thing records in that project."
            for other in plan.ledger.targets()
            if other.host is plan.target.host and other.project
        ]
    return has_any


def _plan_permissions(plan: InstallPlan, tools: Sequence[str]) -> None:
    target, allowing = plan.target, plan.target.host.permissions
    if allowing is None:
        return
    if not target.candidates(allowing.file):
        note = f"{target.host.title} takes no allowed tools from a project, so it asks before each call."
        plan.notes += [note] * bool(tools)
        return
    path = target.path(allowing.file)
    if allowing.form == "policy":
        plan.set_file(
            OwnFile(path), permissions.policy(tools) if tools else None, permissions.AllowRules.what
        )
    else:
        rules = permissions.AllowRules(plan.files[path], plan.ledger.added.get(path, ()), tools)
        plan.set_entry(rules, rules.write if tools else None, added=rules.rules)
    if tools:
        plan.notes.append(
            f"The tools that read or only add are allowed without asking: {', '.join(tools)}. "
            f"{target.host.title} still asks before anything is replaced, forgotten, pinned or set."
        )


def _plan_copy(plan: InstallPlan) -> None:
    folder = launch.copy_folder()
    if not launch.copy_is_current():
        plan.add(launch.keep_copy, FileChange("update" if folder.exists() else "create", folder, "program"))
    plan.notes.append(
        "This run is from a cache, so hosts use a lasting copy of it. "
        f"For a `honcho-mcp` command of your own, run `{launch.tool_install_command()}`."
    )


def _add_connection_steps(plan: InstallPlan, url: str | None) -> None:
    host, plan.server = plan.target.host, url
    if not url and host.command_steps:
        plan.server = (
            f'uvx --python "{launch.pythons()}" --from {launch.source(from_anywhere=True)} honcho-mcp'
        )
        plan.steps += [step.format(command=plan.server) for step in host.command_steps]
        remote = install_command(plan.target, "--url", "URL")
        plan.notes.append(f"If you have deployed a server, use `{remote}`.")
        return
    if not url:
        plan.steps.append(
            f"{host.title} needs a public URL. Run `honcho-mcp serve --http --public-url https://YOUR-HOST` "
            "behind an HTTPS proxy or tunnel."
        )
    plan.steps += [step.format(url=url or "https://YOUR-HOST/mcp") for step in host.url_steps]


def _plan_skills(plan: InstallPlan) -> None:
    host = plan.target.host
    if host.skills:
        folder = plan.target.path(host.skills)
        plan.set_copies({folder / name: files for name, files in packages.skills().items()})
        return
    folder, uploads = data_dir() / "upload", packages.uploads()
    plan.set_copies({folder: uploads})
    archives = "\n".join(str(folder / name) for name in uploads if Path(name).suffix == ".zip")
    words = {"archives": archives, "instruction": CUSTOM_INSTRUCTION}
    plan.steps += [step.format_map(words) for step in host.skill_steps]


def _plan_removal(plan: InstallPlan) -> None:
    target, host = plan.target, plan.target.host
    if host.servers:
        entry = ServerEntry(target, host.servers, plan.files)
        old = entry.read()
        if old is None or plan.ledger.owns(old, entry.file.path):
            plan.set_entry(entry, None)
        else:
            plan.notes.append(f"{SERVER_NAME} in {entry.file.path} was not added from here, so it stays.")
    _plan_hooks(plan, None)
    _plan_permissions(plan, ())
    plan.finish_entries()
    plan.set_copies(None)
    if not host.skills:
        added = "any Honcho connection, skills and instruction that you added"
        plan.steps.append(f"In {host.title}, remove {added}.")
    if plan.ledger.installs == [plan.ledger.find(target)]:
        plan.notes.append(f"What was remembered stays in {data_dir()}.")
        if launch.copy_folder().exists():
            plan.notes.append(f"Delete {launch.copy_folder()} once no host uses that copy of the program.")
