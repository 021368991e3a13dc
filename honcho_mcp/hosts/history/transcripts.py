"""What the readers share of a file that is one conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from honcho_mcp.hosts.history.records import Record, Records, Source, each
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.memory.importing.records import Conversation, Damage, Fate, Item, LeftOut, RecordCounts, Said

_NO_HEADER = "its first record is lost, so its project's memory policy cannot be checked"


@dataclass(kw_only=True)
class Transcript(MessageTree):
    source: Source
    host: str = ""
    id: str | None = None
    git_branch: str | None = None
    folders: dict[str, None] = field(default_factory=dict)
    title: object = None
    # Nothing was said since a prompt that no person typed.
    is_unprompted: bool = False

    def read(self, records: Records) -> Iterator[Item]:
        file = self.source.file
        yield from each(file, records, self._count)
        messages = self.kept()
        if messages and (name := self.id or self.other_name(messages)):
            chat = Conversation(self.host, name, file, messages, list(self.folders), self.git_branch)
            yield self.titled(chat, self.title)
        elif messages:
            yield Damage(file, "", _NO_HEADER, len(messages))
        yield RecordCounts(file, self.counts)

    def _count(self, record: Record) -> None:
        if fate := self.take(record):
            self.counts[fate] += 1

    def take(self, record: Record) -> Fate | None:
        """None for a record that was kept as something said, whose fate `kept` decides."""
        raise NotImplementedError

    def kept(self) -> list[Said]:
        return self.messages(self.branch())

    def other_name(self, messages: list[Said]) -> str | None:
        """For a conversation whose id is lost, if its project is still known."""
        return None

    def not_typed(self) -> LeftOut:
        self.is_unprompted = True
        return LeftOut.SCAFFOLDING

    def next_said(self, said: Said) -> Said:
        was_unprompted, self.is_unprompted = self.is_unprompted, False
        return replace(said, is_unprompted=True) if was_unprompted and said.role == "agent" else said
