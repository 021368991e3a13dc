"""First-run set-up: says what is missing, and fills it in."""

from dataclasses import dataclass

from honcho_mcp.config import options
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import assigning, configuring
from honcho_mcp.memory.connect import connect
from honcho_mcp.results import lines
from honcho_mcp.scope import agents, groups
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.sync.sender import flush
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit

_CHOICES_SHOWN = 20


@dataclass(frozen=True)
class SetupChoices:
    user_peer: str | None = None
    workspace: str | None = None
    timezone: str | None = None
    # The new name of the agent that `Where` names.
    display_name: str | None = None
    open_group: str | None = None


async def set_up(caller: Caller, where: SessionHints, chosen: SetupChoices) -> str:
    scope = await connect(caller, where, touches_memory=False)
    if chosen == SetupChoices():
        return await _survey(scope)
    scope.require_private("Settings")
    for name, text in vars(chosen).items():
        if text and (await in_thread(admit, name, text, scope.settings)).redactions:
            raise UserError(f"`{name}` looks like a secret, so nothing was saved. Never pass a key here.")
    if chosen.display_name and not where.agent:
        raise UserError(
            "Pass `agent`, your old name, with `display_name`, your new one. Nothing was changed."
        )

    texts = {
        "peerName": chosen.user_peer and ids.exact_id(chosen.user_peer),
        "workspace": chosen.workspace and ids.exact_id(chosen.workspace),
        "timezone": chosen.timezone,
    }
    values = dict(options.parse_value(key, text) for key, text in texts.items() if text)
    if chosen.open_group:
        opened = (await in_thread(caller.owner.settings)).open_groups
        group = await in_thread(assigning.group_meant, scope, chosen.open_group)
        values["openGroups"] = list(dict.fromkeys([*opened, groups.written(group)]))
    said = []
    if chosen.display_name:
        said.append(await _rename(scope, chosen.display_name))
    if values:
        said.append(await configuring.change(scope, values, share=True))
    return " ".join(said)


async def _rename(scope: Scope, display_name: str) -> str:
    identity, peer = scope.identity, scope.agent
    agents.refuse_collision(identity.user_peer, peer)
    agents.refuse_collision(identity.user_peer, ids.name_id(display_name))

    def write() -> None:
        with scope.journal.write(scope.owner) as db:
            if (other := agents.renamed(db, identity).get(ids.name_id(display_name), peer)) != peer:
                raise UserError(f"That name already stands for the agent `{other}`. Choose another.")
            agents.rename(db, identity, peer, display_name)
            if identity.account.is_for_honcho:
                payload = {"peer": peer, "key": "display_name", "value": display_name, "overwrite": True}
                queueing.add_job(db, identity.account.id, queueing.SETUP_LANE, "annotate", None, **payload)

    await in_thread(write)
    if scope.honcho:
        await flush(
            scope.caller.runtime, scope.settings.recall_seconds, owner=scope.owner, lane=queueing.SETUP_LANE
        )
    return f"The agent `{peer}` now also answers to {lines.flat(display_name)}."


async def _survey(scope: Scope) -> str:
    identity = scope.identity
    rows = [
        lines.header(scope)[1],
        f"user: {identity.user or 'not named'}, agent: {scope.agent}, timezone: {scope.zone}",
    ]
    if scope.objection:
        return "\n".join([rows[0], *lines.as_notes([lines.OBJECTIONS[scope.objection]])])
    if identity.mode == "local":
        step = "run `honcho-mcp login`" if lines.reader_of(scope.caller) == "terminal" else "pass `sign_in`"
        return "\n".join([*rows, f"Nothing is missing: memory works locally. To use Honcho, {step}."])
    if identity.link is None or scope.failure or identity.erasing:
        return "\n".join([*rows, *lines.as_notes(lines.cautions(scope, lines.reader_of(scope.caller)))])

    if identity.user:
        rows.append("Nothing is missing.")
    else:
        advice = "Ask the person which name is theirs, then pass it. Turns wait until then."
        advice = lines.RUN_SETUP if scope.caller.in_person else advice
        rows.append(f"Missing: `user_peer`. {advice}")
        named = {"This workspace": identity.binding and identity.binding.user_peer}
        named["Other Honcho tools here"] = scope.settings.shared_peer_name
        rows += [f"{source}: the user is {lines.flat(name)}" for source, name in named.items() if name]
    if not scope.is_confined and scope.settings.enabled:
        honcho = await scope.caller.runtime.workspace(identity.link, identity.workspace, scope.settings)
        listings = await gather(
            attempt(honcho.peers(), scope.deadline), attempt(honcho.listed(only_this=False), scope.deadline)
        )
        for label, listing in zip(("Peers in this workspace", "Workspaces"), listings, strict=True):
            if names := [item["id"] for item in result_or(listing, [])][:_CHOICES_SHOWN]:
                rows.append(f"{label}: {', '.join(names)}")
    return "\n".join(
        [
            *rows,
            *lines.as_notes(
                lines.cautions(scope, lines.reader_of(scope.caller))[:1]
                if scope.settings.untrusted_policy
                else []
            ),
        ]
    )
