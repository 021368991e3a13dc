"""What taking forgotten messages out of Honcho costs, and how far it has got."""

from collections.abc import Iterator, Sequence

from honcho_mcp.memory.forget.rebuilding import Costs, Hidden
from honcho_mcp.results import lines
from honcho_mcp.results.lines import Reader, counted

_MOST_NAMED = 5


def cost_lines(costs: Costs) -> Iterator[str]:
    for session, cost in costs.items():
        if cost is None:
            yield f"{session}: Honcho could not be asked what it would cost."
            continue
        yield lines.sentences(
            f"{session}: {counted(cost.messages, 'message')} to copy,",
            f"about {counted(cost.tokens, 'token')} billed again,",
            f"{counted(cost.derived_facts, 'derived fact')} deleted and derived anew.",
            "Another tool has written there, and would find its session empty." * cost.has_other_writers,
        )


def listing(costs: Costs, queued: Sequence[str]) -> str:
    rows = [
        lines.sentences(line, "This is queued, and `honcho-mcp sync` does it now." * (session in queued))
        for session, line in zip(costs, cost_lines(costs), strict=True)
    ]
    return "\n".join(rows) or "No session is known to hide a forgotten message."


def to_choose(costs: Costs) -> Costs:
    """Those that are not known to be rebuilt by default."""
    return {session: cost for session, cost in costs.items() if cost is None or cost.needs_consent}


def preview(costs: Costs, reader: Reader) -> list[str]:
    open_choices = to_choose(costs)
    rows = []
    if by_default := [session for session in costs if session not in open_choices]:
        rows.append(f"To take it out of Honcho too, {sessions(by_default)} would be rebuilt without it.")
    if open_choices:
        rows.append(
            "Honcho cannot delete one message. It stays there, hidden, unless its session is rebuilt:"
        )
        rows += cost_lines(open_choices)
        rows.append("Until then, no fact that Honcho derives in that session is recalled.")
        if reader == "model":
            rows.append("Ask the person. If they want that too, also pass rebuild: true when you confirm.")
    return rows


def outcome(costs: Costs, *, is_chosen: bool, reader: Reader) -> Iterator[str]:
    open_choices = {} if is_chosen else to_choose(costs)
    runs = "the person runs" if reader == "model" else "run"
    if queued := [session for session in costs if session not in open_choices]:
        yield f"It is hidden now, and leaves Honcho with the facts derived from it once {sessions(queued)}"
        yield "is rebuilt." if len(queued) == 1 else "are rebuilt."
        yield "That is queued" + ("; `honcho-mcp sync` does it now." if reader == "terminal" else ".")
        yield still_kept(reader)
    if unknown := [session for session, cost in open_choices.items() if cost is None]:
        yield f"Honcho could not be asked about {sessions(unknown)}. It is hidden, and a rebuild that takes"
        yield "it out of Honcho is queued, unless that is large or another tool has written there."
        yield "`honcho-mcp status` will say."
    if left := [session for session, cost in open_choices.items() if cost]:
        yield f"It is hidden, but remains in Honcho in {sessions(left)}, and Honcho's answers may draw on it."
        yield "Facts that Honcho derives there are not recalled meanwhile."
        yield f"To take it out, {runs} `honcho-mcp rebuild`."


def still_kept(reader: Reader) -> str:
    whose = "the user's" if reader == "model" else "your"
    return f"Honcho keeps {whose} peer card, and facts that are tied to no session."


def finished(names: Sequence[str], left: Hidden) -> str:
    done = [name for name in names if name not in left.rebuilding + left.waiting_for_choice]
    return lines.sentences(
        f"Honcho no longer holds what was forgotten in {sessions(done)}." * bool(done),
        f"Still under way: {sessions(left.rebuilding)}. `honcho-mcp sync` goes on." * bool(left.rebuilding),
        f"Not rebuilt: {sessions(left.waiting_for_choice)}. See `honcho-mcp status`."
        * bool(left.waiting_for_choice),
        still_kept("terminal"),
    )


def sessions(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return f"the session{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMED])}{more}"
