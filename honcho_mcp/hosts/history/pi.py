"""A session of Pi: a header, then a tree of entries."""

from dataclasses import dataclass

from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.transcripts import Transcript
from honcho_mcp.hosts.history.values import Json, inner, label
from honcho_mcp.memory.importing.records import Fate, LeftOut, Said
from honcho_mcp.model import Role

_BOOKKEEPING = (
    *("model_change", "thinking_level_change", "mode_change", "compaction", "branch_summary", "custom"),
    *("label", "session_info", "session_init", "context_edit", "usage"),
)
_OTHER_ROLES = {
    **dict.fromkeys(("toolResult", "bashExecution", "pythonExecution"), LeftOut.TOOL_USE),
    **dict.fromkeys(("system", "developer", "custom", "hookMessage", "fileMention"), LeftOut.SCAFFOLDING),
    **dict.fromkeys(("branchSummary", "compactionSummary"), LeftOut.BOOKKEEPING),
}


def recognises(fields: Json) -> bool:
    return "type" in fields and ("parentId" in fields or (fields["type"] == "session" and "id" in fields))


@dataclass(kw_only=True)
class PiSession(Transcript):
    host: str = "pi"

    def take(self, record: Record) -> Fate | None:
        fields, kind = record.fields, record.fields.get("type")
        if kind == "session":
            self.id, folder = label(fields, "id"), label(fields, "cwd")
            self.folders = {folder: None} if folder else {}
            return LeftOut.BOOKKEEPING
        node = label(fields, "id") or f"#{len(self.parents)}"
        self.parents[node] = label(fields, "parentId") if "parentId" in fields else self.last
        if kind == "session_info":
            self.title = fields.get("name")
        if kind == "custom_message":
            return LeftOut.SCAFFOLDING
        if kind != "message":
            return LeftOut.BOOKKEEPING if kind in _BOOKKEEPING else values.unknown(kind)
        message = inner(fields, "message")
        speaker, content = label(message, "role"), message.get("content")
        if speaker not in ("user", "assistant"):
            return _OTHER_ROLES.get(speaker or "") or values.unknown(speaker)
        if unkept := turns.unkept_by_blocks(content):
            self.forgetting_calls[node] = unkept
        if not (text := values.joined(pieces := values.texts(content))):
            return values.why_wordless(content)
        if speaker == "user" and not (text := values.joined(turns.typed_pieces(pieces))):
            return self.not_typed()
        at = values.time_of(fields, "timestamp", message)
        # A fork keeps both the id, which is short, and the time.
        key = f"{node} {at.isoformat()}" if len(node) >= 8 else None
        role: Role = "user" if speaker == "user" else "agent"
        self.add(node, self.next_said(Said(role, text, at, node, record.position, key)))
        return None
