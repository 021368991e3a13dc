"""A seeded, made-up history in the JSON Lines that `honcho-mcp import` reads, and questions about it.

    python benchmarks/corpus.py 100000 > history.jsonl
    python benchmarks/corpus.py 100000 --queries 200 > queries.txt

Words follow Zipf's law, with English function words at the head. Each session dwells on a few words of its
own. A person writes about 25 words a turn and the agent about 80, both with a long tail.

The other words are made up, or with `english` are real ones in order of frequency. Search by meaning needs
those, since it leaves out a query in a language that its model lacks.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate, count, islice, product

_FUNCTION_WORDS = """the to and a of I you it in is that for with this on be can your we as are have if or my
    not but will so at from do an was what should by how then there they which when would more all me some
    each also about into just up out has been these than only here other any"""
_HEAD = _FUNCTION_WORDS.split()
_VOCABULARY = 60_000
_TOPIC_WORDS = 25
_TOPIC_SHARE = 0.1
_MOST_TURNS = 80
_START = datetime(2024, 1, 1, 9, tzinfo=UTC)
_SPAN = timedelta(days=1_000)
_MEDIAN_WORDS = {"user": 18, "agent": 58}
# One place for each of a query's words. Models ask whole questions, and people type keywords.
_QUERIES = (
    "{}",
    "{} {}",
    "{} {} {}",
    "What did we decide about the {} {}?",
    "When did I {} the {} for {}?",
    "Why is my {} {} not {} with the {}?",
    "Can you {} how the {} of our {} {} should {} in a {}?",
    "What did I say about {} and {} in March 2025?",
)


@cache
def _vocabulary(english: bool) -> tuple[list[str], list[float]]:
    syllables = ["".join(pair) for pair in product("bcdfghklmnprstvz", "aeiou")]
    chance = random.Random(0)
    words = dict.fromkeys(_HEAD)
    if english:
        from spellchecker import SpellChecker

        common = (word for word, _ in SpellChecker().word_frequency.dictionary.most_common())
        words |= dict.fromkeys(islice(filter(str.isalpha, common), _VOCABULARY - len(words)))
    while len(words) < _VOCABULARY:
        words["".join(chance.choices(syllables, k=chance.choice((2, 2, 3, 3, 4))))] = None
    return list(words), list(accumulate(1 / (rank + 2.7) for rank in range(_VOCABULARY)))


def _session(number: int, seed: int, english: bool) -> Iterator[tuple[str, list[str]]]:
    """Each turn's role and words."""
    chance = random.Random(f"{seed} {number}")
    vocabulary, shares = _vocabulary(english)
    topic = chance.sample(vocabulary[len(_HEAD) : _VOCABULARY // 10], _TOPIC_WORDS)
    for role in ("user", "agent") * chance.randint(1, _MOST_TURNS // 2):
        length = 1 + int(_MEDIAN_WORDS[role] * chance.lognormvariate(0, 0.8))
        on_topic = round(length * _TOPIC_SHARE)
        words = chance.choices(vocabulary, cum_weights=shares, k=length - on_topic)
        words += chance.choices(topic, k=on_topic)
        chance.shuffle(words)
        yield role, words


def messages(size: int, seed: int = 0, *, english: bool = False) -> Iterator[dict[str, str]]:
    """`size` messages, oldest first, spread over about three years."""
    turns = ((number, *turn) for number in count() for turn in _session(number, seed, english))
    for place, (number, role, words) in enumerate(islice(turns, size)):
        sentences = [" ".join(words[start : start + 14]).capitalize() for start in range(0, len(words), 14)]
        yield {
            "kind": "message",
            "source_id": f"m{place}",
            "session": f"assistant-conv-{number}",
            "peer": "user" if role == "user" else "assistant",
            "role": role,
            "content": ". ".join(sentences) + ("?" if role == "user" and len(words) % 2 else "."),
            "created_at": (_START + _SPAN * place / size).isoformat(timespec="seconds"),
        }


def queries(wanted: int, size: int, seed: int = 0, *, english: bool = False) -> Iterator[str]:
    """Queries that each take their words from one of `messages(size, seed)`."""
    chance = random.Random(seed)
    # Sessions average half of the most turns; a margin keeps the last one picked inside the history.
    sessions = max(int(size / _MOST_TURNS * 1.8), 1)
    for place in range(wanted):
        form = _QUERIES[place % len(_QUERIES)]
        _, words = chance.choice(list(_session(chance.randrange(sessions), seed, english)))
        telling = [word for word in words if word not in _HEAD] or words
        yield form.format(*chance.choices(telling, k=form.count("{}")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("size", type=int, help="how many messages the history has")
    parser.add_argument("--queries", type=int, metavar="N", help="print N queries instead of the history")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.queries:
        lines = queries(options.queries, options.size, options.seed)
    else:
        lines = map(json.dumps, messages(options.size, options.seed))
    for line in lines:
        print(line)


if __name__ == "__main__":
    main()
