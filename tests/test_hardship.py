"""Clocks that jump, long outages, rate limits and homes that cannot be written."""

import os
import time

import pytest

from tests.support.deliveries import WRITE, record, texts, writes
from tests.support.honcho_double import Fault
from tests.support.machine import eventually

DAY = 86_400
# Root may write anywhere, unless it gives up that right.
UNPRIVILEGED = """
import ctypes
header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
assert ctypes.CDLL(None).capset(header, nothing) == 0
"""


@pytest.mark.parametrize("jump", [DAY, -DAY])
def test_a_clock_that_jumps_neither_stalls_nor_doubles_a_write(machine, double, view, jump):
    double.inject(Fault.late_commit(1.5), WRITE)
    with machine.serve(env={"HONCHO_MCP_SETTLE_SECONDS": "2.5"}) as host:
        expected = record(host, 1)
        eventually(
            lambda: any(
                request.path.endswith("/messages/list") and request.status for request in double.requests
            )
        )
        committed_by = time.monotonic() + 1.5
        time.sleep(0.2)
        machine.clock.move(jump)
        expected += record(host, 2)
        eventually(lambda: "backlog: 0" in host.call("honcho_status"), 40)
    time.sleep(max(committed_by - time.monotonic(), 0))
    assert texts(view) == expected


def test_a_days_outage_loses_nothing_and_keeps_the_times(machine, double, view):
    double.stop()
    expected = []
    with machine.serve() as host:
        for hour in range(25):
            machine.clock.move(3_600 if hour else -DAY)
            expected += record(host, hour)
        assert "50 waiting, the oldest for 24 hours" in host.call("honcho_status")
        double.start()
        eventually(lambda: "backlog: 0" in host.call("honcho_status"), 40)
    assert texts(view) == expected
    assert len({message["created_at"][:13] for message in writes(double)[0].body["messages"]}) >= 24


def test_retry_after_holds_back_every_session(machine, double, view):
    double.inject(Fault.status(429, retry_after=600), WRITE)
    with machine.serve() as host:
        expected = record(host, 1)
        eventually(lambda: "429" in host.call("honcho_status"))
        host.call("honcho_record_turn", user_message="elsewhere", conversation_id="other")
        time.sleep(1)
        assert len(writes(double)) == 1
    machine.run("sync")
    assert texts(view) == expected


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("was_used", [False, True])
def test_a_read_only_home_is_named_and_acknowledges_nothing(machine, was_used):
    if was_used:
        machine.run("remember", "Keeps bees")
    paths = [machine.home, *machine.home.rglob("*")]
    for path in paths:
        path.chmod(0o500 if path.is_dir() else 0o400)
    with machine.serve(prelude=UNPRIVILEGED * (os.geteuid() == 0)) as host:
        for tool, arguments in (
            ("honcho_record_turn", {"reply": "hi"}),
            ("honcho_setup", {"timezone": "UTC"}),
        ):
            assert ".honcho" in host.error(tool, **arguments)
        for path in paths:
            path.chmod(0o700 if path.is_dir() else 0o600)
        assert "stored" in host.call("honcho_record_turn", reply="hi")
    assert machine.json("status")["facts"] == was_used
