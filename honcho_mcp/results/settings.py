"""Settings, set-up and sign-in: what is in force, what is missing, and what was changed."""

import json
from collections.abc import Iterable, Mapping

from honcho_mcp.config.settings import Settings
from honcho_mcp.memory.approvals import SwitchProject
from honcho_mcp.memory.configuring import SavedSettings, SwitchedProject
from honcho_mcp.memory.setup import SetupDone, Survey
from honcho_mcp.memory.signing_in import SignedOut, SignInTarget, outranking_key
from honcho_mcp.results import lines, offers
from honcho_mcp.results.lines import Reader

_ONE_THING = "To keep one thing out of memory, wrap it in <private></private>, or forget it afterwards."
_ONE_CHAT = "For one chat, ask the assistant to go off the record (`off_record`)."
_ONE_PROJECT = (
    "For one project, set it with that `project`: `honcho-mcp config {key} false --project FOLDER`."
)
_POLICY_FILE = "For one project, put {key} in a .honcho-memory.json in its folder."
_SWITCHED = {"enabled": "memory", "saveMessages": "recording"}
EVERYWHERE = {
    "enabled": "This stops recall and recording everywhere: in every chat, for every assistant.",
    "saveMessages": "This stops recording everywhere: in every chat, for every assistant.",
    "redactPatterns": "This blanks what it matches everywhere: in every later message, of every assistant.",
}


def shown(value: object) -> str:
    if value is None:
        return "unset"
    return lines.flat(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def listing(rows: Iterable[tuple[str, object, str]], reader: Reader) -> str:
    said = []
    for key, value, source in rows:
        # The user's own patterns often spell the very thing that they keep secret.
        if key == "redactPatterns" and reader == "model" and isinstance(value, list | tuple) and value:
            value = lines.counted(len(value), "pattern")
        said.append(f"{key}: {shown(value)} ({source})")
    return "\n".join(said)


def reach(values: Mapping[str, object]) -> str:
    """For changes that blank or stop later recording everywhere."""
    return " ".join(
        lines.sentences(
            EVERYWHERE[key],
            (_ONE_PROJECT if key in _SWITCHED else _POLICY_FILE).format(key=key),
            _ONE_CHAT,
            _ONE_THING,
        )
        for key in reaching(values)
    )


def reaching(values: Mapping[str, object]) -> list[str]:
    return [
        key
        for key, value in values.items()
        if (value if key == "redactPatterns" else key in EVERYWHERE and value is False)
    ]


def switch(change: SwitchProject) -> str:
    return (
        f"{_SWITCHED[change.key]} {'on' if change.on else 'off'} in the project {lines.flat(change.project)}"
    )


def _switched(result: SwitchedProject) -> str:
    change = result.change
    stays_off = f"{_SWITCHED[change.key].capitalize()} stays off in {lines.flat(change.project)}"
    if result.off_with:
        return f"{stays_off}, as part of {lines.flat(result.off_with)}. Turn it on for that folder."
    if result.off_by:
        advice = f"If it is off everywhere, set {change.key} to true without a project."
        return f"{stays_off}: it is turned off in {result.off_by}. {advice}"
    undo = f"What was saved stays. To undo this, set {change.key} to true for the same project."
    return lines.sentences(
        f"Turned {switch(change)} and its subfolders, and nowhere else.", undo * (not change.on)
    )


def saved(result: SavedSettings | SwitchedProject) -> str:
    if isinstance(result, SwitchedProject):
        return _switched(result)
    said = [
        f"{key} was saved, but stays {shown(value)}: {outranked_by} takes precedence."
        if outranked_by
        else f"{key} is now {shown(value)}."
        for key, (value, outranked_by) in result.values.items()
    ]
    if result.is_shared is not None:
        state = "saved in Honcho too, for other hosts" if result.is_shared else "queued for Honcho too"
        said.append(f"It is {state}.")
    return lines.sentences(*said, reach(result.unapproved))


def setup(result: Survey | SetupDone, reader: Reader) -> str:
    if isinstance(result, Survey):
        return "\n".join([*_survey(result, reader), *offers.listing(result.offers, reader)])
    name = result.display_name
    renamed = f"The agent `{result.agent}` now also answers to {lines.flat(name)}." if name else ""
    return lines.sentences(renamed, saved(result.saved) if result.saved else "")


def _survey(survey: Survey, reader: Reader) -> list[str]:
    scope, identity = survey.scope, survey.scope.identity
    names = f"user: {identity.user or 'not named'}, agent: {scope.agent}, timezone: {scope.zone}"
    rows = [lines.header(scope)[1], names]
    if scope.objection:
        return [rows[0], *lines.as_notes([lines.OBJECTIONS[scope.objection]])]
    if identity.mode == "local":
        step = "pass `sign_in`" if reader == "model" else "run `honcho-mcp login`"
        return [*rows, f"Nothing is missing: memory works locally. To use Honcho, {step}."]
    notes = lines.as_notes(lines.cautions(scope, reader))
    if identity.link is None or scope.failure or identity.erasing:
        return rows + notes

    if identity.user:
        rows.append("Nothing is missing.")
    else:
        ask = "Ask the person which name is theirs, then pass it. Turns wait until then."
        rows.append(f"Missing: `user_peer`. {ask if reader == 'model' else lines.RUN_SETUP}")
        named = {"This workspace": identity.binding and identity.binding.user_peer}
        named["Other Honcho tools here"] = scope.settings.shared_peer_name
        rows += [f"{source}: the user is {lines.flat(name)}" for source, name in named.items() if name]
    choices = {"Peers in this workspace": survey.peers, "Workspaces": survey.workspaces}
    rows += [f"{label}: {', '.join(ids)}" for label, ids in choices.items() if ids]
    return rows + (notes[:1] if scope.settings.untrusted_policy else [])


def sign_in_obstacles(settings: Settings, target: SignInTarget) -> list[str]:
    """What keeps a saved sign-in from being used."""
    sources, found = settings.sources, []
    if settings.url != target.url:
        setter = sources.get("baseUrl")
        found.append(f"{setter} names another server, so this sign-in is not used while it does.")
    elif source := outranking_key(settings):
        found.append(f"The key in {source} wins over this sign-in for as long as it is set.")
    if settings.mode == "local":
        found.append(f"{sources['mode']} sets `mode` to local, so nothing goes to Honcho until that changes.")
    return found


def signed_out(result: SignedOut) -> str:
    said = ["Signed out, and revoked the sign-in."] if result.had_grant else []
    if result.had_key:
        said.append("Removed the saved key. It stays valid until you delete it in Honcho.")
    if not said:
        said.append("honcho-mcp had no sign-in of its own.")
    if result.other_key_source:
        said.append(f"The key from {result.other_key_source} is in use, and was left as it is.")
    elif result.had_grant or result.had_key:
        said.append("New turns wait on this machine until you sign in again.")
    return "\n".join(said)
