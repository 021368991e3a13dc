"""Replies that are not what Honcho 3.0.12 sends: a proxy's, a broken server's or a newer one's."""

import inspect
import json
import os
import re
from pathlib import Path

import pytest

from honcho_mcp.upstream import endpoints
from tests.support.deliveries import WRITE, record, texts, writes
from tests.support.honcho_double import Fault
from tests.support.machine import eventually

HERE = {"agent": "miso", "conversation_id": "c"}
READS = r"/(context|search|query|status|(messages|conclusions)/list)$"
MISFITS = [{"ok": True}, [7], {"items": [{"id": "x"}], "messages": [None], "pending_work_units": "many"}]
FACT = {"id": "c1", "observer_id": "dana", "observed_id": "dana", "created_at": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize("name", ["exchanges.json", "derived-examples.json"])
def test_what_a_real_honcho_sent_fits(name):
    if not (reference := os.environ.get("HONCHO_MCP_REFERENCE")):
        pytest.skip("needs HONCHO_MCP_REFERENCE")
    text = Path(reference, "honcho", name).read_text()
    recorded = json.loads(text, object_hook=lambda value: value.get("$repeat", value))
    parsed = 0
    for endpoint in vars(endpoints).values():
        if isinstance(endpoint, endpoints.Endpoint):
            ids = ["[^/]+"] * len(inspect.signature(endpoint.path).parameters)
            route = f"{endpoint.method} {endpoint.path(*ids)}"
            for each in recorded:
                if 200 <= each["status"] < 300 and re.fullmatch(route, f"{each['method']} {each['path']}"):
                    endpoint.parse(each["response"])
                    parsed += 1
    assert parsed > len(recorded) / 3


@pytest.mark.parametrize("body", [[], [{"id": "x"}, {"id": "y"}], {"ok": True}], ids=str)
def test_a_write_whose_reply_does_not_fit_is_looked_for_and_not_sent_again(machine, double, view, body):
    double.inject(Fault.other_reply(body), WRITE)
    with machine.serve() as host:
        expected = record(host, 1)
        eventually(lambda: "backlog: 0" in host.call("honcho_status"))
    assert (texts(view), len(writes(double))) == (expected, 1)
    assert any(request.route.endswith("/messages/list") for request in double.requests)


def test_a_read_whose_reply_does_not_fit_is_a_failure_of_honchos(machine, double, view):
    view.add_messages("miso-conv-c", ("dana", "I keep bees"))
    with machine.serve() as host:
        for body in MISFITS:
            double.clear_faults()
            double.inject(Fault.other_reply(body), READS, times=None)
            for tool in ("honcho_get_context", "honcho_search"):
                assert "Honcho failed" in host.call(tool, query="bees", **HERE)
            for tool in ("honcho_get_representation", "honcho_list_conclusions", "honcho_status"):
                assert "Honcho failed" in host.call(tool, **HERE)


def test_a_newer_honchos_fields_and_levels_are_accepted(machine, double, view):
    view.add_messages("miso-conv-c", ("dana", "Hello"))
    fact = FACT | {"content": "Keeps bees", "level": "abductive", "confidence": 0.9}
    double.inject(Fault.other_reply([fact]), "/conclusions/query$", times=None)
    with machine.serve() as host:
        assert "Keeps bees" in host.call("honcho_search", query="hobbies", **HERE)


def test_a_representation_with_a_line_that_only_looks_dated_does_no_harm(machine, double, view):
    view.add_fact("Keeps bees")
    context = {"peer_id": "dana", "target_id": "dana", "representation": "[2026-13-45 99:00:00] Keeps bees"}
    double.inject(Fault.other_reply(context), "/peers/dana/context$", times=None)
    with machine.serve() as host:
        assert "Keeps bees" in host.call("honcho_get_representation", **HERE)
