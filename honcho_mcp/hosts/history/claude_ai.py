"""A claude.ai export: conversations, memories, and the manifest that lists the zips that hold them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath

from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import Record, Source
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, label, optional, required
from honcho_mcp.memory.importing.records import (
    Conversation,
    Damage,
    Item,
    LeftOut,
    Memories,
    RecordCounts,
    Said,
)
from honcho_mcp.model import Role

_HOST = "claude-ai"
_ROOT = "00000000-0000-4000-8000-000000000000"
_MEMORIES = ("conversations_memory", "project_memories", "memory_files")
# Memory's other files are each about a person, a project or a topic.
_ABOUT_THE_USER = ("profile", "preferences", "memory")


def is_conversation(fields: Json) -> bool:
    return "chat_messages" in fields


def read_conversation(source: Source, record: Record) -> Iterator[Item]:
    file, fields, tree = source.file, record.fields, MessageTree()
    listed = values.required(fields, "chat_messages", list)
    if values.is_set(fields, "is_temporary") and (reason := source.unless_included(LeftOut.DO_NOT_REMEMBER)):
        yield RecordCounts(file, Counter({reason: len(listed)}))
        return
    name, leaf, at = label(fields, "uuid"), label(fields, "current_leaf_message_uuid"), None
    for number, value in enumerate(listed, 1):
        position = f"{record.position}, message {number}"
        try:
            message = values.as_object(value)
            source_id = label(message, "uuid") or str(number)
            parent = label(message, "parent_message_uuid")
            tree.parents.setdefault(source_id, None if parent == _ROOT else parent or tree.last)
            if message.get("sender") not in ("human", "assistant"):
                raise Unreadable("`sender` is neither human nor assistant")
            if unkept := turns.unkept_by_blocks(message.get("content")):
                tree.forgetting_calls[source_id] = unkept
            if not (text := _words(message)):
                tree.counts[values.why_wordless(message.get("content"))] += 1
                continue
            at = values.first_time((message, "created_at"), (message, "updated_at")) or at
            at = at or values.first_time((fields, "created_at"), (fields, "updated_at")) or source.saved_at
            role: Role = "user" if message["sender"] == "human" else "agent"
            tree.add(source_id, Said(role, text, at, source_id, position, values.if_unique(source_id)))
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    if messages := tree.messages(tree.branch(leaf)):
        chat = Conversation(_HOST, name or turns.name_by_time(messages), file, messages)
        yield tree.titled(chat, fields.get("name"))
    yield RecordCounts(file, tree.counts)


def _words(message: Json) -> str:
    blocks = message.get("content") or []
    pieces = values.texts(blocks, ("text", "voice_note"))
    if words := values.joined(pieces):
        return words
    text = optional(message, "text", str) or ""
    others = [block for block in blocks if isinstance(block, dict)]
    injected = [str(it.get("prompt")) for it in others if it.get("type") == "injected_prompt_block"]
    # Where a reply has other blocks, `text` also holds the reasoning and a placeholder for each tool call.
    is_speech = message["sender"] == "human" or len(pieces) + len(injected) == len(blocks)
    return values.joined([text] * (is_speech and not any(it in text for it in injected)))


def is_memory(fields: Json) -> bool:
    return any(name in fields for name in _MEMORIES)


def read_memory(source: Source, record: Record) -> Iterator[Item]:
    notes = [note for name in _MEMORIES for note in _notes(record.fields.get(name))]
    for number, note in enumerate(notes, 1):
        position = f"{record.position}, memory {number}"
        try:
            fields = {"content": note} if isinstance(note, str) else values.as_object(note)
            at = values.first_time((fields, "updated_at"), (record.fields, "updated_at")) or source.saved_at
            subject = PurePosixPath(label(fields, "path") or "").stem
            about = None if subject.lower() in _ABOUT_THE_USER else subject.replace("-", " ") or None
            yield Memories(_HOST, source.file, position, required(fields, "content", str), at, about)
        except Unreadable as problem:
            yield Damage(source.file, position, str(problem))
    if not notes:
        yield RecordCounts(source.file, Counter([LeftOut.NO_WORDS]))


def _notes(value: object) -> list[object]:
    """One text, a list of texts or files, or a text for each project."""
    notes = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return [note for note in notes if note]


def is_manifest(fields: Json) -> bool:
    return "data_files" in fields


def read_manifest(source: Source, record: Record) -> Iterator[Item]:
    """Names each part that is missing. It is never downloaded: its link is for the person's browser."""
    beside = [path.name for path in Path(source.file).parent.iterdir()]
    for category, name in parts_in(record.fields):
        alike = [each for each in beside if each.startswith(category)]
        is_unpacked = alike and not any(each.endswith(".zip") for each in alike)
        if not (is_unpacked or any(each.startswith(Path(name).stem) for each in alike)):
            advice = "download it from its `export_url`, and put it beside the manifest"
            yield Damage(source.file, record.position, f"{name[:80]!r} is missing: {advice}", records=0)
    yield RecordCounts(source.file, Counter([LeftOut.BOOKKEEPING]))


def parts_in(manifest: Json) -> list[tuple[str, str]]:
    """The category and the name of each file that an import reads."""
    listed = map(values.as_object, required(manifest, "data_files", list))
    parts = [(label(part, "category"), PurePath(required(part, "filename", str)).name) for part in listed]
    return [(category, name) for category, name in parts if category in ("conversations", "memories")]
