"""Checks this machine's settings, journal and way to Honcho, then its hosts."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from honcho_mcp.config import values
from honcho_mcp.config.documents import read_document
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.layers import peer_names
from honcho_mcp.config.paths import config_file, data_dir
from honcho_mcp.config.settings import Settings
from honcho_mcp.hosts.doctor.checks import Check, fail, ok, warn
from honcho_mcp.hosts.doctor.hosts import check_hosts
from honcho_mcp.journal.integrity.damage import REPAIR
from honcho_mcp.memory.status import Status, status
from honcho_mcp.results import lines, readiness
from honcho_mcp.results import offers as offer_results
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope import offers
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.offers import Offers
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import REMEDIES

_STALE_BACKLOG_SECONDS = 600
_LONG_QUEUE = 100
_LOG_IN = "Run `honcho-mcp login`. Turns wait until then."
_REACH = "Check the network, and baseUrl in `honcho-mcp config`. Turns wait until Honcho answers."
_PAY = f"{REMEDIES['unpaid']} Turns wait until then."
_CONNECTION = {
    "not_signed_in": ("sign-in", "Not signed in to {server}.", _LOG_IN),
    "forbidden": ("sign-in", "This key may not use the workspace {workspace}.", _LOG_IN),
    "unreachable": ("honcho", "{server} is unreachable.", _REACH),
    "untrusted": ("honcho", "The certificate of {server} is not trusted here.", REMEDIES["untrusted"]),
    "unpaid": ("honcho", "{server} asks for payment: the account may be out of credit.", _PAY),
    "too_slow": ("honcho", "{server} did not answer in time.", "Try again, or raise recallSeconds."),
    "busy": ("honcho", "{server} is busy.", "Try again later. Turns wait until then."),
}


async def examine(caller: Caller) -> list[Check]:
    # First, since opening the journal tightens its folder.
    checks = list(_check_permissions())
    settings = state = None
    try:
        settings = caller.settings()
    except UserError as error:
        fix = "Correct that. Nothing is recalled or sent until then."
        checks.append(fail("config", explain(error, "terminal"), fix))
    else:
        checks += _check_config(settings)
    checks.append(journal := await in_thread(_check_journal, caller))
    if settings and journal.state == "ok":
        try:
            report = await status(caller)
            state, offered = report.state, await offers.find(report.scope)
        except UserError as error:
            fix = "Correct that, then run `honcho-mcp doctor` again."
            checks.append(fail("memory", explain(error, "terminal"), fix))
        else:
            checks += [
                *_check_connection(state),
                *_check_backlog(state),
                *_check_workspace(offered),
                *_check_peer(state),
                *_check_search(state),
            ]
    return checks + await check_hosts(state)


def _check_permissions() -> Iterator[Check]:
    if os.name == "nt":
        return
    paths = [config_file(), data_dir(), *data_dir().glob("*")]
    found = {path: path.stat() for path in paths if os.path.exists(path)}  # noqa: PTH110
    ours = (path for path in found if path != config_file())
    if foreign := [path for path in ours if not os.access(path, os.R_OK | os.W_OK)]:
        fix = f"Run `sudo chown -R $USER {_quoted(foreign)}` and `chmod -R u+rw {_quoted(foreign)}`."
        yield fail("permissions", f"You cannot read and write {_quoted(foreign)}.", fix)
    elif loose := [path for path, stat in found.items() if stat.st_mode & 0o077 and _holds_secrets(path)]:
        fix = f"Run `chmod go-rwx {_quoted(loose)}`."
        yield fail("permissions", f"Other users may read {_quoted(loose)}.", fix)
    else:
        yield ok("permissions", "Only you can read your keys and memory.")


def _holds_secrets(path: Path) -> bool:
    if path != config_file():
        return path.is_dir() or path.stat().st_size > 0
    with suppress(UserError):
        text = read_document(path).text.lower().replace("_", "")
        return any(sign in text for sign in ("apikey", "oauth", "@"))
    return True


def _quoted(paths: list[Path]) -> str:
    return shlex.join(map(str, paths))


def _check_config(settings: Settings) -> Iterator[Check]:
    exists = config_file().exists()
    yield ok("config", f"{config_file()} " + ("is valid." if exists else "does not exist, which is fine."))
    for key, is_on in (("enabled", settings.enabled), ("saveMessages", settings.save_messages)):
        if not is_on:
            detail = f"{key} is false, so no turn is recorded."
            yield warn("config", detail, f"If that is not meant, change it in {settings.sources[key]}.")
    if policy := settings.untrusted_policy:
        fix = f"Read it, then run `honcho-mcp trust {_quoted([policy.parent])}`."
        yield fail("config", f"{policy} is not trusted, so this project's turns wait.", fix)


def _check_journal(caller: Caller) -> Check:
    try:
        faults = caller.journal.faults()
    except UserError as error:
        problem, _, advice = explain(error, "terminal").partition(". ")
        return fail("journal", f"{problem}.", advice or REPAIR)
    if faults:
        return fail("journal", f"{caller.journal.backend.name} is damaged: {faults[0]}", REPAIR)
    return ok("journal", f"{caller.journal.backend.name} is intact.")


def _check_connection(state: Status) -> Iterator[Check]:
    words = {"server": state.server or "Honcho", "workspace": state.workspace}
    if state.mode == "local":
        yield ok("sign-in", "Local mode: memory stays on this machine. `honcho-mcp login` adds Honcho.")
    elif state.connection == "ok":
        yield ok("sign-in", "{server} accepts us, in the workspace {workspace}.".format_map(words))
    elif state.connection:
        otherwise = ("honcho", "{server} gave an error, or is not a Honcho server.", _REACH)
        name, detail, fix = _CONNECTION.get(state.connection, otherwise)
        yield fail(name, detail.format_map(words), fix)
    if state.honcho_queue is not None:
        detail = f"Honcho has {lines.counted(state.honcho_queue, 'item')} to reason over."
        fix = "New facts lag until it catches up. If you host Honcho, check that its deriver is running."
        yield warn("queue", detail, fix) if state.honcho_queue >= _LONG_QUEUE else ok("queue", detail)


def _check_backlog(state: Status) -> Iterator[Check]:
    age = state.oldest_waiting_seconds or 0
    is_stuck = state.last_error or age > _STALE_BACKLOG_SECONDS or state.connection != "ok"
    last_error = f" Last error: {state.last_error}" if state.last_error else ""
    waited = lines.duration(age)
    findings = [
        (state.backlog if is_stuck else 0, f"waiting, the oldest for {waited}.{last_error}", "sync"),
        (state.backlog_elsewhere, "waiting for other workspaces or sign-ins.", "sync"),
        (state.unclaimed, "recorded under a key that Honcho never confirmed.", "sync --include-unclaimed"),
        (state.set_aside, "rejected by Honcho; `honcho-mcp status` lists them.", "sync --retry"),
        (state.held, "held for a project whose policy is not trusted.", "trust DIR"),
        (state.approvals, "asked for by a model, and not yet approved.", "approve"),
    ]
    for count, detail, command in findings:
        if count:
            yield warn("backlog", f"{lines.counted(count, 'item')} {detail}", f"Run `honcho-mcp {command}`.")
    if not any(count for count, _, _ in findings):
        yield ok("backlog", f"{state.backlog} on the way to Honcho." if state.backlog else "Nothing waits.")


def _check_search(state: Status) -> Iterator[Check]:
    if found := state.semantic_search:
        detail, fix = readiness.summary(found), readiness.next_step(found)
        if fix and found.state not in ("ready", "missing"):
            yield warn("search", detail, fix)
        else:
            yield ok("search", f"{detail} {fix or ''}".strip())


def _check_workspace(found: Offers) -> Iterator[Check]:
    """Another peer in the same workspace is for `_check_peer`."""
    for offer in found.others:
        if offer.sign_in_to or offer.workspace != found.workspace:
            detail = f"{offer_results.described(offer)} {offer_results.in_use(found)}"
            step = offer_results.step(offer, "terminal")
            stay = f"To keep them apart, run `honcho-mcp config workspace {found.workspace}`."
            if found.is_chosen:
                yield ok("workspace", f"{detail} {step}")
            else:
                yield warn("workspace", detail, f"{step} {stay}")


def _check_peer(state: Status) -> Iterator[Check]:
    if state.mode == "local":
        return
    others = _names_elsewhere()
    if state.user is None:
        # Until Honcho answers, the workspace may yet name the user.
        if state.connection == "ok":
            known = "".join(f" In {where} it is {name}." for where, name in others.items())
            fix = "Run `honcho-mcp setup --user-peer NAME`."
            yield fail("peer", f"Your peer is not known, so turns wait.{known}", fix)
        return
    if differing := {where: name for where, name in others.items() if ids.exact_id(name) != state.user}:
        theirs = ", ".join(f"{name} in {where}" for where, name in differing.items())
        name = shlex.quote(next(iter(differing.values())))
        fix = f"Run `honcho-mcp setup --user-peer {name}`, or change peerName in {config_file()}."
        yield warn("peer", f"You are {state.user} here, but {theirs}, so Honcho sees several people.", fix)
    else:
        yield ok("peer", f"You are {state.user}.")


def _names_elsewhere() -> dict[str, str]:
    """What other Honcho tools call the user, by where the shared file says so."""
    document = read_document(config_file())
    root, names = document.at(document.roots()[-1]), {}
    with suppress(ValueError):
        names["the shared config"] = values.name(values.expand(root.get("peerName")))
    return names | peer_names(document, os.environ.get)
