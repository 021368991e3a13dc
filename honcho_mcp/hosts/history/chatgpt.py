"""A ChatGPT export, in which each record is a conversation: a tree of messages."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import Record, Source, parse
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Fate, Item, LeftOut, RecordCounts, Said
from honcho_mcp.model import Role

_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
# Citations and widgets, which ChatGPT's page draws in place of these markers.
_MARKER = re.compile(" ?(?:\ue200[^\ue200\ue201]*\ue201|【\\d[\\d:]*†[^【】]*】)|[\ue203-\ue206]")

_SPEECH = (None, "text", "multimodal_text")
_WORK = (
    *("code", "execution_output", "thoughts", "reasoning_recap", "computer_output", "citable_code_output"),
    *("tether_quote", "tether_browsing_display", "sonic_webpage", "super_widget", "system_error"),
)
_CONTEXT = ("user_editable_context", "model_editable_context", "app_pairing_content")


def recognises(fields: Json) -> bool:
    return "mapping" in fields


def read(source: Source, record: Record) -> Iterator[Item]:
    file, fields = source.file, record.fields
    mapping = values.required(fields, "mapping", dict)
    is_unremembered = values.is_set(fields, "is_do_not_remember") or values.is_set(
        fields, "is_temporary_chat"
    )
    if is_unremembered and (reason := source.unless_included(LeftOut.DO_NOT_REMEMBER)):
        spoken = sum(bool(isinstance(node, dict) and node.get("message")) for node in mapping.values())
        yield RecordCounts(file, Counter({reason: spoken, LeftOut.BOOKKEEPING: len(mapping) - spoken}))
        return
    nodes = {key: node for key, node in mapping.items() if isinstance(node, dict)}
    in_order = sorted(nodes, key=lambda key: _written_at(nodes[key]))
    parents = {key: str(nodes[key].get("parent") or "") or None for key in in_order}
    branch = MessageTree(parents).branch(label(fields, "current_node"))
    name = label(fields, "conversation_id") or label(fields, "id")
    for key in sorted(mapping.keys() - nodes.keys()):
        yield Damage(file, f"{record.position}, node {key[:40]!r}", "it is not a JSON object")

    tree = MessageTree()
    for key in nodes.keys() - set(branch):
        tree.counts[LeftOut.UNDONE if nodes[key].get("message") else LeftOut.BOOKKEEPING] += 1
    at, reports = None, set[str]()
    for number, key in enumerate(branch):
        position = f"{record.position}, message {number}"
        try:
            message = inner(nodes[key], "message")
            if fate := _unspoken(message):
                # Each later step of a research holds its report again.
                if (text := _report(message)) in reports or not text:
                    tree.counts[fate] += 1
                    continue
                reports.add(text)
            elif not (text := _words(message)):
                tree.counts[LeftOut.NO_WORDS] += 1
                continue
            source_id = label(message, "id") or key
            if message.get("create_time"):
                at = values.time_of(message, "create_time")
            at = at or _start(fields, [nodes[each] for each in branch[number:]]) or source.saved_at
            role: Role = "user" if message["author"]["role"] == "user" else "agent"
            tree.said[key] = Said(role, text, at, source_id, position, values.if_unique(source_id))
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    calls = {key: unkept for key, node in nodes.items() if (unkept := _unkept_by(node.get("message")))}
    if calls:
        # Only the kept branch was read, so a call under an edited prompt must not bar the prompt before that.
        tree.parents = {key: parent for key, parent in parents.items() if not _is_users(nodes[key])}
        tree.forgetting_calls = calls
    if messages := tree.messages(tree.said):
        chat = Conversation("chatgpt", name or turns.name_by_time(messages), file, messages)
        yield tree.titled(chat, fields.get("title"))
    yield RecordCounts(file, tree.counts)


def _start(fields: Json, nodes: list[Json]) -> datetime | None:
    """The best time for a first message that has none."""
    dated = [(node["message"], "create_time") for node in nodes if _written_at(node)]
    return values.first_time((fields, "create_time"), *dated, (fields, "update_time"))


def _written_at(node: Json) -> float:
    message = node.get("message")
    time = message.get("create_time") if isinstance(message, dict) else None
    return time if isinstance(time, int | float) else 0


def _is_users(node: Json) -> bool:
    match node:
        case {"message": {"author": {"role": "user"}}}:
            return True
    return False


def _unkept_by(message: object) -> Unkept:
    match message:
        case {"recipient": str(tool), "content": dict(content)} if tool != "all":
            parts = content.get("parts")
            arguments = parts[0] if parts and isinstance(parts, list) else content.get("text")
            return turns.unkept_by_call(tool, arguments)
    return Unkept.NOTHING


def _unspoken(message: Json) -> Fate | None:
    if not message:
        return LeftOut.BOOKKEEPING
    role, metadata = inner(message, "author").get("role"), inner(message, "metadata")
    kind = inner(message, "content").get("content_type")
    if role not in ("user", "assistant", "system", "developer", "tool"):
        raise Unreadable("its author's `role` is not one that ChatGPT writes")
    is_for_a_tool = message.get("recipient") not in (None, "all")
    if role == "tool" or is_for_a_tool or kind in _WORK or message.get("channel") == "analysis":
        return LeftOut.TOOL_USE
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    if role in ("system", "developer") or kind in _CONTEXT or is_hidden:
        return LeftOut.SCAFFOLDING
    return None if kind in _SPEECH else values.unknown(kind)


def _report(message: Json) -> str:
    """Deep research shows its report in a widget, whose state a tool's message holds."""
    metadata = inner(message, "metadata")
    if (
        not ("chatgpt_sdk" in metadata or "venus_widget_state" in metadata)
        or message["author"]["role"] == "user"
    ):
        return ""
    app = inner(metadata, "chatgpt_sdk")
    earlier = (it.get("venus_widget_state") for it in (inner(app, "tool_response_metadata"), metadata))
    for state in (app.get("widget_state"), *earlier):
        match parse(state) if isinstance(state, str) and "report_message" in state else state:
            case {"report_message": dict(report)} if text := _words(report):
                return text
    return ""


def _words(message: Json) -> str:
    content = inner(message, "content")
    text = values.joined(map(_part, optional(content, "parts", list) or [content.get("text")]))
    if not text.isascii() and inner(message, "author").get("role") != "user":
        return _MARKER.sub("", _ENTITY.sub(r"\1", text))
    return text


def _part(part: object) -> str:
    if isinstance(part, dict) and part.get("content_type") == "audio_transcription":
        return optional(part, "text", str) or ""
    return part if isinstance(part, str) else ""
