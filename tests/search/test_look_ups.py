"""The quick ways to read the journal give what the plain ones do."""

import itertools
import random

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.model import Visibility, Within
from honcho_mcp.search import questions
from honcho_mcp.text import terms
from tests.support.shelf import Shelf

ODD = "C++ C# AND OR NOT NEAR null o'clock didn't a\"b \\x *z ^y {a,b} :w 100% ＂q＂ ﷺ ½ 🚲 𠀀𠀁 北京 x_y"


def scopes(account_id):
    visible = itertools.product([None, [], ["a", "b"]], [None, "miso"], [frozenset(), frozenset("b")])
    narrowed = [{}, {"kinds": ["fact"]}, {"kinds": ["message"]}, {"sessions": ["a", "c"]}, {"role": "user"}]
    narrowed += [{"after": 3, "before": 7}, {"chat": "x"}]
    return [Within(Visibility([account_id], *each), **fields) for each in visible for fields in narrowed]


def mixed(journal):
    """Returns one account's id, and the ids of its entries and a stranger's."""
    dice, shelves = random.Random(0), [Shelf(journal), Shelf(journal, "stranger")]
    choices = {
        "kind": ["message", "fact", "pin"],
        "role": ["user", "agent", "guest"],
        "session": [None, "a", "b", "c"],
        "agent": [None, "miso", "tofu"],
        "chat": [None, "x"],
        "core": [False, True],
        "created_at": range(10),
    }
    ids = []
    for _ in range(200):
        fields = {name: dice.choice(values) for name, values in choices.items()}
        ids.append(dice.choice(shelves).add(" ".join(dice.sample(ODD.split(), 5)), **fields)[0].id)
    with journal.write("") as db:
        entries.erase(db, ids[::7])
    return shelves[0].id, ids


def test_the_ids_that_a_scope_admits_are_those_of_the_entries_that_it_admits(journal):
    account_id, ids = mixed(journal)
    by_mark = [Within(Visibility.whole([account_id]), core=core) for core in (False, True)]
    with journal.read() as db:
        found = [
            (entries.among(db, it, ids), entries.admitted(db, it, ids)) for it in scopes(account_id) + by_mark
        ]
    assert [quick for quick, _ in found] == [{entry.id for entry in plain} for _, plain in found]
    assert any(quick for quick, _ in found)


def test_words_looked_up_together_have_the_holders_that_each_has_alone(journal):
    account_id, _ = mixed(journal)
    phrases = [*((term,) for term in terms.of_text(f"{ODD} absent").split()), *questions.clues_of(ODD)]
    with journal.read() as db:
        for within in scopes(account_id)[::5]:
            scope = IndexReader(db, within)
            assert scope.holding_each(phrases, 3) == {each: scope.holding([each], 3) for each in phrases}
        whole = IndexReader(db, Within(Visibility.whole([account_id]))).holding_each(phrases, 3)
    assert [phrase for phrase, keys in whole.items() if not keys] == [("absent",)]


def test_postgresql_does_not_compile_a_look_up(postgres_url):
    journal = Journal(postgres_url)
    for _ in range(2):
        with journal.read() as db:
            assert db.exec_driver_sql("SHOW jit").scalar() == "off"
    journal.close()
