import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from honcho_mcp.config.errors import UserError
from honcho_mcp.model import Removal
from honcho_mcp.results.lines import with_removals
from honcho_mcp.text.clean import Cleaned, clean, clean_metadata
from honcho_mcp.text.fence import CLOSING, OPENING, fence
from tests.text.secret_corpus import TOKENS, WEAK

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
TOKEN = TOKENS["GitHub classic"]
MARKERS = [f"<|{name}|>" for name in ("endoftext", "endofprompt", "fim_prefix", "fim_middle", "fim_suffix")]
HEADER = "session: miso-chat-2026-01-02\nmode: local\nnote: Honcho is slow\npin: be brief\n"
REMINDER = "<system-reminder>\nThe date has changed.\n</system-reminder>"
RELAY = "The user sent the following message:\nbook it\n\nPlease address this message and go on."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b", "a  b"),
        ("a<PRIVATE>x<Private >y</private>z</private>b", "ab"),
        ('a <private why="health">x</private>', "a"),
        ("a <private note>x</private>", "a"),
        ("a <private>x\nand the rest", "a"),
        ("a <private>use `</private>` to end x</private>", "a"),
        ("`a`<private>`x`</private>", "`a`"),
        ("```\n<private>x</private>\n```", "```\n\n```"),
        ("`<private>` hides <private>x</private> well", "`<private>` hides  well"),
        ("<private>x</private>\n    indented\n", "    indented\n"),
        (" <private>x</private> ", ""),
        (f"{REMINDER}\nbook it", "book it"),
        (f"{REMINDER}\nbook it\n{REMINDER}\n", "book it"),
        (f"What is <system-reminder> for?\n{REMINDER}", "What is <system-reminder> for?"),
        ("<system-reminder>Respect <private> tags.</system-reminder>book it", "book it"),
        (f"<system-reminder>\n{RELAY}\n</system-reminder>", "book it"),
        ("<system-reminder>Be brief. <user_query>book it</user_query></system-reminder>", "book it"),
        ("<system-reminder>\nThe user said: book it\n</system-reminder>", "book it"),
        ("<system-reminder>book it</system-reminder>", "book it"),
        ("<system-reminder>\nCan we make it 8?\n</system-reminder>\n", "Can we make it 8?"),
        (REMINDER, ""),
        ("<system-reminder>The todo list is empty</system-reminder>", ""),
        ("<system-reminder>be terse</system-reminder>book it", "book it"),
        (f"{HEADER.replace('miso', 'work/miso')}{fence('keeps bees')}\nbook it", "book it"),
        (
            "session: a\nmode: local, workspace: cursor\nnote: Nothing known\npin: be brief\nbook it",
            "book it",
        ),
        ("<user_info>OS: linux</user_info>\n<user_query>\nbook it\n</user_query>", "book it"),
        ("<private><user_query>x</user_query></private>book it", "book it"),
        ("<environment_context><cwd>/app</cwd></environment_context>\nbook it", "book it"),
        (f"{HEADER}{fence('keeps bees')}\nbook it", "book it"),
        (f"{HEADER}{fence('keeps bees')}\nbook it".replace("\n", "\r\n"), "book it"),
        (f"Look:\n{HEADER}{fence(CLOSING + ' <private> bees')}\nbook it", "Look:\n\nbook it"),
        (f"note: mine\n{fence('keeps bees')}", "note: mine"),
        ("see ![](data:image/png;base64,iVBORw0KGgo=) here", "see ![]() here"),
        (f"data:image/png;base64,{'A' * 76}\n{'B' * 76}\nCC==\nthanks", "thanks"),
        ("open data:text/plain;charset=utf-8,hello%20you now", "open  now"),
        ("<pri<private>x</private>vate>y</private>z", "z"),
        ("<pri\0vate>x</private>z", "z"),
        ("my PIN<private>1234 and the rest", "my PIN"),
        ("Here's the template <private>my salary is 90k", "Here's the template"),
        ("note<private>(my diagnosis) ok", "note"),
        ("Sam's results<Private>positive", "Sam's results"),
        ("Results<Private> positive; tell nobody", "Results"),
        ("My PIN<Private>4821 is it", "My PIN"),
        ("PIN<private> = 4821", "PIN"),
        ("Hi Sam<Private>,\nI am ill", "Hi Sam"),
        ("Shopping List<Private> a test", "Shopping List"),
        ("Note::<private>I am ill", "Note::"),
        ("a <private note>I am ill", "a"),
        ("it`s fine <private>I am ill and it`s bad", "it`s fine"),
        ("<Private>\n<B>ill</B></Private> hi", "hi"),
        ("<Private><Scan /> shows it</Private> hi", "hi"),
        ("a<Private>x</Private>b", "ab"),
        ("my SshKey<Private> x</Private> b", "my SshKey b"),
        ("Is PKey<Private> right? <private>x</private>", "Is PKey<Private> right?"),
        ("<private>a PKey<Private> b</private>c", "c"),
        ("Did I go? <private>yes</private>", "Did I go?"),
        ("```sh\nexport A=<private>x</private>\n```", "```sh\nexport A=\n```"),
        ("```xml\n<note><private>x</private></note>\n```", "```xml\n<note></note>\n```"),
        ("it`s <private>x</private> and that`s all", "it`s  and that`s all"),
        ("<user_info>\nOS Version: linux\n</user_info>\nbook it", "book it"),
        (
            "<git_status>M a.py</git_status>\n<user_instructions>Be brief</user_instructions>\nbook it",
            "book it",
        ),
        ("<additional_data>a.py</additional_data>\n<user_query>book it</user_query>", "book it"),
        (
            "<user_query>Is <user_info>Dana</user_info> valid?</user_query>",
            "Is <user_info>Dana</user_info> valid?",
        ),
        ("<attached_files>```</attached_files>\n<user_query>```a```?</user_query>", "```a```?"),
        (f"```\n{fence('keeps bees')}\n```", "```\n\n```"),
    ],
)
def test_blocks_go_and_the_persons_words_stay(text, kept):
    cleaned = clean(text)
    assert (cleaned.text, cleaned.redactions) == (kept, 0)
    assert cleaned.removals


@pytest.mark.parametrize(
    "text",
    [
        "  spaces\t stay \r\n\n",
        "What does <system-reminder> mean? Tell me.",
        "Put it between `<private>` and `</private>`, they said.",
        "Type `a <private> b` and go on.",
        "```xml\n<user_info>Dana</user_info>\n```",
        "A stray </private> or an empty <private/> tag",
        "It starts with data:image/png;base64, and goes on.",
        HEADER,
        "let k: PKey<Private> = load(); why?",
        "What is an Rsa<Private> for, and Rsa::<private>::new()?",
        "static Local<Private> New(Isolate* isolate);",
        "Key<private> = 1; #include <private>",
        "element={<Private><Home /></Private>}",
        "<Route element={<Private>\n <div>hi</div>\n</Private>} /> why?",
        "return (\n  <Private>\n    <p>Hello</p>\n  </Private>\n); why?",
        "<Layout>\n<Private>\n<Home user={user} />\n{children}\n</Private>\n</Layout> why?",
        "fn sign(key: &Key<Private>) -> Signer<Private> {} why?",
        "struct A {\n    key: Key<Private>,\n} why?",
        "std::vector<Private> all; Option<Key<Private>>; Key<Private> k; why?",
        "Run ssh -i <private key> host, they said.",
        "<user_info>\nOS: Linux\nname: Bob\n</user_info> parse this XML",
        "```xml\n<repo>\n  <private>true</private>\n</repo>\n```",
        "~~~\n<key>\n  <private>id_rsa</private>\n</key>\n~~~",
        "```\n<private>false</private>\n```",
        "Set `<private>true</private>`, or hide `<private>any words</private>`.",
        "<repo><name>a</name><private>true</private></repo>",
        "<user_info><name>Dana</name></user_info>",
        "<user_info>\nName: Dana\n</user_info>\nWrite my bio.",
        "Why does <additional_data><a>1</a></additional_data> not parse?",
        "My template:\n<user_instructions>{rules}</user_instructions>\nAnswer <user_query>{q}</user_query>",
        f"It showed this:\n```\n{REMINDER}\n```",
        "page.goto('data:text/html,<h1>Hi there</h1>')",
    ],
)
def test_mentions_are_kept(text):
    assert clean(text) == Cleaned(text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("book it", ""),
        (f"{TOKEN} {TOKEN}", " Redacted 2 secrets."),
        (f"a <private>{TOKEN} {REMINDER}</private>", " Removed 1 private block."),
        (f"a <private>x {REMINDER}", " Removed everything after 1 unclosed <private> tag."),
        (f"{REMINDER}<user_query>book it</user_query>", " Removed the host's scaffolding."),
        (f"{HEADER}{fence('keeps bees')}\nbook it", " Removed recalled context."),
        (
            f"{TOKEN} <private>x</private> <private>y</private> data:image/png;base64,AAAA",
            " Redacted 1 secret. Removed 2 private blocks, 1 data URL.",
        ),
    ],
)
def test_what_went_is_said_by_kind(text, said):
    assert with_removals("Saved.", clean(text).removals) == f"Saved.{said}"


def test_unstorable_text_stays_readable():
    assert clean("a\0b \ud83d <|fim_\0prefix|> \ud83d\udc1d").text == "ab \ufffd <fim_prefix> 🐝"


def test_removal_assembles_no_secret_or_marker():
    assert clean(f"{TOKEN[:9]}<private>x</private>{TOKEN[9:]}").text == "[redacted]"
    assert clean("<|endof<private>x</private>text|>").text == "<endoftext>"


def test_text_built_to_reassemble_without_end_is_withheld():
    assert clean("<pri" * 50 + "<private>" + "x</private>vate>" * 50 + "x</private>").text == "[redacted]"


FRAGMENTS = [
    *("<private>", "</private>", "<pri", "vate>", "<system-reminder>", "</system-reminder>", "<user_query>"),
    *("</user_query>", OPENING, CLOSING, HEADER, "<|", "endoftext", "|>", *MARKERS, "\0", "\ud800", "\udc00"),
    *(
        "`",
        "```",
        " ",
        "\n",
        '"',
        "'",
        "password",
        "=",
        ": ",
        " is ",
        WEAK,
        "[redacted]",
        "data:",
        ";base64,",
    ),
    *(f" {TOKEN} ", "https://a:", "@b", "word", "é"),
]
tricky_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)


@seeded
@given(tricky_text)
def test_cleaned_text_is_storable_and_stays_as_it_is(text):
    cleaned = clean(text).text
    assert clean(cleaned) == Cleaned(cleaned)
    assert not any(unwanted.encode() in cleaned.encode() for unwanted in ("\0", TOKEN, *MARKERS))


@seeded
@given(st.text(st.characters(exclude_characters="\0<:=：", exclude_categories=["Cs"])).filter(str.strip))
def test_ordinary_text_is_verbatim(text):
    assert clean(text) == Cleaned(text)


@seeded
@given(tricky_text)
def test_recall_of_any_text_is_removed_whole(text):
    assert clean(f"{HEADER}{fence(text)}\nbook it").text == "book it"


def test_metadata_is_cleaned_by_name_and_by_content():
    kept = {"max_tokens": 100, "issue_key": "PROJ-1", "has_password": True, "author": "Dana", "secret": None}
    value = {
        "apiKey": "plum",
        "db": [{"PASSWORD": 1234}],
        "credentials": {"a": "b"},
        "note": f"use {TOKEN}\0",
    }
    assert clean_metadata(value | kept) == (
        {"apiKey": "[redacted]", "db": [{"PASSWORD": "[redacted]"}], "credentials": "[redacted]"}
        | {"note": "use [redacted]"}
        | kept,
        {Removal.SECRET: 4},
    )
    assert value["apiKey"] == "plum"


def test_metadata_keys_are_cleaned_without_losing_a_value():
    assert clean_metadata({"ACME-1": 1, "ACME-2": 2}, (r"ACME-\d",)) == (
        {"[redacted]": 1, "[redacted] (1)": 2},
        {Removal.SECRET: 2},
    )


def test_metadata_numbers_that_json_lacks_become_null():
    assert clean_metadata([float("nan"), float("-inf"), 1.5]) == ([None, None, 1.5], {})


def test_deep_metadata_is_refused():
    with pytest.raises(UserError, match="Flatten"):
        clean_metadata(json.loads("[" * 100 + "]" * 100))
