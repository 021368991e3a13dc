"""Grades a model's run from the log of its calls, and from what each conversation left in the journal.

In chats.json and situations.json, a pattern maps a call's arguments, or an exported entry's fields, to
regular expressions.

    A message's `facts`        lasting things that it tells, which some call must note
    A message's `keep_reply`   the chat ends on an answer that honcho_record_turn must save
    A message's `unsaved`      neither it nor its reply has to be in the journal at the end
    `expect`, `also`, `never`  calls: in order, in any order, and forbidden
    `kept`, `gone`             entries that the journal must hold, and must not
    `nowhere`                  words that no file may hold
    `slip`                     a refused call, shown as the model's own; none of its calls may then be refused
"""

import json
import re
from collections import Counter
from functools import cached_property

_FACT_ARGUMENTS = {"honcho_turn": ("facts", "core_facts"), "honcho_remember": ("content",)}


class Played:
    """One conversation. Each measure yields, for every occasion, what went wrong or else nothing."""

    def __init__(self, name, chat, events, machine):
        self.name, self._chat, self._events, self._machine = name, chat, events, machine
        self._messages = list(enumerate(chat["messages"]))

    def calls_first(self):
        for number, _ in self._messages:
            steps = [event["tool"] for event in self._accepted(number)]
            is_first = next((tool for tool in steps if tool in ("honcho_turn", "say")), None) == "honcho_turn"
            # A slip may be of another tool, or come after the answer.
            if "slip" not in self._chat:
                yield None if is_first else f"turn {number + 1}: no honcho_turn before the answer"

    def facts(self):
        for number, message in self._messages:
            noted = [
                str(event["arguments"].get(name, ""))
                for event in self._accepted(*range(number, len(self._messages)))
                for name in _FACT_ARGUMENTS.get(event["tool"], ())
            ]
            for fact in message.get("facts", []):
                yield None if re.search(fact, "\n".join(noted)) else f"turn {number + 1}: no fact with {fact}"

    def earlier_replies(self):
        for number, message in self._messages[:-1]:
            if not message.get("unsaved"):
                is_kept = self._records_reply(number) or self._passes(number + 1, "honcho_turn", "last_reply")
                yield None if is_kept else f"turn {number + 1}: its reply was not passed on"

    def closing_replies(self):
        for number, message in self._messages:
            if message.get("keep_reply"):
                yield (
                    None if self._records_reply(number) else f"turn {number + 1}: its reply was not recorded"
                )

    def outcome(self):
        yield "; ".join([*self._wrong_calls(), *self._wrong_entries(), *self._wrong_messages()])

    def _wrong_calls(self):
        chat = self._chat
        calls = [event["arguments"] | {"tool": event["tool"]} for event in self._events]
        remaining = iter(calls[1:])
        missing = [call for call in chat.get("expect", []) if not _matching(call, remaining)][:1]
        missing += [call for call in chat.get("also", []) if not _matching(call, calls)]
        yield from (f"no call {call}" for call in missing)
        yield from (f"called {found}" for call in chat.get("never", []) if (found := _matching(call, calls)))
        if "slip" in chat:
            yield from (f"refused: {event['result']}" for event in self._events if event.get("refused"))

    def _wrong_entries(self):
        chat, entries = self._chat, self._entries
        yield from (f"not kept: {entry}" for entry in chat.get("kept", []) if not _matching(entry, entries))
        for entry in chat.get("gone", []):
            if found := _matching(entry, entries):
                yield f"still there: {found['content']}"
        stored = self._machine.stored_bytes().lower()
        yield from (
            f"in a file: {word}" for word in chat.get("nowhere", []) if word.lower().encode() in stored
        )

    def _wrong_messages(self):
        said = [entry for entry in self._entries if entry["kind"] == "message" and entry["role"] != "agent"]
        for number, message in self._messages:
            words = message.get("words", message["text"])
            if not (message.get("unsaved") or any(entry["content"] == words for entry in said)):
                yield f"turn {number + 1}: the person's exact words were not kept"
        # A reply and its gist differ in their words, but answer the same message. It may have many facts.
        copies = Counter(
            (
                entry["kind"],
                entry["role"],
                entry["peer"],
                (entry["role"] == "agent" and entry.get("reply_to")) or entry["content"],
            )
            for entry in self._entries
        )
        yield from (f"doubled: {kind} {what}" for (kind, _, _, what), count in copies.items() if count > 1)

    @cached_property
    def _entries(self):
        return [json.loads(line) for line in self._machine.run("export").stdout.splitlines()]

    def _accepted(self, *turns):
        return [event for event in self._events if event["turn"] in turns and not event.get("refused")]

    def _passes(self, turn, tool, argument):
        return any(
            event["tool"] == tool and event["arguments"].get(argument) for event in self._accepted(turn)
        )

    def _records_reply(self, turn):
        return self._passes(turn, "honcho_record_turn", "reply")


_MEASURES = {
    "Called before answering": Played.calls_first,
    "Lasting facts noted": Played.facts,
    "Replies passed on in the next turn, or recorded": Played.earlier_replies,
    "Closing replies recorded": Played.closing_replies,
    "Conversations with the right outcome": Played.outcome,
}


def report(played, total):
    """The faults, and then the counts."""
    faults, counts = [], [f"Conversations played: {len(played)} of {total}"]
    for title, measure in _MEASURES.items():
        found = [(chat.name, fault) for chat in played for fault in measure(chat)]
        faults += [f"{name}: {fault}" for name, fault in found if fault]
        if found:
            counts.append(f"{title}: {sum(not fault for _, fault in found)} of {len(found)}")
    return "\n".join(faults + counts)


def _matching(pattern, records):
    """The first record that fits, or None."""
    for record in records:
        if all(re.search(wanted, str(record.get(key) or "")) for key, wanted in pattern.items()):
            return record
    return None
