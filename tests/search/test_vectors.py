"""The real model's vectors, in both databases."""

import random
import re
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from honcho_mcp.journal import accounts, entries, erasure, merging, schema, vector_index, vectors
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.vector_index import Packed
from honcho_mcp.model import Visibility, Within
from honcho_mcp.search import indexing, parts
from tests.support.shelf import Shelf

PET = "We adopted a beagle and named him Biscuit."
OTHERS = (
    "The invoice is due on Friday.",
    "My train to Leeds was late again.",
    "I switched to a split keyboard.",
)
QUESTION = "What's my pet called?"


@pytest.fixture
def shelf(journal):
    return Shelf(journal)


def index(journal, model):
    indexing.adopt(journal, model)
    indexing.embed_all(journal, model, lambda count: None)


def nearest(shelf, model, query=QUESTION, limit=10, visibility=None, **within):
    with shelf.journal.read() as db:
        scope = Within(visibility or shelf.whole, **within)
        return vectors.nearest(db, scope, model.identity, model.embed_query(query), limit)


def ids(hits):
    return [hit.entry_id for hit in hits]


def stored_ids(journal):
    """Of the entries with a row, and of those in a block."""
    with journal.read() as db:
        blocks = b"".join(db.scalars(select(schema.vector_blocks.c.entry_ids)))
        return set(db.scalars(select(schema.entry_vectors.c.entry_id))), set(np.frombuffer(blocks, "<i8"))


def store_vectors(journal, model, vector_of):
    """For more entries than a test has time to embed."""
    with journal.write("") as db:
        vector_index.use_model(db, model.identity, requeued=True)
        claimed = vector_index.claim(db, [each.entry_id for each in vector_index.waiting(db, 10_000)])
        made = {key: vectors.pack([0], np.array([vector_of(text)])) for key, text in claimed.texts.items()}
        vector_index.store(db, claimed, model.identity, made)


def test_a_message_is_found_by_its_meaning_with_the_models_own_cosine(shelf, model):
    pet, *others = shelf.add(PET, *OTHERS)
    shelf.add("Always answer about pets.", kind="pin")
    index(shelf.journal, model)
    hits = nearest(shelf, model)
    assert hits[0].entry_id == pet.id
    assert set(ids(hits[1:])) == {each.id for each in others}
    assert hits[0].cosine == pytest.approx(model.embed([PET])[0] @ model.embed_query(QUESTION), abs=0.005)


def test_a_text_has_one_vector_whatever_it_is_embedded_with(model):
    assert (model.embed([PET])[0] == model.embed([*OTHERS, PET])[-1]).all()
    assert np.linalg.norm(model.embed([PET, "", "\ud800", "x" * 100_000]), axis=1) == pytest.approx(1)


def test_spelling_shows_which_languages_the_model_lacks(model):
    english, german = map(model.spelling, (PET, "Wir haben gestern einen kleinen Hund aufgenommen."))
    assert english.tokens / english.words < 1.5 < 2 < german.tokens / german.words
    assert model.spelling("我们昨天领养了一只狗").unknown_tokens > english.unknown_tokens == 0


@pytest.mark.parametrize("repeats", [60, 11_000])
def test_a_long_message_is_found_by_its_end(shelf, model, repeats, monkeypatch):
    monkeypatch.setattr(parts, "_MOST", 8)
    ending = f"{PET} He is a sweet puppy, and our dog sleeps on the sofa. " * 6
    text = (" ".join(OTHERS) + "\n") * repeats + ending
    long, *_ = shelf.add(text, *OTHERS)
    index(shelf.journal, model)
    best = nearest(shelf, model)[0]
    assert best.entry_id == long.id
    assert best.start > len(text) - 1.5 * parts.WIDTH


def test_parts_cover_a_text_and_each_fits():
    chance = random.Random(12)
    for _ in range(100):
        text = "".join(
            chance.choices(["word", " ", "\n", ". ", "狗"], [9, 4, 1, 1, 3], k=chance.randrange(2500))
        )
        found = parts.split(text, lambda part: len(part) < 500)
        assert "".join(part for _, part in found).split() == text.split()
        assert all(text.startswith(part, start) and len(part) < 500 for start, part in found)


def test_a_narrow_scope_is_not_starved_by_better_hits_outside_it(shelf, model):
    inside = {"session": "group", "created_at": 1000.0}
    (pet,) = shelf.add(PET, **inside)
    shelf.add(*[OTHERS[0]] * 400, **inside)
    (fact,) = shelf.add(PET, kind="fact", session=None)
    shelf.add(*[QUESTION] * 700)
    Shelf(shelf.journal, "another").add(*[QUESTION] * 5)
    texts = [PET, OTHERS[0], QUESTION]
    store_vectors(shelf.journal, model, dict(zip(texts, model.embed(texts), strict=True)).get)

    group = Visibility([shelf.id], ["group"], None)
    for narrow in ({"visibility": group}, {"sessions": ["group"]}, {"before": 2000.0}):
        hits = nearest(shelf, model, **narrow)
        assert (hits[0].entry_id, len(hits)) == (pet.id, 10)
        assert all(hit.cosine < 0.9 for hit in hits)
    assert ids(nearest(shelf, model, kinds=["fact"])) == [fact.id]
    assert nearest(shelf, model, visibility=replace(group, forgotten=frozenset(["group"]))) == []


@pytest.mark.parametrize("share", [2, 5, 50])
def test_any_share_of_a_large_memory_gives_the_hits_that_a_full_scan_would(shelf, model, share):
    chance = np.random.default_rng(share)
    added = shelf.add(*map(str, range(1_500 // share)), created_at=1.0)
    shelf.add(*map(str, range(1_500 // share, 1_500)))
    query = model.embed_query(QUESTION)
    made = chance.normal(size=(1_500, model.dimensions)) + chance.uniform(0, 15, (1_500, 1)) * query
    store_vectors(shelf.journal, model, lambda text: made[int(text)])
    cosines = (made @ query / np.linalg.norm(made, axis=1))[: len(added)]
    hits = nearest(shelf, model, limit=100, before=2.0)
    assert len(hits) == min(100, len(added))
    assert [hit.cosine for hit in hits[:5]] == pytest.approx(sorted(cosines)[:-6:-1], abs=0.005)


def test_forgetting_in_another_process_leaves_no_vector_and_no_result(shelf, model, journal_location):
    pet, *others = shelf.add(PET, *OTHERS)
    index(shelf.journal, model)
    assert pet.id in ids(nearest(shelf, model))
    other = Journal(journal_location)
    with other.write("") as db:
        entries.erase(db, [pet.id])
    other.close()
    kept = {each.id for each in others}
    assert set(ids(nearest(shelf, model))) == kept
    assert stored_ids(shelf.journal) == (kept, kept)


def test_what_changes_while_it_is_embedded_gets_no_vector_of_its_old_text(shelf, model, monkeypatch):
    forgotten, rewritten = shelf.add(PET, PET)
    indexing.adopt(shelf.journal, model)

    def meanwhile(text):
        with shelf.journal.write("") as db:
            entries.erase(db, [forgotten.id])
            entries.rewrite(db, replace(rewritten, content=OTHERS[0]))
        return [0], model.embed([text])

    with monkeypatch.context() as patch:
        patch.setattr(model, "embed_parts", meanwhile)
        indexing.embed_batch(shelf.journal, model)
    assert stored_ids(shelf.journal) == (set(), set())
    index(shelf.journal, model)
    (hit,) = nearest(shelf, model, OTHERS[0])
    assert (hit.entry_id, hit.cosine) == (rewritten.id, pytest.approx(1, abs=0.01))


def test_the_newest_is_first_and_a_claim_holds_until_its_process_must_be_dead(shelf, clock):
    (new,), (old,) = shelf.add("new", created_at=2.0), shelf.add("old", created_at=1.0)
    with shelf.journal.write("") as db:
        assert ids(vector_index.waiting(db, 5)) == [new.id, old.id]
        assert vector_index.claim(db, [new.id]).texts == {new.id: "new"}
        assert vector_index.claim(db, [new.id, old.id]).texts == {old.id: "old"}
        assert vector_index.waiting(db, 5) == []
        clock.move(60)
        assert ids(vector_index.waiting(db, 5)) == [new.id, old.id]


def test_another_model_embeds_everything_again(shelf, model, monkeypatch):
    added = shelf.add(PET, *OTHERS)
    index(shelf.journal, model)
    monkeypatch.setattr(model, "identity", "another")
    assert nearest(shelf, model) == []
    index(shelf.journal, model)
    assert len(nearest(shelf, model)) == len(added)
    with shelf.journal.read() as db:
        assert db.scalars(select(schema.vector_blocks.c.model)).all() == ["another"]


def test_vectors_follow_a_merge_and_go_with_their_account(shelf, model):
    source = Shelf(shelf.journal, "pending")
    (pet,), (twin,) = source.add(PET), shelf.add(OTHERS[0], public_id="same")
    source.add(OTHERS[0], public_id="same")
    index(shelf.journal, model)
    assert ids(nearest(shelf, model)) == [twin.id]
    with shelf.journal.write("") as db:
        merging.merge(db, source.account, shelf.account, lambda session: session)
    assert ids(nearest(shelf, model)) == [pet.id, twin.id]
    assert stored_ids(shelf.journal) == ({pet.id, twin.id}, {pet.id, twin.id})
    with shelf.journal.write("") as db:
        accounts.delete(db, shelf.account)
    assert stored_ids(shelf.journal) == (set(), set())


@pytest.mark.parametrize("bytes_moved", [40_000, 10_000_000])
def test_a_scrub_leaves_no_copy_of_a_forgotten_vector_in_the_files(tmp_path, monkeypatch, bytes_moved):
    monkeypatch.setattr("honcho_mcp.journal.traces._BYTES_MOVED", bytes_moved)
    monkeypatch.setattr(vector_index, "_FULL_BLOCK", 5)
    chance, path = random.Random(1), tmp_path / "data" / "journal.db"

    def copies():
        stored = b"".join(file.read_bytes() for file in path.parent.iterdir())
        return Counter(re.findall(rb"<([VS]\d{5})>", stored))

    def erase(entry_ids):
        with journal.write("", durable=False) as db:
            for entry_id in entry_ids:
                entries.erase(db, [entry_id])
                live.remove(entry_id)

    with closing(Journal(path)) as journal:
        live = [entry.id for entry in Shelf(journal).add(*["text"] * 900)]
        with journal.write("") as db:
            vector_index.use_model(db, "model", requeued=True)
            for start in range(0, len(live), 3):
                claimed = vector_index.claim(db, live[start : start + 3])
                made = {
                    n: Packed(
                        b"<V%05d>" % n + bytes(380 * chance.randint(1, 3)), [b"<S%05d>" % n + bytes(40)]
                    )
                    for n in claimed.texts
                }
                vector_index.store(db, claimed, "model", made)
        # Rows move when their page is nearly empty, which leaves copies of them.
        erase(chance.sample(live, 500))
        journal.close()
        moved = {int(mark[1:]) for mark, count in copies().items() if count > 1} & set(live)
        assert moved, "no row had left a copy, so the hard case was not tried"
        erase(moved)
        list(erasure.scrub_in_steps(journal))
        assert {int(mark[1:]) for mark in copies()} == set(live)
        assert stored_ids(journal) == (set(live), set(live))
