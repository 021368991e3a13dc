"""What forgetting would take, and afterwards what went and what remains."""

from collections.abc import Iterator

from honcho_mcp.memory.forget import forgetting
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.lines import Reader, counted

_SAMPLE_WIDTH = 160


def preview(target: ForgetTarget) -> str:
    samples = entry_lines.fenced(target.scope, target.entries, width=_SAMPLE_WIDTH) if target.entries else ""
    if target.session is None:
        return f"This would be forgotten:\n{samples}"
    counts = f"{counted(target.messages, 'message')} and {counted(target.facts, 'fact')}"
    ending = f" It ends:\n{samples}" if samples else ""
    return f"The session {target.session} would be forgotten: {counts}.{ending}"


def describe(gone: forgetting.Forgotten, reader: Reader) -> str:
    return lines.sentences(*_sentences(gone, reader), lines.traces(gone.is_scrubbed))


def _sentences(gone: forgetting.Forgotten, reader: Reader) -> Iterator[str]:
    identity, is_done = gone.scope.identity, gone.is_done_in_honcho
    match gone:
        case forgetting.ForgottenMessages():
            yield f"Forgot {counted(gone.count, 'message')}."
            step = "that needs honcho_delete_conclusion" if reader == "model" else "delete that too"
            yield lines.sentences(*_copies(gone)) or f"No copy remains. If a fact says the same, {step}."
        case forgetting.ForgottenSession():
            counts = f"{counted(gone.messages, 'message')} and {counted(gone.facts, 'fact')}"
            yield f"Forgot the session {gone.name}: {counts} erased here."
            yield f"Its later turns go to {gone.successor}."
            if is_done is None:
                yield "Facts that were saved in another session, or in none, remain."
                return
            under_way = "Its deletion in Honcho is under way, and it stays hidden until then."
            yield "Honcho has deleted it." if is_done else under_way
            whose = "the user's" if reader == "model" else "your"
            yield f"Honcho keeps {whose} peer card, and facts that are tied to no session."
        case forgetting.ForgottenFact():
            where = {None: "", True: ", here and in Honcho", False: " here; its deletion in Honcho is queued"}
            step = "that needs honcho_forget" if reader == "model" else "forget that too"
            yield f"Deleted [{gone.public_id}]{where[is_done]}. If a message says the same, {step}."
        case forgetting.ForgottenWorkspace():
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


def _copies(gone: forgetting.ForgottenMessages) -> Iterator[str]:
    if gone.kept_in:
        if not gone.is_surely_kept:
            yield "It came from an export or was being sent, so Honcho may have it."
        remains = "remains" if gone.is_surely_kept else "would remain"
        how = " with Honcho in use" if gone.scope.identity.mode == "local" else ""
        yield (
            f"Honcho cannot delete a single message: it is hidden here, but {remains} there, "
            "and Honcho's facts and answers may draw on it, "
            f"until its session {' and '.join(gone.kept_in)} is forgotten{how}."
        )
    if gone.has_facts_in_honcho:
        yield "The deletion in Honcho of the facts taken from it is queued."
    if gone.is_in_another_workspace:
        yield "Another workspace has a copy, which remains."
