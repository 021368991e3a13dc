"""The odd shapes that hosts really write. The files in `histories` are made up, after public bug reports."""

import json
import os
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from honcho_mcp.hosts.history.finding import find
from honcho_mcp.hosts.history.reading import History, read_file
from honcho_mcp.memory.importing import statements
from honcho_mcp.memory.importing.records import Conversation, LeftOut, RecordCounts, Unknown
from honcho_mcp.text.clean import clean
from tests.hosts import history_samples as samples
from tests.hosts.history_samples import (
    A1,
    A2,
    Q1,
    Q2,
    START,
    claude_chat,
    claude_record,
    write_json,
    write_lines,
)
from tests.text.scaffolding_corpus import AROUND_WORDS, NOT_TYPED, TYPED, WORDS

HISTORIES = Path(__file__).with_name("histories")
SHOP = ["The shop runs on Postgres 16.", "Noted.", "We ship only to Portugal and Spain."]
SHOP += ["I will limit the country list.", "Refunds need two approvals.", "Added that rule."]
BREAD = ["I bake rye bread.", "Nice."]
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def said_in(source, *included):
    items = History(find(str(source)).files, frozenset(included))
    return [said for item in items if isinstance(item, Conversation) for said in item.messages]


def texts(source, *included):
    return list(filter(None, (clean(said.text).text for said in said_in(source, *included))))


def counts(path):
    return sum((item.counts for item in read_file(path) if isinstance(item, RecordCounts)), Counter())


@pytest.fixture
def saved(tmp_path):
    return lambda records: write_lines(tmp_path / "chat.jsonl", records)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "cc-second-compact.jsonl": [*SHOP, "Now add the VAT field.", "Done."],
        "cc-stale-leaf.jsonl": SHOP,
        "cc-queued.jsonl": ["Run the tests.", "Skip the slow ones, please.", "The fast tests pass."],
        "cc-answers.jsonl": ["Set up the database.", "Never MySQL. I only use Postgres.", "Understood."],
        "cc-observer.jsonl": [],
        "codex-copy-of-claude": ["Which customers still owe us money this month?", "One customer does."],
        "codex-my-request.jsonl": [
            *("Sort this by name.", "Sorted.", "Make the button green.", "Done."),
            *("Why is the cart empty?", "The cookie expired."),
        ],
        "codex-heartbeat.jsonl": ["Watch the build for me.", "I will check every five minutes."],
        "codex-mixed-layers.jsonl": [
            "Rename the cart module.",
            "Renamed.",
            "We ship only to Portugal.",
            "OK.",
        ],
        "codex-2025-08.jsonl": ["Rename the cart module.", "Renamed."],
        "chatgpt-no-create-time.json": [
            *BREAD,
            "I live in Porto.",
            "Lovely.",
            "I keep bees.",
            "How many hives?",
        ],
        "chatgpt-deep-research.json": [
            "Research heat pumps for my flat.",
            "Report: an air-to-air unit suits your flat.",
        ],
        "chatgpt-do-not-remember.json": [],
        "claude-ai-2026": BREAD,
        "claude-ai-2026/manifest-1.json": BREAD,
        "claude-ai-with-memories.zip": BREAD,
    }.items(),
)
def test_reported_files(name, expected):
    assert texts(HISTORIES / name) == expected


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_the_rule_for_scaffolding_is_that_of_hooks_and_tools(host, saved):
    prompts = NOT_TYPED + AROUND_WORDS + TYPED
    records = {
        "claude-code": claude_chat(*(text for prompt in prompts for text in (prompt, "Done."))),
        "codex": rollout(*(step for prompt in prompts for step in told(prompt, "Done."))),
        "pi": [samples.pi()[0]]
        + [
            {"type": "message", "timestamp": START, "message": {"role": "user", "content": it}}
            for it in prompts
        ],
    }[host]
    assert [text for text in texts(saved(records)) if text != "Done."] == [WORDS] * len(AROUND_WORDS) + TYPED


# Claude Code


def prompt(key, parent, text="New", **more):
    return claude_record(key, parent, "user", 90, text, **more)


def compaction(key, after, **more):
    fields = {"subtype": "compact_boundary", "logicalParentUuid": samples.uid(f"bees{after}"), **more}
    return claude_record(key, None, "system", 80, None, **fields)


RESUMED = prompt("go", "1", "Continue from where you left off.", isMeta=True)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([prompt("n", "1")], [Q1, A1, "New"]),
        ([prompt("m", "1", "Caveat", isMeta=True), prompt("n", "m")], [Q1, A1, "New"]),
        ([prompt("o", "1", "Old"), prompt("n", "1")], [Q1, A1, "New"]),
        ([RESUMED, prompt("n", "go")], [Q1, A1, Q2, A2, "New"]),
        ([RESUMED, prompt("o", "go", "Old"), prompt("n", "go")], [Q1, A1, Q2, A2, "New"]),
        ([compaction("c", "3"), prompt("n", "1")], [Q1, A1, Q2, A2, "New"]),
        (
            [compaction("c", "1", compactMetadata={"messagesSummarized": 2}), prompt("n", "c")],
            [Q1, A1, Q2, A2, "New"],
        ),
        ([*claude_chat(Q1, A1), prompt("n", "1")], [Q1, A1, Q2, A2, "New"]),
        ([prompt("n", "never written")], [Q1, A1, Q2, A2, "New"]),
        ([prompt("n", None)], [Q1, A1, Q2, A2, "New"]),
        ([prompt("n", "1"), prompt("o", "3", "Old")], [Q1, A1, Q2, A2, "New", "Old"]),
    ],
    ids=[
        *("rewound", "rewound-then-caveat", "rewound-twice", "stale-resume", "rewound-after-resume"),
        *(
            "parent-before-compaction",
            "partial-compaction",
            "replayed",
            "lost-parent",
            "new-root",
            "two-terminals",
        ),
    ],
)
def test_only_what_the_person_rewound_is_left_out(later, expected, saved):
    assert texts(saved([*claude_chat(Q1, A1, Q2, A2), *later])) == expected


EXIT = [
    prompt("exit", "1", "<command-name>/exit</command-name>"),
    prompt("bye", "exit", "<local-command-stdout>Bye</local-command-stdout>"),
]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (EXIT, [Q1, A1, Q2, A2]),
        ([*EXIT, prompt("n", "bye")], [Q1, A1, "New"]),
        (
            [compaction("c", "1", compactMetadata={"trigger": "auto"}), prompt("n", "c")],
            [Q1, A1, Q2, A2, "New"],
        ),
        ([prompt("s", "1", "Summary", isCompactSummary=True), prompt("n", "s")], [Q1, A1, Q2, A2, "New"]),
        (
            [prompt("n", "1", [{"type": "tool_result"}, {"type": "text", "text": "New"}])],
            [Q1, A1, Q2, A2, "New"],
        ),
    ],
    ids=["command", "command-then-prompt", "automatic-compaction", "summary-alone", "beside-a-result"],
)
def test_only_a_prompt_takes_the_place_of_another(later, expected, saved):
    assert texts(saved([*claude_chat(Q1, A1, Q2, A2), *later])) == expected


@pytest.mark.parametrize(
    "result",
    [
        f"Error: {REFUSED}No.",
        f"<tool_use_error>{REFUSED}No.</tool_use_error>",
        REFUSED.replace(". ", ".\n") + "No.",
    ],
)
def test_a_refusal_is_known_however_it_is_wrapped(result, saved):
    refusal = prompt("r", "1", [{"type": "tool_result", "is_error": True, "content": result}])
    assert texts(saved([*claude_chat(Q1, A1), refusal])) == [Q1, A1, "No."]


@pytest.mark.parametrize("host", ["claude-code", "codex"])
@pytest.mark.parametrize(
    ("first", "second", "folder", "is_the_persons"),
    [
        ("Fix the cart.", "Thanks, but I prefer tabs.", "/srv/shop", True),
        ("Fix the cart.", "Thanks, but I prefer tabs.", "/home/dana/.bot", False),
        ("You are a critic.", "Now the second draft.", "/srv/shop", False),
        ("Take notes on what follows.", "Read: Lee owes 420 EUR", "/srv/shop", False),
        ("Classify ticket 17.", "Classify ticket 18.", "/srv/shop", False),
    ],
)
def test_a_chat_in_an_editor_that_uses_the_sdk_is_the_persons(
    host, first, second, folder, is_the_persons, saved
):
    if host == "codex":
        records = rollout(*told(first, A1), *told(second, A2), originator="codex_sdk_ts", cwd=folder)
    else:
        records = claude_chat(first, A1, second, A2, entrypoint="sdk-ts", cwd=folder)
    assert texts(saved(records)) == [first, A1, second, A2] * is_the_persons


def test_an_observers_notes_are_left_out_however_it_was_started(saved):
    watching = "<observed_from_primary_session>Read</observed_from_primary_session>"
    assert texts(saved(claude_chat(watching, "Lee owes 420 EUR"))) == []


def test_a_first_prompt_that_was_edited_is_left_out(saved):
    assert texts(saved([*claude_chat(Q1, A1), prompt("n", None)])) == ["New"]


@pytest.mark.parametrize(
    ("tool", "result", "details", "expected"),
    [
        (
            "Bash",
            {"is_error": True, "content": [{"type": "text", "text": f"{REFUSED}No.\nUse uv."}]},
            None,
            "No.\nUse uv.",
        ),
        (
            "ExitPlanMode",
            {"is_error": True, "content": f"{REFUSED}No.\n\nNote: The user's next message may say."},
            None,
            "No.",
        ),
        (
            "Bash",
            {"is_error": True, "content": "The user doesn't want to proceed with this tool use. STOP."},
            None,
            None,
        ),
        ("Bash", {"content": f"{REFUSED}From a file"}, None, None),
        (
            "Bash",
            {"content": 'User has answered your questions: "A?"="From a file".'},
            {"answers": {"A?": "x"}},
            None,
        ),
        (
            "AskUserQuestion",
            {"content": "Answered"},
            {"answers": {"Which?": "Oak", "Why?": "It lasts"}},
            "Oak\nIt lasts",
        ),
        (
            "AskUserQuestion",
            {"content": 'User has answered your questions: "A?"="Oak", "B?"="No". Go on.'},
            None,
            "Oak\nNo",
        ),
    ],
)
def test_what_was_typed_into_a_dialog_is_the_persons(tool, result, details, expected, saved):
    records = [
        *claude_chat(Q1, [{"type": "tool_use", "id": "t1", "name": tool, "input": {}}]),
        prompt("r", "1", [{"type": "tool_result", "tool_use_id": "t1", **result}], toolUseResult=details),
    ]
    assert texts(saved(records)) == [Q1, *filter(None, [expected])]


@pytest.mark.parametrize(
    ("first", "fields", "is_the_persons"),
    [
        (Q1, {"entrypoint": "sdk-py"}, False),
        (Q1, {"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, True),
        (Q1, {"entrypoint": "sdk-cli"}, True),
        (Q1, {"entrypoint": "sdk-cli", "cwd": "/home/dana/.notes-bot/work"}, False),
        ("You are a summariser.", {"entrypoint": "sdk-cli"}, False),
        ("You are a summariser.", {"entrypoint": "cli"}, True),
        (Q1, {"entrypoint": "claude-vscode"}, True),
    ],
)
def test_a_programs_session_is_left_out_unless_asked_for(first, fields, is_the_persons, saved):
    path = saved(claude_chat(first, A1, Q2, A2, **fields))
    assert texts(path) == [first, A1, Q2, A2] * is_the_persons
    assert texts(path, LeftOut.AUTOMATED) == [first, A1, Q2, A2]


def test_a_command_that_the_host_answers_is_no_message(saved):
    command = "<command-name>/model</command-name>\n<command-args>opus</command-args>"
    output = prompt("out", "0", "<local-command-stdout>Set model</local-command-stdout>")
    assert texts(saved([*claude_chat(command), output, prompt("n", "out")])) == ["New"]


# Codex


def event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def for_model(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def told(asked, answered, layers="me"):
    steps = [for_model("user", asked), event("user_message", message=asked)]
    steps += [for_model("assistant", answered), event("agent_message", message=answered)]
    return [step for step in steps if ("m" if step["type"] == "response_item" else "e") in layers]


def rollout(*steps, **header):
    steps = ({"type": "session_meta", "payload": {"id": "bees", "cwd": "/srv/apiary", **header}}, *steps)
    return [{"timestamp": samples.iso(10 * number), **step} for number, step in enumerate(steps)]


@pytest.mark.parametrize(
    "layers", [("m", "me", "e"), ("e", "m", "e"), ("me", "m", "m"), ("m", "e", "me")], ids="+".join
)
def test_each_turn_counts_once_whichever_layers_tell_it(layers, saved):
    assert (
        texts(saved(rollout(*(step for each in layers for step in told("yes", "Done.", each)))))
        == ["yes", "Done."] * 3
    )


def test_what_only_the_model_saw_beside_a_shown_message_is_left_out(saved):
    steps = [for_model("user", "<new_context>Rules</new_context>"), for_model("user", f"[Image #1] {Q1}")]
    steps += [event("user_message", message=Q1), event("agent_message", message=A1)]
    assert texts(saved(rollout(*steps, for_model("assistant", f"{A1}\n<plan>Buy</plan>")))) == [Q1, A1]


def test_a_prompt_is_no_copy_of_one_whose_letters_it_holds(saved):
    steps = [event("user_message", message="no"), for_model("user", "I know nothing")]
    assert texts(saved(rollout(*steps))) == ["no", "I know nothing"]


def test_new_context_is_left_out_of_a_rollout_without_events(saved):
    assert texts(
        saved(rollout(for_model("user", "<new_context>Rules</new_context>"), *told(Q1, A1, "m")))
    ) == [Q1, A1]


def test_a_copied_session_keeps_what_was_said_in_codex(saved):
    copy = [*told(Q1, A1), event("agent_message", message="<EXTERNAL SESSION IMPORTED>")]
    assert texts(saved(rollout(*copy, *told(Q2, A2)))) == [Q2, A2]
    assert texts(HISTORIES / "codex-copy-of-claude/codex.jsonl", LeftOut.COPIED) == texts(
        HISTORIES / "codex-copy-of-claude"
    )


@pytest.mark.parametrize("count", [1, 1.0, "1"])
def test_a_turn_told_only_to_the_model_can_be_rolled_back(count, saved):
    steps = [*told(Q1, A1), *told(Q2, A2, "m"), event("thread_rolled_back", num_turns=count)]
    assert texts(saved(rollout(*steps))) == [Q1, A1]


def test_answers_in_codex_are_kept_unless_secret(saved):
    asked = json.dumps({"questions": [{"id": "wood"}, {"id": "key", "isSecret": True}]})
    given = json.dumps(
        {"answers": {"wood": {"answers": ["Oak", "user_note: dry"]}, "key": {"answers": ["plum"]}}}
    )
    call = item("function_call", name="request_user_input", call_id="c1", arguments=asked)
    steps = [*told(Q1, A1), call, item("function_call_output", call_id="c1", output=given)]
    assert texts(saved(rollout(*steps))) == [Q1, A1, "Oak\ndry"]
    assert texts(saved(rollout(*steps, event("thread_rolled_back", num_turns=1)))) == []


@pytest.mark.parametrize(
    "header", [{"originator": "codex_sdk_ts"}, {"source": "exec", "cwd": "/home/dana/.bot"}]
)
def test_a_programs_rollout_is_left_out(header, saved):
    assert counts(saved(rollout(*told(Q1, A1), **header)))[LeftOut.AUTOMATED] == 2


@pytest.mark.parametrize("is_one_object", [False, True])
def test_an_early_rollout_has_its_headers_time_and_its_folder(is_one_object, saved):
    header = {"id": "bees", "timestamp": samples.iso(0), "instructions": None}
    context = "<environment_context>\nCurrent working directory: /srv/apiary\n</environment_context>"
    items = [step["payload"] for step in [for_model("user", context), *told(Q1, A1, "m")]]
    chat, _ = read_file(saved([{"session": header, "items": items}] if is_one_object else [header, *items]))
    assert [(said.text, said.at.timestamp()) for said in chat.messages] == [(Q1, START), (A1, START)]
    assert chat.folders == ["/srv/apiary"]


# ChatGPT and claude.ai


def test_a_chat_without_any_time_has_its_files(tmp_path):
    [_, chat, _] = json.loads((HISTORIES / "chatgpt-no-create-time.json").read_bytes())
    os.utime(
        path := write_json(tmp_path / "conversations.json", [chat | {"update_time": None}]), (START, START)
    )
    assert [said.at.timestamp() for said in said_in(path)] == [START, START]


def test_a_last_message_without_a_time_is_on_the_branch(tmp_path):
    [chat, *_] = json.loads((HISTORIES / "chatgpt-no-create-time.json").read_bytes())
    chat["mapping"][chat.pop("current_node")]["message"]["create_time"] = None
    assert texts(write_json(tmp_path / "conversations.json", [chat])) == BREAD


def test_what_follows_a_stale_current_node_is_kept(tmp_path):
    [chat, *_] = json.loads((HISTORIES / "chatgpt-no-create-time.json").read_bytes())
    chat["current_node"] = chat["mapping"][chat["current_node"]]["parent"]
    assert texts(write_json(tmp_path / "conversations.json", [chat])) == BREAD


def test_words_beside_a_picture_are_kept(tmp_path):
    chat = samples.claude_ai()
    chat["chat_messages"][1]["content"] = [{"type": "image"}]
    assert texts(write_json(tmp_path / "conversations.json", [chat])) == [Q1, A1, Q2, A2]


def test_a_report_counts_once_wherever_its_widget_keeps_it(tmp_path):
    chat, state = samples.chatgpt(), {"report_message": {"content": {"parts": ["Findings"]}}}
    snapshot = {"chatgpt_sdk": {"tool_response_metadata": {"venus_widget_state": state}}}
    chat["mapping"]["call"]["message"]["metadata"] = snapshot
    chat["mapping"]["result"]["message"]["metadata"] = {"chatgpt_sdk": {"widget_state": state}}
    assert texts(write_json(tmp_path / "conversations.json", [chat])) == [Q1, "Findings", A1, Q2, A2]


def test_words_beside_an_injected_block_are_kept(tmp_path):
    chat = samples.claude_ai()
    chat["chat_messages"][1]["content"] = [{"type": "injected_prompt_block", "prompt": "Keeps bees"}]
    assert texts(write_json(tmp_path / "conversations.json", [chat])) == [Q1, A1, Q2, A2]


def test_notes_become_one_fact_each():
    notes = (
        "**Work context**\n\nDana works with Dr. Lee, e.g. on rye. Dana runs a shop. It sells\nhoney.\n\n"
        "*Recent months*\n- [stated] Keeps bees\n* Lives in Porto\n"
    )
    assert list(statements.of(notes, None)) == [
        *("Dana works with Dr. Lee, e.g. on rye.", "Dana runs a shop. It sells honey."),
        *("Recent months: Keeps bees", "Recent months: Lives in Porto"),
    ]
    stressed = "**Allergic to peanuts**\n**History**\n*Lately*\n- Keeps bees\n***\n_Never call after nine_"
    assert list(statements.of(stressed, None)) == [
        *("Allergic to peanuts", "Lately: Keeps bees", "Never call after nine")
    ]
    assert list(statements.of("## Dislikes\n- Olives", "sam")) == ["sam: Dislikes: Olives"]
    assert list(statements.of("---\nname: sam\n---\n- Is vegan", "sam")) == ["sam: Is vegan"]


# OpenCode and Kilo


def test_every_channels_database_is_found(home, monkeypatch):
    names = ["opencode/opencode-beta.db", "opencode/opencode.db", "kilo/opencode-dev.db", "mine.db"]
    *opencode, kilo, moved = (samples.opencode(home / ".local/share" / name) for name in names)
    opencode[0].with_suffix(".db-wal").touch()
    assert (find("opencode").files, find("kilo").files) == (opencode, [kilo])
    assert next(read_file(kilo)).host == "kilo"
    monkeypatch.setenv("OPENCODE_DB", str(moved))
    assert moved in find("opencode").files


def test_opencode_accounts_for_every_row_and_keeps_answers(tmp_path):
    refusal = (
        "The user rejected permission to use this specific tool call with the following feedback: Use uv"
    )
    with closing(sqlite3.connect(path := samples.opencode(tmp_path / "opencode.db"))) as db, db:
        db.execute("""INSERT INTO message VALUES ('msg_35', 'bees', '{"role": "oracle"}')""")
        for number, state in enumerate([{"error": refusal}, {"metadata": {"answers": [["Oak"]]}}]):
            part = json.dumps({"type": "tool", "tool": "question", "state": state})
            db.execute("INSERT INTO part VALUES (?, 'msg_20', ?)", [f"prt_9{number}", part])
    assert texts(path) == [Q1, A1, "Use uv\n\nOak", Q2, A2]
    assert counts(path) == {
        LeftOut.UNDONE: 1,
        LeftOut.SUBAGENT: 1,
        LeftOut.BOOKKEEPING: 1,
        Unknown("oracle"): 1,
    }
