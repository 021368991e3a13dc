import time
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from honcho_mcp.journal import entries
from honcho_mcp.model import Within
from honcho_mcp.search import lexical, similar
from tests.support.shelf import Shelf, at

AGENT = {"role": "agent", "peer": "assistant"}

# Each text, and queries that must find it and no other.
SPELLINGS = {
    "Un café crème à Zürich": ["cafe", "CRÈME", "zurich", "cafe\u0301"],
    "We met in Malmo and Łódź": ["Malmö", "lodz"],
    "Die Straße ist ﬁnal": ["strasse", "final", "ｆｉｎａｌ"],
    "Я купил новые книги": ["книга", "КУПИЛ"],
    "मुझे किताब पसंद है": ["किताब"],
    "我明天要去北京开会": ["北京", "开会", "会", "去北京"],
    "東京でラーメンを食べました": ["ラーメン", "ﾗｰﾒﾝ", "東京"],
    "내일 서울에서 만나요": ["서울"],
    "ฉันชอบกินข้าวผัด": ["ข้าวผัด"],
    "用Python写脚本": ["python", "脚本"],
    "call fetchInvoiceTotal() first": ["fetchInvoiceTotal", "fetch_invoice_total", "invoice", "InvoiceTotal"],
    "set MAX_RETRY_COUNT in src/net/pool.rs": ["max_retry_count", "retries", "pool.rs", "src/net"],
    "the HTTPServer speaks oauth2": ["httpserver", "server", "oauth"],
    "I write C++ at work": ["c++"],
    "F# is for fun": ["f#"],
    "vitamin C helps": ["C"],
    "She bought running shoes": ["buy", "run", "shoe"],
    "Ship it 🚀": ["🚀"],
    "To be or not to be": ["to be or not to be"],
}


@pytest.fixture
def shelf(journal):
    return Shelf(journal)


def test_words_are_found_however_they_are_spelled(shelf):
    shelf.add(*SPELLINGS)

    expected = {query: [text] for text, queries in SPELLINGS.items() for query in queries}
    assert {query: shelf.find(query) for query in expected} == expected


def test_nothing_is_found_when_nothing_matches(shelf):
    assert shelf.find("bike") == []
    shelf.add("I won't go to the market", "京都很北")
    shelf.add("always mention the bike", kind="pin")

    for query in ["bike", "Where is the bike?", "won", "北京", "", " ", "?!", '""']:
        assert shelf.find(query) == [], query


def test_a_quoted_phrase_keeps_its_order(shelf):
    shelf.add("a state of the art kitchen, and a good deal more besides", "art of the state", "state art")

    [phrase] = shelf.find('"state of the art"')
    assert phrase.startswith("a state of the art")
    assert shelf.find("“state of the art”") == [phrase]
    assert shelf.find('Who called it "state of the art"?')[0] == phrase


def test_a_query_wholly_in_quotes_finds_what_it_would_without_them(shelf):
    shelf.add("My dog is called Biscuit", "The vet said to feed the dog twice a day", 'Run "make all" first')
    shelf.add("Said in May", created_at=at("2024-05-02"))

    for query in [
        "What is my dog called?",
        "dog food",
        "remind me how often the vet wants the dog fed",
        "What did we discuss in May 2024?",
        "2 May 2024",
    ]:
        assert shelf.find(f'"{query}"') == shelf.find(f"“{query}”\n") == shelf.find(query) != [], query
    assert shelf.find(r'"When do I \"make all\" for the dog?"')[0] == 'Run "make all" first'


def test_an_earlier_asking_of_a_quoted_query_does_not_hide_its_answer(shelf):
    asked = ['"my dog"', '"What is my dog called?"', '"tell me once more what the dog is called"']
    shelf.add("The dog is called Biscuit", *asked[:1])
    assert "The dog is called Biscuit" in shelf.find(asked[0])

    shelf.add(*(query.strip('"') for query in asked[1:]))
    for query in asked[1:]:
        assert "The dog is called Biscuit" in shelf.find(query), query


def test_query_syntax_is_text(shelf):
    shelf.add('C++ "AND" (NEAR* the end', "red apples", "green pears", "100% of terms")

    assert shelf.find('C++ "AND" (NEAR*')[0] == 'C++ "AND" (NEAR* the end'
    for query in [
        "apples NOT pears",
        "apples -pears",
        "apples & !pears",
        "apples:* <-> ^pears",
        '"apples pears',
    ]:
        assert sorted(shelf.find(query)) == ["green pears", "red apples"], query
    for query in ["app*", "%", "_", "'; DROP TABLE entries; --", ":low", "{rowid}"]:
        assert shelf.find(query) == [], query


def test_a_short_query_returns_only_what_holds_it(shelf):
    shelf.add("Good morning", "My bike is green", "Lunch at noon?", "我的自行车很新", "Bye", session="chat")

    for query in ["bike", "my bike", "green bike", '"bike is green"']:
        assert shelf.find(query) == ["My bike is green"], query
    for query in ["自行车", "我的自行车很新"]:
        assert shelf.find(query) == ["我的自行车很新"], query


def test_a_question_also_finds_the_reply_that_lacks_its_words(shelf):
    shelf.add("What is your dog called?", session="chat", **AGENT)
    shelf.add("said meanwhile, elsewhere")
    shelf.add("Biscuit", session="chat")
    shelf.add("你的猫叫什么名字？", "小白", session="other")

    assert sorted(shelf.find("What is my dog called?")) == ["Biscuit", "What is your dog called?"]
    assert "小白" in shelf.find("我的猫叫什么名字？")


def test_rare_words_count_more_than_common_ones(shelf):
    shelf.add("the allergy is peanuts", *(f"the project has step {number}" for number in range(20)))

    assert shelf.find("Does the project mention an allergy?")[0] == "the allergy is peanuts"
    assert len(shelf.find("project", limit=3)) == 3


def test_what_holds_every_keyword_comes_first(shelf):
    both = "postgres " + "and much else " * 100 + "backup"
    shelf.add(both, **AGENT)
    shelf.add("postgres", "backup")

    assert shelf.find("postgres backup")[0] == both


def test_facts_come_before_people_and_people_before_the_agent(shelf):
    shelf.add("bike: fact", kind="fact", session=None)
    shelf.add("bike: person")
    shelf.add("bike: agent", **AGENT)

    assert shelf.find("bike") == ["bike: fact", "bike: person", "bike: agent"]
    assert shelf.find("Which bike did you recommend?", kinds=["message"]) == ["bike: agent", "bike: person"]


def test_of_equal_matches_the_latest_comes_first(shelf):
    shelf.add("I live in Lisbon", "I live in Porto")

    assert shelf.find("Where do I live?") == ["I live in Porto", "I live in Lisbon"]


def test_a_named_speaker_comes_first(shelf):
    shelf.add("I adopted a cat", role="guest", peer="guest-lee")
    shelf.add("I adopted a parrot", role="agent", peer="scout")
    shelf.add("I adopted a dog", peer="ana")
    shelf.add("I adopted a fish", role="guest", peer="guest-kim")

    for name, pet in [("Lee", "cat"), ("Scout", "parrot"), ("Ana", "dog")]:
        assert shelf.find(f"What did {name} adopt?")[0] == f"I adopted a {pet}"
    assert shelf.find("What did Lee say?") == ["I adopted a cat"]


def test_an_everyday_word_names_no_agent(shelf):
    shelf.add("research on moths", peer="ana")
    shelf.add("research on owls", role="agent", peer="research-bot")

    assert shelf.find("What is my research about?")[0] == "research on moths"
    assert shelf.find("What is Research Bot working on?")[0] == "research on owls"


def test_a_date_in_the_question_picks_its_messages(shelf):
    for city, day in [("Oslo", "2023-03-14"), ("Rome", "2023-07-02"), ("Lima", "2024-03-20")]:
        shelf.add(f"We flew to {city}", created_at=at(day))
    shelf.add("We flew to Kyiv", created_at=at("2025-11-05"))

    for when, city in [("on 14 March 2023", "Oslo"), ("in July 2023", "Rome"), ("in 2024", "Lima")]:
        assert shelf.find(f"Where did we fly {when}?")[0] == f"We flew to {city}"


def test_a_question_about_a_day_lists_that_day(shelf):
    shelf.add("late in London, early in Tokyo", created_at=at("2024-05-01T20:00"))
    shelf.add("a moment ago", created_at=time.time())

    question = "What did we discuss on 2 May 2024?"
    assert shelf.find(question, zone=ZoneInfo("Asia/Tokyo")) == ["late in London, early in Tokyo"]
    assert shelf.find(question, zone=ZoneInfo("Europe/London")) == []
    assert shelf.find("What did we talk about this week?") == ["a moment ago"]


def test_a_date_alone_gives_that_day_and_what_names_it(shelf):
    shelf.add("I ran 12k", "November was wet", "Plans for 2026", "11 of 12", created_at=at("2026-03-01"))
    shelf.add("The wedding is on November 12th", created_at=at("2026-03-02"))
    shelf.add("We signed the lease", created_at=at("2026-11-12T10:00"))

    for date in [
        "12 November 2026",
        "Thursday, 12th of November, 2026",
        "Thu Nov 12 2026",
        "12. November 2026",
        "12-Nov-2026",
        "12 Nov",
        "2026-11-12",
        "2026-11-12T10:00:00Z",
        "2026.11.12",
        "12/11/2026",
        "11/12/26",
        "2026年11月12日",
        "11月12日",
        "on 12 November 2026 at 10am?",
    ]:
        assert shelf.find(date) == ["We signed the lease", "The wedding is on November 12th"], date
    for period in ["November 2026", "2026-11", "11/2026", "Q4 2026", "10-14 November 2026", "20261112"]:
        assert shelf.find(period) == ["We signed the lease"], period
    assert shelf.find("12 October 2026") == []


def test_a_busy_day_leaves_room_for_what_names_it(shelf):
    shelf.add("The exam is on 5 March", kind="fact", created_at=at("2024-01-01"))
    shelf.add(*(f"note {number}" for number in range(9)), created_at=at("2024-03-05"))

    assert shelf.find("5 March 2024", limit=4)[3] == "The exam is on 5 March"


def test_a_word_that_may_be_a_date_is_a_word_first(shelf):
    shelf.add("June lent me port 2024", "I sang Yesterday", created_at=at("2021-01-01"))
    shelf.add("Said that summer", created_at=at("2024-06-05"))

    for query in ["June", "2024"]:
        assert shelf.find(query) == ["June lent me port 2024", "Said that summer"]
    assert shelf.find("yesterday") == ["I sang Yesterday"]
    shelf.add("Said a day ago", created_at=time.time() - 86_400)
    assert shelf.find("yesterday") == ["Said a day ago"]


# One for each way that an entry can be reached: its words, a neighbour, its speaker and its date.
WAYS_IN = ["bike", '"red bike"', "Where is the red bike?", "What did Lee say?", "What was said in May 2024?"]


def test_nothing_out_of_scope_is_returned(journal, shelf):
    lee = {"role": "guest", "peer": "guest-lee"}
    for day in (1, 2, 3):
        for session in ("a", "b"):
            shelf.add(f"red bike {session}{day}", session=session, created_at=at(f"2024-05-0{day}"), **lee)
    shelf.add("red bike fact", kind="fact", session=None, created_at=at("2024-05-02"), **lee)
    second_day = {"after": at("2024-05-02"), "before": at("2024-05-03")}

    def check():
        for within, expected in [
            ({}, "a1 a2 a3 b1 b2 b3 fact"),
            ({"sessions": ["a"]}, "a1 a2 a3"),
            ({"sessions": []}, ""),
            ({"kinds": ["fact"]}, "fact"),
            ({"kinds": ["message"], **second_day}, "a2 b2"),
            (second_day, "a2 b2 fact"),
            ({"sessions": ["b"], "after": at("2024-05-03")}, "b3"),
        ]:
            for query in WAYS_IN:
                # The limit leaves no room, so a stranger that is dropped late shows as a missing hit.
                found = shelf.find(query, limit=len(expected.split()) or 1, **within)
                assert sorted(text.split()[-1] for text in found) == expected.split(), (query, within)

    check()
    stranger = Shelf(journal, "other")
    for kind in ("message", "fact"):
        stranger.add("red bike stranger", kind=kind, session="a", created_at=at("2024-05-02T12:00"), **lee)
    shelf.add("a pin, so that the stranger's ids lie among ours", kind="pin")
    shelf.add("unrelated")
    check()


def test_a_forgotten_neighbour_is_not_returned(journal, shelf):
    _, reply = shelf.add("What is the door code?", "4711", session="chat", created_at=at("2024-05-01"))
    with journal.write("") as db:
        entries.erase(db, [reply.id])

    for query in ["What is the door code?", "What was said in May 2024?"]:
        assert shelf.find(query) == ["What is the door code?"]


def test_an_old_message_is_found_among_more_matches_than_are_read(shelf, monkeypatch):
    monkeypatch.setattr(lexical, "_BUDGET", 400)
    shelf.add("the deploy of the database")
    shelf.add(*(f"{word} {number}" for number in range(1_100) for word in ("deploy", "database")))

    assert shelf.find("How did the database deploy go?")[0] == "the deploy of the database"
    assert shelf.find("deploy", limit=1) == ["deploy 1099"]


def test_a_pasted_text_is_searched_by_the_request_at_its_end(shelf):
    shelf.add("the staging host is called heron")
    pasted = " ".join(f'line{number} "failed"' for number in range(50_000))

    assert shelf.find(f"{pasted} Which is the staging host?") == ["the staging host is called heron"]


def test_similar_lists_the_facts_that_a_new_one_may_outdate(journal, shelf):
    shelf.add("Ana lives in Lisbon", "Ana is allergic to nuts", kind="fact", peer="ana")
    shelf.add("She lives in a message")
    Shelf(journal, "other").add("Ana lives in Oslo", kind="fact", peer="ana")

    new = shelf.entry("Ana now lives in Porto", kind="fact", peer="ana")
    with journal.read() as db:
        found = similar.alike(new, similar.candidates(db, Within(shelf.whole), new, None), None)
    assert [fact.content for fact in found] == ["Ana lives in Lisbon"]


PIECES = [
    *"\"'“”「」()*^:-+#@_%\\\0\ud800\u0301\u200d ",
    "AND",
    "NEAR",
    "n't",
    "北",
    "ー",
    "ก",
    "ﷺ",
    "İ",
    "ŉ",
    "½",
]
PIECES += ["bike", "Lee", "in May", "31 Feb", "2024-13-45", "2024年2月", "99 years ago", "٣", "x" * 300]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)


@settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
@given(query=TEXTS)
@example(query="on ſep 3 ٢٠٢٤, ² days ago")
def test_any_text_can_be_stored_and_asked(shelf, query):
    stored = f"{query} marker".replace("\0", " ").encode(errors="replace").decode()
    shelf.add(stored)

    assert len(shelf.find(query, limit=3)) <= 3
    assert stored in shelf.find(stored, limit=200)


def test_another_agents_facts_take_no_place_among_the_hits(journal):
    shelf = Shelf(journal)
    shelf.whole = replace(shelf.whole, observer="bee")
    shelf.add("My old cat sleeps all day in the warm kitchen", "The vet said it was diabetes")
    shelf.add("Has a cat with a long grey tail", kind="fact", agent="bee")
    queries = ["cat", "cat diabetes", "Does the cat have diabetes?", "January 2020"]
    before = [shelf.find(query, limit=3) for query in queries]

    shelf.add(*(f"Cat {number} has diabetes" for number in range(9)), kind="fact", agent="ant")
    assert [shelf.find(query, limit=3) for query in queries] == before and all(before)
