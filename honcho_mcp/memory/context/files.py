"""What memory says of a file that an agent is about to use. Only an entry that names the file counts."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_index import entry_id
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.memory.connect import with_fresh_chat
from honcho_mcp.memory.context import given
from honcho_mcp.model import TOOL_LINE, Entry
from honcho_mcp.scope import project_labels, project_sessions
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync import remote
from honcho_mcp.text import terms

_LOOKED_AT = 200
_FOR_EACH_FILE = 3
# Kinds of session. Not a group's, nor one met in Honcho, which may be any project's on another machine.
_OF_NO_PROJECT = ("chat", "conversation", "routine")
# Many folders have a file of such a name, so the name alone says nothing of any but the project's top one.
_COMMON = r"(?i)(?:index|main|mod|lib|__init__|readme|utils?|types|config|conftest|page|route|layout)\."
# Without a dot, a name such as `build` is also a word.
_UNMISTAKABLE = r".*\.|[A-Z]\w*file$|[A-Z]{4,}$"
_FOLDERS = re.compile(r"(?<![\w.@+~/\\-])[\w.@+~/\\-]+\Z")
_LONGEST_PATH = 300


def take(scope: Scope, paths: Sequence[str], most: int) -> list[Entry]:
    """What the chat lacks about these absolute paths. It then counts as given."""
    # Off the record nothing is noted, so each call would give the same again.
    if not (scope.chat and scope.settings.enabled) or scope.is_off_record:
        return []
    here = {scope.session, *((scope.project and project_sessions.of_project(scope, scope.project)) or ())}
    with scope.journal.read() as db:
        found = [entry for path in paths for entry in _about(db, scope, PureWindowsPath(path), here)]
        if not (found := _lacking(db, scope, found)):
            return []
    # Again under the lock, since a host runs several tools at once.
    with scope.journal.write(scope.owner, durable=False) as db:
        scope = with_fresh_chat(db, scope)
        kept = entries.among(db, scope.within, [entry.id for entry in found])
        found = _lacking(db, scope, [entry for entry in found if entry.id in kept])[:most]
        given.note_within_turn(db, scope, found)
        given.note_for_person(db, scope, {"files": found} if found else {})
    return found


def _lacking(db: Db, scope: Scope, found: Sequence[Entry]) -> list[Entry]:
    assert scope.chat
    earlier = given.so_far(db, scope.chat)
    each_once = {remote.sameness(entry): entry for entry in found}.values()
    return [entry for entry in each_once if not earlier.has(given.item_of(entry))]


def _about(db: Db, scope: Scope, path: PureWindowsPath, here: set[str]) -> list[Entry]:
    """Facts, then the person's words, then an agent's, each newest first.

    One that the chat has had keeps its place, or the file's next use would bring the next best.
    """
    if not (wanted := [(term,) for term in dict.fromkeys(terms.of_text(path.name).split())]):
        return []
    keys = IndexReader(db, scope.within).holding(wanted, _LOOKED_AT)
    holders = entries.admitted(db, scope.within, list(map(entry_id, keys)))
    rows = sessions.named(db, scope.identity.account_ids, *{it.session for it in holders if it.session})
    elsewhere = {row.name for row in rows if row.kind not in _OF_NO_PROJECT} - here
    is_at_top = path.parent == PureWindowsPath(scope.project or "")
    name_tells = bool(re.match(_UNMISTAKABLE, path.name) and (is_at_top or not re.match(_COMMON, path.name)))

    def counts(entry: Entry) -> bool:
        assert scope.chat
        if entry.chat == scope.chat.mark and entry.created_at >= scope.chat.started_at:
            return False
        if entry.project:
            is_elsewhere = not project_labels.current(scope) or project_labels.is_of_another(scope, entry)
        else:
            is_elsewhere = entry.session in elsewhere
        if is_elsewhere or entry.core or entry.content.startswith(TOOL_LINE):
            return False
        is_placed = entry.kind == "fact" or entry.session in here
        return _names(entry.content, path, by_name=name_tells and is_placed)

    found = sorted(
        filter(counts, holders), key=lambda it: (it.kind != "fact", it.role == "agent", -it.created_at)
    )
    return found[:_FOR_EACH_FILE]


def _names(text: str, path: PureWindowsPath, *, by_name: bool) -> bool:
    """Whether the text has an ending of the path. `api/index.ts` is not `web/index.ts`."""
    for found in re.finditer(rf"{re.escape(path.name)}(?![\w-]|\.\w)", text):
        before = _FOLDERS.search(text[max(found.start() - _LONGEST_PATH, 0) : found.start()])
        said = PureWindowsPath((before[0] if before else "").lstrip("@~") + path.name)
        parts = said.parts[bool(said.anchor) :]
        if len(parts) > (not by_name) and parts == path.parts[-len(parts) :]:
            return True
    return False
