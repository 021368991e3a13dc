"""Arguments as models and hosts garble them."""

import json

import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools import arguments
from honcho_mcp.tools.server import ToolFilter
from honcho_mcp.tools.toolsets import TOOLSETS
from tests.support.machine import session_of

EVERY_TOOL = ToolFilter(tuple(TOOLSETS))
RECORD = EVERY_TOOL.find("honcho_record_turn")
BAR = "\N{FULLWIDTH VERTICAL LINE}"
# How the argument `{held}` trails the value of `{holder}`.
DIALECTS = [
    '</{holder}>\n<parameter name="{held}">group-x',
    '</{holder}>\n<parameter name="{held}">group-x</parameter>\n</invoke>',
    '</{holder}>\r\n  <x:parameter name="{held}">',
    "</parameter><parameter name='{held}'>Book Club of Leeds",
    '</text>\n<parameter name="{held}">group-x</parameter>\n<parameter name="other">1</parameter>',
    '</{holder}">\n<parameter name=\\"{held}\\">group-x',
    '\n<parameter name="{held}">group-x',
    '<parameter name="{held}">group-x</parameter>\n</invoke>\n</function_calls>',
    "\n</parameter>\n<parameter={held}>\ngroup-x\n",
    "\n<parameter={held}>\ngroup-x\n</parameter>\n</function>\n</tool_call>",
    "</arg_value><arg_key>{held}</arg_key><arg_value>group-x",
    "\n<arg_key>{held}</arg_key>\n<arg_value>group-x",
    f'</{BAR}DSML{BAR}parameter>\n<{BAR}DSML{BAR}parameter name="{{held}}" string="true">group-x',
    "</{holder}>\n<{held}>group-x</{held}>",
    "</parameter>\n<{held}>group-x",
    '<|"|>,{held}:<|"|>group-x',
    '", "{held}": "group-x',
    '","{held}":"group-x"}}',
    '</parameter>\n<parameter name="{held}"> book club of Leeds',
    '\n<parameter name="{held}"> Book Club',
    ' It is 5" wide", "{held}": "Family',
    ' He said: "hi", "{held}": "Family',
    '", "{held}": true, "other": "Family',
    "', '{held}': 'Family",
    " Use the <{holder}> tag.</{holder}>\n<{held}>Family</{held}>",
    "</{holder}>\n{held}: Family",
    '</parameter> {held}="Family"',
]
PEOPLES_OWN = [
    'What does <parameter name="session"> mean in this log?',
    'Is <parameter name="session">abc</parameter> valid there?',
    'It ends in `</user_message><parameter name="session">x`',
    'Why?\n```xml\nhi</user_message>\n<parameter name="session">group-x\n```',
    '<filter>\n <parameter name="group">a</parameter>\n <parameter name="session">30</parameter>\n</filter>',
    '<invoke name="f"><parameter name="reply">a</parameter>\n<parameter name="group">b</parameter></invoke>',
    "<project>\n<name>shop</name>\n<group>com.example</group>\n</project>",
    "<chat><user_message>hi</user_message><reply>hello</reply></chat>",
    '{"user": "dana", "session": "abc", "say": "\\"", "group": "x"}',
    '/// <param name="session">The open session.</param>\nvoid Close(Session session);',
    'The doc comment is /// <param name="count">How many',
    'The 27" monitor config is {"id": "a", "project": "apollo"}',
    'log: ...ser": "bob", "session": "abc", "ok": true}',
    'It is cut off: {"id": "a", "project": "apol',
    '{"path": "C:\\\\", "project": "x"}',
    "{'id': 'a', 'group': 'admins'}",
    'get "/home", session: "abc"',
    '<launch>\n<arg name="group" default="arm"/>\n</launch>',
    '<testng><parameter name="agent" value="chrome"/></testng>',
    '<param name="session" value="30">',
    '/// <param name="project">The project</param>',
    "<user_message>hi</user_message>\ngroup: admins",
]


def read(tool, given):
    found = arguments.read(tool.name, tool.arguments, given)
    return found.given() | found.given(places=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_any_argument_that_swallowed_another_is_refused_by_name(dialect):
    pairs = [
        (tool, holder, held)
        for tool in EVERY_TOOL.tools
        for holder in tool.arguments.model_fields
        for held in tool.arguments.model_fields
        if holder != held
    ]
    assert len(pairs) > 500
    for tool, holder, held in pairs:
        value = "Use `<b>`:\n```\nx = 1\n```\nOK" + dialect.format(holder=holder, held=held)
        with pytest.raises(UserError, match=f"`{holder}` has swallowed `{held}`"):
            read(tool, {holder: value})


@pytest.mark.parametrize("text", PEOPLES_OWN)
def test_markup_that_a_person_mentions_or_pastes_is_kept(text):
    assert read(RECORD, {"user_message": text}) == {"user_message": text}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_what_looks_swallowed_is_kept_in_a_code_block(dialect):
    text = f"Why this?\n```\nhi{dialect.format(holder='user_message', held='session')}\n```"
    assert read(RECORD, {"user_message": text}) == {"user_message": text}


def test_a_groups_turn_with_a_swallowed_session_is_stored_nowhere(machine, view):
    with machine.serve("--toolsets", "memory,api") as host:
        session = session_of(host.call("honcho_get_context", group="Book Club", agent="miso"))
        tail = f'\n<parameter name="session">{session}'
        for reply in ("Falcon</reply>", "```\nFalcon</reply>"):
            refusal = host.error("honcho_record_turn", reply=reply + tail, session=None)
            assert "`reply` has swallowed `session`" in refusal and "Falcon" not in refusal
        unknown = 'Falcon</content>\n<parameter name="audience">Book Club'
        assert "`content` has swallowed" in host.error("honcho_remember", content=unknown, session=session)
        messages = [{"peer_id": "dana", "content": "Falcon</messages>" + tail}]
        for given in (messages, json.dumps(messages)):
            refusal = host.error("add_messages_to_session", session_id="s", messages=given)
            assert "`messages` has swallowed `session`" in refusal
    assert b"Falcon" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "nothing", ["None", "undefined", " N/A ", "NULL", "<none>", '""', "[]", "-", "unknown", "${id}", False, 0]
)
def test_a_placeholder_names_no_place(nothing):
    places = dict.fromkeys(("session", "agent", "conversation_id", "routine", "project"), nothing)
    assert read(RECORD, {"reply": "None", **places}) == {"reply": "None"}
    assert read(RECORD, {"group": nothing, "session": "s"}) == {"session": "s"}


def test_a_garbled_place_does_not_reach_the_owners_memory(machine):
    with machine.serve() as host:
        host.call("honcho_remember", content="Dana keeps bees")
        for garbled in ("None", "n/a", 0, True, ["Family"], {"name": "Family"}, "Family</group>"):
            assert "`group`" in host.error("honcho_get_context", group=garbled, session="undefined")
        assert "bees" in host.call("honcho_get_context", group=False, conversation_id="unknown")
        for name in ("None chat", "NA", "Nil", "???"):
            assert "bees" not in host.call("honcho_get_context", group=name, agent="miso")
        for nothing in ("None", "undefined", False, 0):
            assert "`session`" in host.error("honcho_search", query="bees", session=nothing)
