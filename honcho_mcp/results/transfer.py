"""What an import did or would do, and memory as Markdown. Only a person at a terminal reads these."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from honcho_mcp.memory.exporting import ExportSection, PlacedEntry
from honcho_mcp.memory.importing.importer import Outcome
from honcho_mcp.memory.importing.records import LeftOut
from honcho_mcp.model import Removal
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.lines import counted, flat
from honcho_mcp.scope import groups
from honcho_mcp.scope.resolve import Scope

_HEADINGS = {"pin": "Pins", "card": "Honcho's card", "fact": "Facts", "summary": "Honcho's summaries"}
_REASONS = {
    LeftOut.ALREADY_KNOWN: "already in memory",
    LeftOut.FORGOTTEN: "forgotten",
    LeftOut.MEMORY_OFF: "from where memory or saveMessages is off",
    LeftOut.OFF_RECORD: "from where a chat went off the record",
    LeftOut.ASKED_TO_FORGET: "from turns that asked to forget",
    LeftOut.EXCLUDED: "excluded by --exclude",
    LeftOut.DO_NOT_REMEMBER: "from chats marked do not remember (--include-do-not-remember imports them)",
    LeftOut.AUTOMATED: "from sessions that a program ran (--include-automated imports them)",
    LeftOut.COPIED: "that Codex copied from another host (import that host's history, or --include-copies)",
    LeftOut.UNDONE: "edited, retried or undone",
    LeftOut.SUBAGENT: "from subagents",
    LeftOut.SCAFFOLDING: "written by the host or another agent",
    LeftOut.CLEANED_AWAY: "with nothing left after cleaning",
    LeftOut.TOOL_USE: "of tool use or reasoning",
    LeftOut.NO_WORDS: "without words",
    LeftOut.REPEATED: "that the file repeats",
    LeftOut.DERIVED: "that Honcho derives again",
    LeftOut.BOOKKEEPING: "of the host's bookkeeping",
}
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")


def markdown(scope: Scope, contents: Iterable[PlacedEntry]) -> Iterator[str]:
    """Everything that was said is quoted, so that it cannot pose as a heading or as another speaker."""
    yield f"# Memory of workspace {scope.identity.workspace}\n"
    zone, last_section, last_heading = scope.zone, ExportSection(), ""
    for section, session, entry in contents:
        if section != last_section:
            last_section, last_heading = section, ""
            waiting = section.project and f"Waiting for trust in {flat(section.project)}"
            yield f"\n# {waiting or f'Memory of workspace {section.workspace}'}\n"
        heading = f"Session {session.name}" if session else _HEADINGS[entry.kind]
        if heading != last_heading:
            last_heading = heading
            group = f" (group {flat(groups.written(session.group))})" if session and session.group else ""
            yield f"\n## {heading}{group}\n"
        when = datetime.fromtimestamp(entry.created_at, zone)
        quoted = "\n".join(f"> {line}".rstrip() for line in _LINE_BREAK.split(entry.content))
        label = entry.session if entry.kind == "summary" else entry_lines.speaker(scope, entry)
        yield f"\n**{label}**, {when:%Y-%m-%d %H:%M} `{entry.public_id}`\n"
        yield f"\n{quoted}\n"


def describe_import(
    outcome: Outcome, *, imported: bool, is_for_honcho: bool, waiting: int, other_files: int
) -> list[str]:
    others = [f", {counted(outcome.added[kind], kind)}" for kind in ("fact", "pin") if outcome.added[kind]]
    secrets = outcome.removals[Removal.SECRET]
    size = f"{counted(outcome.tokens, 'token')}, none to upload"
    if outcome.tokens_to_upload:
        size = f"{counted(outcome.tokens_to_upload, 'token')} to upload to Honcho"
    said = [
        f"{'Imported' if imported else 'Would import'} {counted(outcome.added['message'], 'message')} "
        f"in {counted(outcome.conversations, 'conversation')}{''.join(others)}.",
        f"{counted(secrets, 'redaction')}; about {size}.",
        *filter(None, [lines.with_removals("", outcome.removals - Counter({Removal.SECRET: secrets}))]),
        *(f"Pin, which every model is told to follow: {flat(pin)}" for pin in outcome.pins),
    ]
    if outcome.tokens_to_upload and not imported:
        said.append(
            f"Uploaded tokens are billed, by Honcho Cloud or by your own Honcho's model provider. "
            f"The estimate for this import is {outcome.tokens_to_upload:,}."
        )
    said += _account(outcome, imported=imported)
    if other_files:
        said.append(f"Not read: {counted(other_files, 'file')} of subagents, attachments or other data.")
    if outcome.tombstones:
        erased = f" {outcome.erased:,} that memory held {'are now' if imported else 'would be'} erased."
        said.append(f"It names {outcome.tombstones:,} as forgotten.{erased * bool(outcome.erased)}")
    said += [f"{count:,} of these belong to workspace {name}." for name, count in outcome.elsewhere.items()]
    if outcome.guests:
        said.append(f"Memory has one user, so these count as guests: {', '.join(sorted(outcome.guests))}.")
    if outcome.known_locally:
        said.append("Some of that is only on this computer: `honcho-mcp sync --include-local` uploads it.")
    for policy, count in outcome.held.items():
        said.append(f"{count:,} will wait until you read {policy} and run `honcho-mcp trust` in its folder.")
    if waiting:
        advice = "`honcho-mcp status` says why, and `sync` sends them"
        said.append(f"{waiting:,} have yet to reach Honcho: {advice}.")
    if not outcome.core_facts_fit:
        said.append(
            "The pins and core facts now leave too little of a context, and some may not fit in it. "
            "Raise contextTokens, or make some ordinary with `honcho-mcp remember --no-core TEXT`."
        )
    if imported and outcome.added["message"] and not outcome.has_core_facts:
        said.append(
            'So that every chat knows you, ask your assistant: "Build my core facts from my history."'
        )
    if not imported and (outcome.added or outcome.tombstones):
        other_way = ", or --yes --local to upload nothing" if is_for_honcho else ""
        said.append(f"This was a preview. Add --yes to import{other_way}.")
    return said


def _account(outcome: Outcome, *, imported: bool) -> Iterator[str]:
    """What became of every record."""
    if not outcome.records:
        yield "No messages were found: the history is empty."
        return
    left_out, verb = outcome.left_out, "imported" if imported else "to import"
    yield (
        f"Of {counted(outcome.records, 'record')}: {outcome.taken:,} {verb}, "
        f"{left_out.total():,} left out, {outcome.not_understood:,} not understood."
    )
    if left_out.total():
        yield "Left out:"
        yield from (f"  {left_out[it]:,} {words}" for it, words in _REASONS.items() if left_out[it])
    if outcome.not_understood:
        yield "Not understood:"
        if outcome.unreadable:
            yield f"  {outcome.unreadable:,} damaged"
        yield from (
            f"  {count:,} of the unknown type {name}" for name, count in outcome.unknown_types.items()
        )
