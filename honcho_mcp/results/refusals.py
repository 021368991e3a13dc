"""Says why something was declined, with a next step that this reader can take."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.results import lines
from honcho_mcp.results.lines import Reader
from honcho_mcp.upstream.errors import HonchoFailure


class Wording(NamedTuple):
    """Templates for a refusal's details. Where one is missing, the one before it serves."""

    model: str
    terminal: str = ""
    page: str = ""


_UNKNOWN_ID = "Nothing was {done}: no message, fact, chat or session here has that id."
_NOT_KEPT = "Nothing was {done}: that is not kept here. It may have been forgotten already."
_HTTP_STATUS = re.compile(r" \(HTTP \d+\)")
_A_DATE = "a date such as 2026-03-31, or a time such as 2026-03-31T14:00."
_WORDINGS = {
    # Where a call is from
    Reason.NOT_PRIVATE: Wording(
        "{things} are private to the owner, so they are not shown or changed from a group. "
        "The owner can ask in a private chat."
    ),
    Reason.MAY_BE_GUARDED: Wording(
        "Nothing was {done}. {objection}",
        "Nothing was {done}: this could be from a group, or a project with its own settings.",
    ),
    Reason.TURNED_OFF: Wording("{off_notice} Nothing was done."),
    Reason.UNKNOWN_SESSION: Wording(
        "No such session is known here. Pass `session` exactly as an earlier result gave it, "
        "or leave it out and say where you are: `group`, `project`, `routine` or `direct: true`.",
        "No such session is known here. Give its id exactly as it is shown.",
        "No such conversation is kept here. Choose one under Conversations.",
    ),
    Reason.UNCLEAR_SESSION: Wording(
        "Nothing was done: several groups may fit that `session`. Pass `group` too: its exact name.",
        "Nothing was done: several groups may fit that session. Say whose it is with `honcho-mcp assign`.",
    ),
    Reason.NOT_THE_GROUPS: Wording(
        "Nothing was done: that `session` is not one of the group that `{argument}` names. "
        "In that group, leave out `session`. Anywhere else, leave out `{argument}`.",
        "Nothing was done: that session is not one of that group's.",
    ),
    Reason.DIRECT_IN_GROUP: Wording(
        "Nothing was done: `direct` is for a private chat with the owner, but the other arguments are a "
        "group's. In a group, leave out `direct`. In a private chat, pass only `direct: true`.",
        "Nothing was done: this conversation is known as a group's, not as a private chat.",
    ),
    Reason.SHARED_CONVERSATION: Wording(
        "Nothing was done: two groups have used that `conversation_id`. Pass `group` too.",
        "Nothing was done: two groups have used this conversation's id.",
    ),
    Reason.AGENT_NAMED_AS_USER: Wording(
        "The agent `{agent}` has the same name as the user, so their words would be mixed up. "
        "Pass another `agent`, such as `{agent}-bot`.",
        "The agent `{agent}` has the same name as the user, so their words would be mixed up. "
        "Give one of them another name.",
    ),
    Reason.NO_SPEAKER: Wording("In a group, pass `speaker`: `owner`, or the name of the person who said it."),
    Reason.GUEST_OUTSIDE_GROUP: Wording(
        "Nothing was stored: only a group has guests. In a group, pass `group` and `agent` too, "
        "and no other chat's `session`. If the owner said it, leave out `speaker`."
    ),
    Reason.OFF_RECORD: Wording(
        "Nothing was saved: this chat is off the record. To keep something, the person starts a new chat.",
        "Nothing was saved: that chat is off the record.",
    ),
    Reason.MAY_BE_OFF_RECORD: Wording(
        "Nothing was saved: a chat is off the record, and this could be it. Call again with `session` "
        "exactly as honcho_turn gave it in this chat. If it has given none, call honcho_turn without "
        "`session` and `last_reply` first.",
        "Nothing was saved: this could be a chat that is off the record.",
    ),
    # Turns, search, facts and pins
    Reason.EMPTY_TURN: Wording("Nothing to record. Pass `user_message`, `reply` or both."),
    Reason.UNSIGNED_GROUP_TURN: Wording(
        "Nothing was stored. In a group, pass `agent`: your own name. With a person's message, also pass "
        "`speaker`: `owner`, or the name of the person who said it."
    ),
    Reason.TEXT_TOO_LARGE: Wording(
        "`{name}` is over the limit of 1 MB. Nothing was stored: call again with less, or its gist.",
        "The text is over the limit of 1 MB. Nothing was stored.",
    ),
    Reason.EMPTY_STATEMENT: Wording(
        "`{name}` is empty once private blocks and recalled text are removed. Nothing was saved.",
        "The text is empty once private blocks and recalled text are removed. Nothing was saved.",
    ),
    Reason.STATEMENT_TOO_LONG: Wording(
        "`{name}` is over the limit of {most:,} characters. Nothing was saved: shorten or split it.",
        "The text is over the limit of {most:,} characters. Nothing was saved: shorten or split it.",
    ),
    Reason.NO_FACT_TO_REPLACE: Wording(
        "Nothing was saved: `replaces` names no fact. "
        "Pass an id from honcho_list_conclusions, or leave `replaces` out.",
        "Nothing was saved: --replaces names no fact. `honcho-mcp search --facts WORDS` shows their ids.",
    ),
    Reason.TOO_MANY_FACTS: Wording(
        "A turn takes {most} facts, so the last {left_out:,} were left out. Save them with honcho_remember.",
        "A turn takes {most} facts, so the last {left_out:,} were left out.",
    ),
    Reason.FACTS_OF_NOBODY: Wording(
        "The facts were left out: in a group, they are about whoever said `message`. "
        "Save them with honcho_remember and `speaker`.",
        "The facts were left out: in a group, they are about whoever said the message.",
    ),
    Reason.EMPTY_QUERY: Wording(
        "`query` is empty once private blocks and recalled text are removed. Pass some words.",
        "The search is empty once private blocks and recalled text are removed. Type some words.",
    ),
    Reason.NO_SESSION_TO_SEARCH: Wording(
        "`only_session` needs `session`, as an earlier result gave it.", "Say which session to search."
    ),
    Reason.LIMIT_OUT_OF_RANGE: Wording(
        "`limit` must be from 1 to {most}.", "--limit must be from 1 to {most}."
    ),
    Reason.NOT_A_DATE: Wording(
        "`{argument}` must be " + _A_DATE,
        "--{argument} must be " + _A_DATE,
        "Each end of the period must be " + _A_DATE,
    ),
    Reason.NO_SUCH_PAGE: Wording(
        "`page` must be from 1 to {last}. To get further, pass a narrower `query`.",
        "The pages go from 1 to {last}. To get further, search.",
    ),
    Reason.CHAT_TOO_SLOW: Wording(
        "Honcho is too slow: no answer in {seconds:g} s. "
        "It was not asked again, as each try costs money. Use honcho_search or a lower level.",
        "Honcho is too slow: no answer in {seconds:g} s.",
    ),
    # Forgetting, settings, sign-in and the api toolset
    Reason.TOO_MANY_WAITING: Wording(
        "Nothing was changed: {most} changes already wait for the person's answer.",
        "Nothing was changed: {most} changes already wait for your answer.",
    ),
    Reason.PADDED_TEXT: Wording(
        "The text holds a long run of blank space, which could put the rest out of the person's "
        "sight, so nothing was changed. Leave it out.",
        "The text holds a long run of blank space, so nothing was changed. Leave it out.",
    ),
    Reason.WRONG_CONFIRMATION: Wording(
        "Nothing was forgotten: `confirm` is not the token for these arguments. Call without it to get that.",
        "Nothing was forgotten: that is not what you were shown. Start again.",
    ),
    Reason.EMPTY_TOPIC: Wording(
        "Nothing was forgotten. Pass `id`, or a topic's words as `about`, also with `confirm`.",
        "Nothing was forgotten: the topic is empty. Type some words.",
        "Nothing was forgotten, since nothing was chosen. Find it under Search or Conversations.",
    ),
    Reason.UNKNOWN_ID: Wording(
        f"{_UNKNOWN_ID} honcho_search gives the ids.",
        f"{_UNKNOWN_ID} `honcho-mcp search` shows the ids.",
        _NOT_KEPT,
    ),
    Reason.UNKNOWN_ID_IN_LIST: Wording(
        "Nothing was forgotten: id number {number} of the list is not known here. "
        "Correct it or leave it out.",
        page="Nothing was forgotten: part of that is no longer kept here. Search again, and choose anew.",
    ),
    Reason.ID_OF_ANOTHER_WORKSPACE: Wording(
        f"{_UNKNOWN_ID} honcho_search gives the ids. For one in another workspace, pass its `session` too.",
        f"{_UNKNOWN_ID} For one in another workspace, give its --session or --project too.",
        _NOT_KEPT,
    ),
    Reason.UNKNOWN_FACT: Wording(
        "Nothing deleted: no fact here has that id. honcho_list_conclusions gives the ids.",
        "Nothing deleted: no fact here has that id. It may have been deleted already.",
        "That fact is not kept here. It may have been deleted already.",
    ),
    Reason.NOT_A_MESSAGE: Wording(
        "Nothing was forgotten: that id is a {kind}'s. {how_to_remove}",
        page="Nothing was forgotten: that is a {kind}. {how_to_remove}",
    ),
    Reason.NOT_A_FACT: Wording(
        "Nothing deleted: that id is a {kind}'s, not a fact's. {how_to_remove}",
        page="Nothing was deleted: that is a {kind}, not a fact. {how_to_remove}",
    ),
    Reason.WORKSPACE_UNCONFIRMED: Wording(
        "Nothing was forgotten. Honcho has not said which workspace this is."
    ),
    Reason.API_NOT_SIGNED_IN: Wording("Not signed in to Honcho, so nothing was done. {sign_in_advice}"),
    Reason.SECRET_AS_SETTING: Wording(
        "`key` is a setting's name, and this looks like a secret. Nothing was saved.",
        "KEY is a setting's name, and this looks like a secret. Nothing was saved.",
    ),
    Reason.SECRET_AS_VALUE: Wording(
        "`{name}` looks like a secret, so nothing was saved. Never pass a key here.",
        "That looks like a secret, so nothing was saved. To give a key, run `honcho-mcp login --key`.",
    ),
    Reason.RENAME_WITHOUT_AGENT: Wording(
        "Pass `agent`, your old name, with `display_name`, your new one. Nothing was changed.",
        "Give --agent, its old name, with --display-name, its new one. Nothing was changed.",
    ),
}
_HOW_TO_REMOVE = {
    "message": Wording(
        "Call honcho_forget with it.", "Give it to `honcho-mcp forget`.", "Find it under Search."
    ),
    "fact": Wording(
        "Call honcho_delete_conclusion with it.", "Give it to `honcho-mcp forget`.", "Find it under Facts."
    ),
    "pin": Wording(
        "Call honcho_pin with it.", "Give it to `honcho-mcp pin remove`.", "Find it under About you."
    ),
}
# Details of these names are worded for the reader before they fill a template.
_PHRASES: dict[str, Callable[[Any, Reader], str]] = {
    "off_notice": lines.off_notice,
    "sign_in_advice": lines.sign_in_advice,
    "how_to_remove": lambda kind, reader: getattr(_HOW_TO_REMOVE[kind], reader),
    "objection": lambda objection, _: lines.OBJECTIONS[objection],
}


def explain(error: UserError | str, reader: Reader) -> str:
    if not isinstance(error, Refusal):
        return _for_page_with_step(error) if reader == "page" else str(error)
    model, terminal, page = _WORDINGS[error.reason]
    template = {"model": model, "terminal": terminal or model, "page": page or terminal or model}[reader]
    phrases = {
        name: say(error.details[name], reader) for name, say in _PHRASES.items() if name in error.details
    }
    text = template.format(**error.details | phrases)
    # So that "there is none" is not taken for the whole truth while part of memory is out of reach.
    cautions = lines.cautions(scope, reader) if (scope := error.details.get("scope")) else []
    if reader == "page":
        return for_page(lines.sentences(text, *cautions))
    return "\n".join([text, *lines.as_notes(cautions)])


def for_page(said: object) -> str:
    """An error, or a sentence that quotes one, without what only a programmer can use."""
    return _HTTP_STATUS.sub("", str(said))


def _for_page_with_step(error: UserError | str) -> str:
    if not isinstance(error, HonchoFailure):
        return for_page(error)
    step = "Status says how to sign in." if error.is_refusal else "Try again in a moment."
    return f"{for_page(error)}, so that could not be done.{error.remedy or f' {step}'}"
