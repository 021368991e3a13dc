"""Measures how much of a question's evidence a search or a context holds, on LoCoMo and BEAM.

    python benchmarks/recall_quality.py --locomo locomo.json --beam BEAM/chats/100K/{1..10}

Each conversation gets an empty local memory, filled by `honcho-mcp import` and `index`, and asked through an
MCP client. The data is not ours to ship: docs/benchmarks.md says where it comes from.
"""

import argparse
import hashlib
import json
import random
import re
import string
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

import anyio
from local_memory import LocalMemory, entries_in, search

LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass
class Question:
    text: str
    category: str
    # The source ids of the messages that answer it.
    evidence: set[str]


@dataclass
class Conversation:
    messages: list[dict[str, str]]
    questions: list[Question]


def message(source_id: object, session: str, peer: str, role: str, text: str, at: datetime) -> dict[str, str]:
    return {
        "kind": "message",
        "source_id": str(source_id),
        "session": session,
        "peer": peer.lower(),
        "role": role,
        "content": text,
        "created_at": at.replace(tzinfo=UTC).isoformat(),
    }


def locomo(path: Path, second_role: str) -> Iterator[Conversation]:
    """Two people talk. The first is the user, and the second has `second_role`."""
    for sample in json.loads(path.read_bytes()):
        talk, messages = sample["conversation"], []
        for session in filter(re.compile(r"session_\d+").fullmatch, talk):
            start = datetime.strptime(f"{talk[f'{session}_date_time']} Z", "%I:%M %p on %d %B, %Y %z")
            for place, turn in enumerate(talk[session]):
                role = "user" if turn["speaker"] == talk["speaker_a"] else second_role
                text = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
                at = start + timedelta(seconds=place)
                messages.append(message(turn["dia_id"], session, turn["speaker"], role, text, at))
        known = {each["source_id"] for each in messages}
        questions = [
            Question(asked["question"], LOCOMO_CATEGORIES[asked["category"]], evidence)
            for asked in sample["qa"]
            if asked["category"] in LOCOMO_CATEGORIES
            and (evidence := known.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
        ]
        yield Conversation(messages, questions)


def beam(folder: Path) -> Conversation:
    """A user and an assistant talk, in a few long sessions."""
    messages = []
    for batch in json.loads((folder / "chat.json").read_bytes()):
        turns = [turn for exchange in batch["turns"] for turn in exchange]
        session = f"batch-{batch['batch_number']}"
        start = datetime.strptime(f"{turns[0]['time_anchor']} Z", "%B-%d-%Y %z")
        for place, turn in enumerate(turns):
            role = "user" if turn["role"] == "user" else "agent"
            at = start + timedelta(minutes=place)
            messages.append(message(turn["id"], session, turn["role"], role, turn["content"], at))
    probes = json.loads((folder / "probing_questions" / "probing_questions.json").read_bytes())
    questions = [
        Question(asked["question"], category, evidence)
        for category, of_category in probes.items()
        for asked in of_category
        if (evidence := set(_leaves(asked.get("source_chat_ids") or [])))
    ]
    return Conversation(messages, questions)


def languages() -> dict[str, Conversation]:
    """One memory with messages in three languages, each alone in its session. The set is model-labelled."""
    data = json.loads(Path(__file__).with_name("languages.json").read_bytes())
    start = datetime(2026, 1, 1, tzinfo=UTC)
    messages = [
        message(name, name, "user", "user", text, start + timedelta(hours=place))
        for place, (name, text) in enumerate(data["messages"].items())
    ]
    return {
        kind: Conversation(messages, [Question(text, kind, {answer}) for text, answer in asked.items()])
        for kind, asked in data["questions"].items()
    }


def _leaves(ids: object) -> Iterator[str]:
    if isinstance(ids, dict | list):
        for each in ids.values() if isinstance(ids, dict) else ids:
            yield from _leaves(each)
    else:
        yield str(ids)


def with_typo(question: str) -> str:
    """One lower-case word of five letters or more gets a swap, or a missing, extra or wrong letter."""
    chance = random.Random(question)
    if not (words := list(re.finditer(r"\b[a-z]{5,}\b", question))):
        return question
    word, letter = chance.choice(words), chance.choice(string.ascii_lowercase)
    at = chance.randrange(word.start(), word.end() - 1)
    first, second = question[at : at + 2]
    slip = chance.choice([second + first, second, letter + first + second, letter + second])
    return question[:at] + slip + question[at + 2 :]


async def recalls(conversation: Conversation, home: Path, options: argparse.Namespace) -> list[float]:
    """For each question, the share of its evidence in the result."""
    memory = LocalMemory(home, conversation.messages, by_meaning=not options.words)
    source_of = {each["id"]: each["source_id"] for each in map(json.loads, memory.run("export"))}
    shares = []
    async with memory.client() as client:
        for question in conversation.questions:
            text = with_typo(question.text) if options.typos else question.text
            if options.context:
                ids = await entries_in(client, "honcho_get_context", {"query": text})
            else:
                ids = await search(client, text, options.limit)
            shares.append(len(set(map(source_of.get, ids)) & question.evidence) / len(question.evidence))
    return shares


def report(name: str, conversations: list[Conversation], folder: Path, options: argparse.Namespace) -> None:
    by_category = defaultdict(list)
    for conversation in conversations:
        # Named after its content, so that a kept memory is never taken for another's.
        home = folder / hashlib.sha256(json.dumps(conversation.messages).encode()).hexdigest()[:16]
        home.mkdir(parents=True, exist_ok=True)
        shares = anyio.run(recalls, conversation, home, options)
        for question, share in zip(conversation.questions, shares, strict=True):
            by_category[question.category].append(share)
    every = [share for shares in by_category.values() for share in shares]
    measure = "evidence in a context" if options.context else f"recall@{options.limit}"
    print(f"{name}: {measure} {mean(every):.3f} over {len(every)} questions")
    for category, shares in sorted(by_category.items()) if len(by_category) > 1 else ():
        print(f"    {category:26} {mean(shares):.3f} ({len(shares)})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="conversations in LoCoMo's JSON format")
    parser.add_argument("--beam", type=Path, metavar="FOLDER", nargs="+", help="BEAM chats, a folder each")
    parser.add_argument("--languages", action="store_true", help="our own set: German, Chinese and English")
    parser.add_argument("--limit", type=int, default=10, help="how many hits to ask for")
    parser.add_argument("--context", action="store_true", help="ask honcho_get_context, with its defaults")
    parser.add_argument("--words", action="store_true", help="search without the embedding model")
    parser.add_argument("--typos", action="store_true", help="put one seeded typo in each question")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the memories there, and reuse them")
    options = parser.parse_args()
    if not (options.locomo or options.beam or options.languages):
        parser.error("give --locomo, --beam or --languages")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if options.locomo:
            for role in ("guest", "agent"):
                report(f"LoCoMo, as user and {role}", list(locomo(options.locomo, role)), folder, options)
        if options.beam:
            report("BEAM", list(map(beam, options.beam)), folder, options)
        for kind, conversation in languages().items() if options.languages else ():
            report(kind, [conversation], folder, options)


if __name__ == "__main__":
    main()
