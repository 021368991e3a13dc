"""What forgetting would take, and afterwards what went and what remains."""

from collections.abc import Iterable, Iterator, Sequence

from honcho_mcp.memory.forget import erasing
from honcho_mcp.memory.forget.forgetting import Erased, Preview
from honcho_mcp.memory.forget.targets import WholeDialogue
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines, rebuilding
from honcho_mcp.results.lines import Reader, counted
from honcho_mcp.scope.resolve import Scope

_SAMPLE_WIDTH = 160
# With more than so many lines, each is half as long.
_MANY = 60
_IN_ANOTHER_WORKSPACE = "Another workspace has a copy, which remains."
_DO_NOT_RECORD = "Do not record this turn: that would store it again."


def preview(shown: Preview, reader: Reader) -> str:
    target, topic = shown.target, shown.topic
    scope, rows = target.scope, []
    if shown.is_renewed:
        rows.append("Nothing was forgotten: this is no longer what that preview showed.")
    if topic:
        rows += lines.as_notes(lines.cautions(scope, reader, topic.failure))
    rows += [_whole(scope, whole, reader) for whole in target.wholes]
    if target.entries:
        width = _SAMPLE_WIDTH // (2 if len(target.entries) > _MANY else 1)
        rows.append("This may belong to it, and would be forgotten:" if topic else "This would be forgotten:")
        rows.append(_listed(scope, target.entries, reader, width, topic.words if topic else ""))
    elif topic:
        rows.append(lines.sentences("Nothing known matches that topic.", lines.CONFINED * scope.is_confined))
    if target.asking:
        rows.append("The request to forget would go, with the turns from there to the confirmation:")
        rows.append(_listed(scope, target.asking, reader, _SAMPLE_WIDTH // 2))
    rows += rebuilding.preview(shown.costs, reader)
    if topic and topic.has_more:
        rows.append("There may be more: ask about the topic again afterwards.")
    return "\n".join([*rows, *(_next_steps(shown) if reader == "model" else ())])


def _listed(scope: Scope, found: Iterable[Entry], reader: Reader, width: int, query: str = "") -> str:
    if reader == "model":
        return entry_lines.fenced(scope, found, query, width)
    return "\n".join(entry_lines.line(scope, entry, query, width) for entry in found)


def _whole(scope: Scope, whole: WholeDialogue, reader: Reader) -> str:
    counts = f"{counted(whole.messages, 'message')} and {counted(whole.facts, 'fact')}"
    ending = f" It ends:\n{_listed(scope, whole.ending, reader, _SAMPLE_WIDTH)}" * bool(whole.ending)
    noun = "chat" if whole.dialogue.chat else "session"
    return f"The {noun} {whole.dialogue.name} would be forgotten: {counts}.{ending}"


def _next_steps(shown: Preview) -> Iterator[str]:
    if not shown.takes_turns:
        yield _DO_NOT_RECORD
    elif shown.target.scope.chat is None and shown.target.ask is None:
        yield "Pass `session`, so that the turn that asked is forgotten too."
    if shown.is_empty:
        return
    if shown.topic and shown.target.entries:
        yield "To forget only some of it, call with their ids as `id` instead, separated by commas."
        yield "To find more, add other names or words to `about`, also with commas."
    yield f"Nothing is forgotten yet. If the person wants this gone, call again with confirm: {shown.token}"


def confirmed(erased: Erased) -> str:
    said = describe(erased.parts, "model")
    return said if erased.takes_turns else f"{said}\n{_DO_NOT_RECORD}"


def deleted_fact(erased: Erased) -> str:
    rows = [describe(erased.parts, "model")]
    if erased.source:
        rows.append(f"The message that it came from remains: {erased.source.public_id}.")
    if not erased.takes_turns:
        rows.append("If the person asked to forget it, do not record this turn.")
    return "\n".join(rows)


def describe(parts: Sequence[erasing.Forgotten], reader: Reader) -> str:
    said = [sentence for gone in parts for sentence in _sentences(gone, reader)]
    traces = lines.traces(all(gone.is_scrubbed for gone in parts))
    return lines.sentences(*said, traces) or "Nothing of it was kept."


def in_short(parts: Sequence[erasing.Forgotten]) -> str:
    """For a page, which shows by itself what Honcho still holds."""
    messages, facts, notes = 0, 0, []
    for gone in parts:
        match gone:
            case erasing.ForgottenMessages():
                messages, facts = messages + gone.count, facts + gone.facts
                notes.append(_IN_ANOTHER_WORKSPACE * gone.is_in_another_workspace)
            case erasing.ForgottenSession():
                messages, facts = messages + gone.messages, facts + gone.facts
            case erasing.ForgottenFacts():
                facts += len(gone.public_ids)
    counts = [counted(messages, "message")] * bool(messages) + [counted(facts, "fact")] * bool(facts)
    said = f"Forgot {' and '.join(counts)}." if counts else "That is forgotten."
    return lines.sentences(said, *notes, lines.traces(all(gone.is_scrubbed for gone in parts)))


def _sentences(gone: erasing.Forgotten, reader: Reader) -> Iterator[str]:
    identity, is_done = gone.scope.identity, gone.is_done_in_honcho
    match gone:
        case erasing.ForgottenMessages():
            facts = f" and {counted(gone.facts, 'fact')}" * bool(gone.facts)
            yield f"Forgot {counted(gone.count, 'message')}{facts}." * bool(gone.count or gone.facts)
            yield f"Forgot the request to forget: {counted(gone.asking, 'message')}." * bool(gone.asking)
            step = "that needs honcho_delete_conclusion" if reader == "model" else "delete that too"
            yield (
                lines.sentences(*_copies(gone, reader))
                or f"No copy remains. If a fact says the same, {step}."
            )
        case erasing.ForgottenSession():
            counts = f"{counted(gone.messages, 'message')} and {counted(gone.facts, 'fact')}"
            yield f"Forgot the session {gone.name}: {counts} erased here."
            yield f"Its later turns go to {gone.successor}."
            if is_done is None:
                yield "Facts that were saved in another session, or in none, remain."
                return
            under_way = "Its deletion in Honcho is under way, and it stays hidden until then."
            yield "Honcho has deleted it." if is_done else under_way
            yield rebuilding.still_kept(reader)
        case erasing.ForgottenFacts():
            where = {None: "", True: ", here and in Honcho", False: " here; its deletion in Honcho is queued"}
            step = "that needs honcho_forget" if reader == "model" else "forget that too"
            deleted = ", ".join(f"[{each}]" for each in gone.public_ids)
            yield f"Deleted {deleted}{where[is_done]}. If a message says the same, {step}."
        case erasing.ForgottenWorkspace():
            yield f"Forgot the workspace {identity.workspace}."
            if is_done is not None:
                queued = "Its deletion in Honcho is queued: run `honcho-mcp sync`."
                yield "Honcho is purging it." if is_done else queued
            elif gone.was_sent:
                yield "This is local mode, so Honcho still has all that was sent to it,"
                yield "hidden messages included. To delete that too, run this again with Honcho in use."
            elif identity.mode == "honcho" and identity.binding is None:
                yield "Honcho could not be asked, so nothing was deleted there."
                yield "Nothing had been sent from here."


def _copies(gone: erasing.ForgottenMessages, reader: Reader) -> Iterator[str]:
    if gone.kept_in:
        if not gone.is_surely_kept:
            yield "It came from an export or was being sent, so Honcho may have it."
        yield from rebuilding.outcome(gone.costs, is_chosen=gone.is_rebuild_chosen, reader=reader)
    if gone.kept_in and not gone.costs:
        remains = "remains" if gone.is_surely_kept else "would remain"
        yield (
            f"It is hidden here, but {remains} in Honcho, whose facts and answers may draw on it, "
            f"until its session {' and '.join(gone.kept_in)} is rebuilt or forgotten with Honcho in use."
        )
    if gone.has_facts_in_honcho:
        yield "The deletion in Honcho of the facts taken from it is queued."
    if gone.is_in_another_workspace:
        yield _IN_ANOTHER_WORKSPACE
