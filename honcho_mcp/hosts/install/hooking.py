"""Adds or removes a host's hooks, be they entries in its settings or a plugin."""

from functools import partial

from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.install.changes import InstallPlan, Ledger
from honcho_mcp.hosts.install.entries import Server
from honcho_mcp.hosts.install.hook_entries import HookEntries
from honcho_mcp.hosts.install.hook_trust import HookTrust
from honcho_mcp.hosts.install.host_file import HostFiles
from honcho_mcp.hosts.install.plugins import PluginFile
from honcho_mcp.hosts.install.table import Hooks, InstallTarget, Plugin


def hooks_of(target: InstallTarget, files: HostFiles) -> HookEntries | PluginFile | None:
    hooks = target.host.hooks
    if isinstance(hooks, Plugin):
        return PluginFile(target, hooks)
    return HookEntries(target, hooks, files) if hooks else None


def has_hooks(target: InstallTarget) -> bool:
    hooks = hooks_of(target, HostFiles())
    return bool(hooks and hooks.exists())


def why_off(target: InstallTarget) -> str | None:
    """Where the person has switched off all of the host's hooks. A project's setting wins."""
    hooks = target.host.hooks
    if not (isinstance(hooks, Hooks) and (switch := hooks.switch)):
        return None
    for path in (path for scope in target.and_user() for path in scope.candidates(switch.file)):
        if (value := HostFiles()[path].get(switch.path)) is not None:
            return (
                f"`{'.'.join(switch.path)}` in {path} switches all hooks off."
                if value is switch.off
                else None
            )
    return None


def may_have_own_plugin(target: InstallTarget, ledger: Ledger) -> bool:
    """Whether, with none of our hooks, a plugin of the person's may be forwarding events to `hook`."""
    install = ledger.find(target)
    return not (isinstance(target.host.hooks, Hooks) or (install and install.has_hooks))


def set_hooks(plan: InstallPlan, server: Server | None) -> bool:
    """Makes them go with `server`, or takes them out. Returns whether there are any afterwards."""
    hooks = hooks_of(plan.target, plan.files)
    if isinstance(hooks, PluginFile):
        return _set_plugin(plan, hooks, server)
    if hooks is None:
        return False
    plan.set_entry(hooks, partial(hooks.write, server) if server else None)
    if hooks.hooks.trusted_in and not plan.target.project:
        file = plan.files[plan.target.path(hooks.hooks.trusted_in)]
        _set_trust(plan, HookTrust(file, hooks, plan.ledger.added.get(file.path, ())), server is not None)
    elif hooks.hooks.trusted_in and server:
        # Only the user's own file can hold that trust.
        plan.steps.append(
            f"In {plan.target.host.title}, trust the hooks under /hooks. Until then nothing is recorded."
        )
    return server is not None


def _set_trust(plan: InstallPlan, trust: HookTrust, is_wanted: bool) -> None:
    plan.finish_entries(trust.hooks_file)
    trust.follow_moves()
    plan.set_entry(trust, trust.write if is_wanted else None, added=list(trust.hashes().values()))
    if is_wanted:
        plan.notes.append(f"These hooks, and no others, are marked as trusted in {trust.file.path}.")


def _set_plugin(plan: InstallPlan, plugin: PluginFile, server: Server | None) -> bool:
    if server and (folder := plugin.set_up_by_hand()):
        raise UserError(f"The plugin in {folder} forwards the same events. Remove it, then try again.")
    if server and plugin.file.text is not None and not plugin.exists():
        raise UserError(f"{plugin.file.path} is another plugin. Rename or remove it.")
    plan.set_file(plugin.file, plugin.source(server) if server else None, "hooks")
    return server is not None or (plugin.exists() and not plugin.file.may_be_replaced)
