"""Ranking with the real model. The texts and their labels are model-written."""

import pytest

from honcho_mcp.model import Within
from honcho_mcp.search import indexing, semantic, similar
from honcho_mcp.search.excerpts import excerpt
from tests.support.shelf import Shelf

AGENT = {"role": "agent", "peer": "assistant"}
EVERYDAY = (
    "The invoice is due on Friday.",
    "My train to Leeds was late again.",
    "I switched to a split keyboard.",
    "I called my mother about the weekend.",
    "Wow! What did you get?",
    "The boiler makes a knocking noise at night.",
    "I decided to give up sugar for a month.",
    "zzz, so sleepy",
    "xyzzy",
    "ok",
)


class Memory(Shelf):
    """Searches by meaning too, and embeds what is added."""

    def __init__(self, journal, model):
        super().__init__(journal)
        self.model = model
        self.add(*EVERYDAY)

    def add(self, *contents, **fields):
        new = super().add(*contents, **fields)
        indexing.adopt(self.journal, self.model)
        indexing.embed_all(self.journal, self.model, lambda count: None)
        return new

    def add_without_vector(self, *contents, **fields):
        return super().add(*contents, **fields)

    def hits(self, *arguments, **options):
        return super().hits(*arguments, **{"model": self.model} | options)

    def good(self, *arguments, **options):
        return [hit.entry.content for hit in self.hits(*arguments, **options) if not hit.is_weak]

    def chat(self, session, *turns):
        for number, turn in enumerate(turns):
            self.add(turn, session=session, **(AGENT if number % 2 else {}))


@pytest.fixture
def memory(journal, model):
    return Memory(journal, model)


def test_an_answer_is_found_without_the_questions_words(memory):
    answers = {
        "What's my pet called?": "We got a cat last spring and named her Miso.",
        "Which instrument am I learning?": "My cello lessons start on Monday.",
        "What car do I have?": "I drive a red Toyota Corolla.",
        "bicycle": "Someone stole my bike outside the station.",
    }
    memory.add(*answers.values())

    for question, answer in answers.items():
        [hit] = [hit for hit in memory.hits(question, limit=2) if hit.entry.content == answer]
        assert not hit.is_weak and not hit.holds_words, question
        assert answer not in memory.find(question, model=None)


def test_a_headings_capitals_make_no_name_of_a_common_word(memory):
    cat, allergy, _ = texts = "We got a cat.", "I'm allergic to peanuts.", "Emma flew to Madrid."
    memory.add(*texts)

    for query in ["Pets", "PETS", "Which Pet Do I Have?"]:
        assert memory.find(query)[0] == cat, query
    assert memory.good("Food and Allergies")[0] == allergy
    for name in ["Emily", "Sophie", "Barcelona", "Spain"]:
        assert memory.find(name) == [], name


def test_asking_for_a_name_does_not_match_whatever_is_called_or_named(memory):
    memory.add(cat := "We got a cat.", "They named the new bridge after a poet.")

    for query in ["What's my pet called?", "my pet's name", "What is the name of my pet?"]:
        assert memory.find(query)[0] == cat, query
    assert memory.good("What's my brother's name?") == memory.good("What is my street called?") == []
    assert memory.good("Who have I called?") == ["I called my mother about the weekend."]


def test_a_question_about_the_user_finds_what_they_said_of_themselves(memory):
    memory.add(nurse := "I work as a nurse at the hospital.")

    assert memory.find("user's job")[0] == nurse
    assert memory.good("What does the user do for work?")[0] == nurse


def test_nonsense_and_absent_topics_match_nothing(memory):
    for query in ["qqqzzzxxx", "asdf jkl", "quantum chromodynamics", "How do volcanoes form?"]:
        assert memory.find(query) == [], query
    for query in ["Which tractor did I buy?", "Who won the cricket on Friday night?"]:
        assert memory.good(query) == [], query


@pytest.mark.parametrize("by_meaning", [True, False])
def test_a_score_says_how_good_a_match_is_whatever_its_rank(memory, by_meaning):
    model = memory.model if by_meaning else None

    [whole] = memory.hits("Why does the boiler make a noise?", limit=1, model=model)
    [part] = memory.hits("Which night bus goes from the airport to the harbour?", limit=1, model=model)

    assert whole.entry == part.entry and part.holds_words
    assert 0 <= part.score < 0.4 and 0.8 < whole.score <= 1


@pytest.mark.parametrize("by_meaning", [True, False])
@pytest.mark.parametrize(
    ("question", "turns"),
    [
        (
            "What did we decide about the laptop?",
            [
                "I need a new laptop. The light one or the fast one?",
                "How much do you travel?",
                "Every week.",
                "Then weight matters more than speed.",
                "Fine, I'll order the first one tonight.",
            ],
        ),
        (
            "Which venue did I end up with for the wedding?",
            [
                "Help me compare two wedding venues.",
                "Tell me about them.",
                "A barn for 80 people, or a hotel for 200.",
                "How many are coming?",
                "About seventy.",
                "Then the smaller one would do.",
                "The barn it is.",
            ],
        ),
    ],
)
def test_a_decision_is_found_some_turns_after_its_subject(memory, question, turns, by_meaning):
    memory.chat("chat", *turns)

    hits = memory.hits(question, model=memory.model if by_meaning else None)

    [decision] = [hit for hit in hits if hit.entry.content == turns[-1]]
    assert hits[0].entry.content == turns[0]
    assert decision.neighbour_of == hits[0].entry.id and hits[0].neighbour_of is None
    assert not (by_meaning and decision.is_weak)


@pytest.mark.parametrize(
    ("queries", "real", "alike"),
    [
        (
            ["ERR_4012", "Why does the upload fail with ERR_4012?"],
            "Saw ERR_4012",
            "Upload fails with ERR_4021",
        ),
        (["INV-2024-0042", "Is INV-2024-0042 paid?"], "Sent INV-2024-0042", "INV-2024-0043 is paid"),
        (["getUserName", "What does getUserName return?"], "Fix getUserName", "getUserId returns null"),
        (['"blue door"', 'Which house has the "blue door"?'], "A blue door", "The house's door is blue"),
        (["Priya", "priya", "Who is Priya?"], "Lunch with Priya", "Priyanka is my manager"),
        (["Maria", "When is Maria's birthday?"], "Maria turns 40 in May", "Marta's birthday is on 3 June"),
    ],
)
def test_a_look_alike_is_never_taken_for_a_name_an_id_or_a_quotation(memory, queries, real, alike):
    memory.add(alike)
    for query in queries:
        assert memory.good(query) == [], query

    memory.add(real)
    for query in queries:
        assert memory.find(query)[0] == real and alike not in memory.good(query), query
    assert memory.good(queries[0]) == [real]


def test_the_turn_before_says_what_a_message_is_about(memory):
    memory.add("The dentist charged 90 pounds.", "The plumber charged 140 pounds.")

    for model in (memory.model, None):
        for who in ("dentist", "plumber"):
            found = memory.find("How much was I charged?", earlier=f"I saw the {who} again.", model=model)
            assert who in found[0]
        assert memory.good("Is the invoice due?", earlier="I saw the dentist.", model=model)[0] == EVERYDAY[0]


def test_what_is_left_out_does_not_use_up_the_limit(memory):
    own = memory.add(*(f"My bike has {number} gears" for number in range(250)), session="now")
    memory.add("Someone stole my bicycle.", "The bike needs a chain.")

    found = memory.find("Tell me about my bike", limit=2, without={entry.id for entry in own})

    assert sorted(found) == ["Someone stole my bicycle.", "The bike needs a chain."]


@pytest.mark.parametrize("before", [14, 30, 300])
def test_the_excerpt_of_a_long_hit_shows_what_matched_in_meaning(memory, before):
    filler, told = "The quarterly figures need another review by finance. ", "We adopted a beagle puppy. "
    memory.add(filler * before + told + "He chews shoes and barks at the postman. " * 2 + filler * 20)

    hits = memory.find("Do I own a dog?")

    assert told.strip() in excerpt(hits[0], "Do I own a dog?", 400)


@pytest.mark.parametrize(
    "pasted",
    ["Die Zahlen müssen noch von der Buchhaltung geprüft werden. ", "季度数字还需要财务部门再审核一次。"],
)
def test_a_long_message_is_found_by_its_end_though_the_model_cannot_read_its_start(memory, pasted):
    memory.add(pasted * 40 + "\n\n" + "We adopted a beagle puppy. He chews shoes and barks all day. " * 30)

    assert "beagle" in memory.find("Do I own a dog?")[0]


def test_an_entry_without_a_vector_keeps_the_place_that_its_words_give_it(memory):
    memory.add(*(f"My {animal} sees the vet soon" for animal in ("cat", "rabbit", "horse", "puppy")))
    memory.add_without_vector("Vet appointment for the dog: 3 May")

    assert memory.good("When is the dog's vet appointment?")[0] == "Vet appointment for the dog: 3 May"


def test_any_text_can_be_asked(memory):
    for query in [
        "\ud800 cat",
        "\0",
        "'s",
        "?",
        '""',
        "İ's ﷺ ½",
        "x" * 5_000,
        "🐝 " * 900,
        "Ünal's",
        "`a b`",
    ]:
        assert all(0 <= hit.score <= 1 for hit in memory.hits(query, earlier=query)), query


def test_an_english_model_leaves_other_languages_to_their_words(memory):
    german = [
        "Die Katze muss zum Tierarzt.",
        "Was ist mit dem Auto?",
        "Der Vertrag mit Siemens läuft im Mai aus.",
    ]
    chinese = ["我的猫叫小白。", "明天要去北京开会。", "Kubernetes 集群昨天升级失败了。"]
    memory.add(*german, *chinese, "My contract with the gym ends soon.", "The cluster upgrade went well.")

    for query in ["Was ist mit der Katze?", "Wann endet der Vertrag?", "我的猫叫什么名字？", "北京"]:
        assert not semantic.knows(memory.model, query)
        assert memory.find(query) == memory.find(query, model=None) != []
    for query, wanted in {"What about Siemens?": german[2], "Any Kubernetes news?": chinese[2]}.items():
        assert memory.good(query)[0] == wanted


@pytest.mark.parametrize(
    ("new", "outdated"),
    [
        ("Ana moved to Berlin", "Ana lives in Lisbon"),
        ("Ana has gone vegan", "Ana eats meat every day"),
        ("Ana sold her Golf and bought a Tesla", "Ana drives a Volkswagen Golf"),
        ("The user's favourite drink is green tea", "Ana loves coffee"),
        ("Ana is learning the cello", None),
        ("Ana's sister Priya got a kitten", None),
        ("Has a dentist in Lisbon", None),
        ("Has a parrot called Rex", None),
        ("Wants to be called Annie", "Is called Ana"),
        ("Works as a paramedic", "Works as a nurse"),
    ],
)
def test_a_new_fact_lists_those_it_may_outdate_and_none_that_only_share_a_name(memory, new, outdated):
    fact = {"kind": "fact", "peer": "user", "session": None}
    memory.add("Ana lives in Lisbon", "Ana is allergic to nuts", "Ana loves coffee", "Ana is 34", **fact)
    memory.add_without_vector("Ana eats meat every day", "Ana drives a Volkswagen Golf", **fact)
    memory.add("Ana owes Priya 50 euros", "Is called Ana", "Works as a nurse", **fact)
    memory.add("Lee moved to Berlin", **fact | {"role": "guest", "peer": "guest-lee"})
    saved = memory.entry(new, **fact)

    with memory.journal.read() as db:
        meaning = semantic.meaning(memory.model, new)
        found = similar.candidates(db, Within(memory.whole), saved, meaning)
        known = similar.stored_closeness(db, meaning, found)

    alike = similar.alike(saved, found, memory.model, known)
    assert [each.content for each in alike] == [outdated] * bool(outdated)
    assert similar.alike(saved, found, memory.model) == alike
