"""`honcho-mcp install` and `uninstall`."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from honcho_mcp.cli.common import json_option, printable, report
from honcho_mcp.config.errors import ConfigError, UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.other_tools import other_tools
from honcho_mcp.hosts.install import installer
from honcho_mcp.hosts.install.changes import InstallPlan, Ledger
from honcho_mcp.hosts.install.own_plugin import find_recorder
from honcho_mcp.hosts.install.table import HOSTS, InstallTarget, hosts_here
from honcho_mcp.results.refusals import explain
from honcho_mcp.tools.toolsets import harmless_tools

_HOST_LIST = f"\b\nHOST is one of: {', '.join(HOSTS)}."
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


def _shared_options(command: Callable[..., None]) -> Any:
    for decorate in (
        json_option,
        click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing."),
        click.option("--yes", "-y", is_flag=True, help="Without HOST: take every host found."),
        click.option(
            "--project",
            is_flag=False,
            flag_value=".",
            metavar="[DIR]",
            help="For one project only: this folder, or DIR.",
        ),
        click.argument("host", required=False, metavar="[HOST]", type=click.Choice(list(HOSTS), False)),
    ):
        command = decorate(command)
    return command


@click.command(epilog=_HOST_LIST)
@_shared_options
@click.option("--url", help="Connect to a deployed server instead of running one here.")
@click.option("--hooks/--no-hooks", default=None, help="Recall and record through the host's hooks.")
@click.option("--workspace", help="The Honcho workspace for this host only.")
def install(
    host: str | None, project: str | None, yes: bool, dry_run: bool, as_json: bool, **chosen: Any
) -> None:
    """Add honcho-mcp and its skills to HOST. Without HOST, offer those on this machine.

    Run it again at any time: it changes only what is out of date.
    """
    host, folder = _host_and_folder(host, project)
    may_ask = sys.stdin.isatty() and not (yes or dry_run or as_json)
    answered: set[str] = set()

    def one(target: InstallTarget) -> InstallPlan:
        choices = installer.InstallChoices(**chosen, allowed_tools=harmless_tools())
        if not host and not target.host.hooks:
            choices = replace(choices, hooks=None)
        if may_ask and not (choices.url or choices.workspace) and (recorder := find_recorder(target)):
            offered = recorder.unshared_workspace(target.project)
            question = f"Honcho's own plugin records {target.host.title} in the workspace {offered}."
            answered.add(recorder.workspace)
            if offered and click.confirm(f"{question} Use it too?", default=True):
                choices = replace(choices, workspace=offered)
        return installer.install(target, choices, dry_run=dry_run)

    if host:
        targets = [InstallTarget(HOSTS[host], folder)]
    else:
        here = [each for each in hosts_here() if not folder or (each.servers and each.servers.file.project)]
        targets = _choose("install", [InstallTarget(each, folder) for each in here], yes or dry_run, as_json)
    _each(targets, one, dry_run, as_json)
    if targets and not (chosen["url"] or chosen["workspace"]):
        # Settings that cannot be read are for `doctor` to report.
        with suppress(ConfigError):
            _offer_workspaces(may_ask=may_ask and not folder, as_json=as_json, answered=answered)
    if targets and not (dry_run or chosen["url"]):
        from honcho_mcp.cli.index import prepare_model

        prepare_model()


@click.command(epilog=_HOST_LIST)
@_shared_options
def uninstall(host: str | None, project: str | None, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Take honcho-mcp, its hooks and its skills out of HOST. What was remembered stays."""
    host, folder = _host_and_folder(host, project)
    if host:
        targets = [InstallTarget(HOSTS[host], folder)]
    else:
        found = [target for target in Ledger.load().targets() if folder in (None, target.project)]
        targets = _choose("uninstall", found, yes or dry_run, as_json)
    _each(targets, lambda target: installer.uninstall(target, dry_run=dry_run), dry_run, as_json)


def _offer_workspaces(*, may_ask: bool, as_json: bool, answered: set[str]) -> None:
    """An install that nobody attends makes no request to Honcho."""
    if not other_tools():
        return
    from honcho_mcp.cli.offers import offer_workspaces
    from honcho_mcp.results.offers import listing
    from honcho_mcp.scope.offers import from_settings

    if may_ask:
        offer_workspaces(may_ask=True, answered=answered)
    else:
        for row in listing(from_settings(load_settings()), "terminal"):
            click.echo(printable(row), err=as_json)


def _host_and_folder(host: str | None, project: str | None) -> tuple[str | None, Path | None]:
    if host is None and project in HOSTS:
        # `--project cursor` names the host.
        host, project = project, "."
    if project is None:
        return host, None
    folder = Path(project).resolve()
    if not folder.is_dir() and all(target.project != folder for target in Ledger.load().targets()):
        raise UserError(f"{folder} is not a folder.")
    if folder == Path.home().resolve():
        raise UserError(
            "Your home folder is not a project. Leave out --project, or name the project's folder."
        )
    return host, folder


def _choose(verb: str, found: Sequence[InstallTarget], take_all: bool, as_json: bool) -> list[InstallTarget]:
    if take_all and found:
        return list(found)
    if found and sys.stdin.isatty() and not as_json:
        default = verb == "install"
        return [each for each in found if click.confirm(f"{verb.title()} for {each.title}?", default)]
    lines = [f"  {each.host.name:<16}{each.title}" for each in found]
    ending = f"Run `honcho-mcp {verb} HOST`" + (", or add --yes for all of these." if found else ".")
    text = ["Found:" if found else "No host was found.", *lines, ending, _HOST_LIST.lstrip("\b\n")]
    report({"found": [each.host.name for each in found], "hosts": [], "errors": []}, "\n".join(text), as_json)
    raise SystemExit(0)


def _each(
    targets: list[InstallTarget], work: Callable[[InstallTarget], InstallPlan], dry_run: bool, as_json: bool
) -> None:
    """One host's unreadable file does not stop the others."""
    plans, errors = [], []
    for target in targets:
        try:
            plans.append(work(target))
        except UserError as error:
            errors.append(f"{target.title}: {explain(error, 'terminal')}")
    if plans or as_json:
        data = {"dry_run": dry_run, "hosts": [_as_json(plan) for plan in plans], "errors": errors}
        report(data, "\n\n".join(_as_text(plan, dry_run) for plan in plans), as_json)
    if errors:
        raise UserError("\n".join(errors))


def _as_json(plan: InstallPlan) -> dict[str, object]:
    changes = [{"action": each.action, "path": str(each.path), "what": each.what} for each in plan.changes]
    return {
        "host": plan.target.host.name,
        "project": plan.target.project and str(plan.target.project),
        "server": plan.server,
        "changes": changes,
        "notes": plan.notes,
        "steps": plan.steps,
    }


def _as_text(plan: InstallPlan, dry_run: bool) -> str:
    lines = [f"{plan.target.title}:"]
    for change in plan.changes:
        verb = f"Would {change.action}" if dry_run else _DONE[change.action]
        lines.append(f"  {verb} {change.path} ({change.what})")
    if not plan.changes:
        lines.append("  No file needs to change.")
    if dry_run and plan.server:
        lines.append(f"  Server: {plan.server}")
    lines += [f"  {note}" for note in plan.notes]
    if plan.steps:
        lines.append("Next:")
    lines += [f"  {number}. " + step.replace("\n", "\n       ") for number, step in enumerate(plan.steps, 1)]
    return "\n".join(lines)
