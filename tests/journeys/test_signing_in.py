"""From no credential, through Honcho's own pages, to a turn that the new grant delivers."""

import re
from contextlib import contextmanager

import pytest

from tests.support.authorization_server_visitors import (
    NO_BROWSER,
    Browser,
    device_prompt,
    our_block,
    running_login,
)
from tests.support.deliveries import record, texts, writes
from tests.support.honcho import HonchoView
from tests.support.machine import eventually


class SignIn:
    """One flow, as the person goes through it."""

    def __init__(self, flow, machine, cloud, person):
        self._machine, self._cloud, self._person = machine, cloud, person
        self._browser = Browser(machine) if flow == "browser" else None
        cloud.grants_device_flow = True
        machine.configure(baseUrl=cloud.url, peerName="dana")
        machine.env |= {} if self._browser else NO_BROWSER

    @contextmanager
    def at_the_terminal(self, code=0):
        with running_login(self._machine, code=code) as login:
            self._prompt = None if self._browser else device_prompt(login)
            yield login

    def from_the_chat(self, host):
        """Returns what the model is told."""
        said = host.call("honcho_setup", sign_in=True)
        self._prompt = (
            None if self._browser else re.search(r"open (\S+) and enter the code (\S+)", said).groups()
        )
        return said

    def answer(self, button):
        if self._browser:
            self._person.page.goto(self._browser.next_link())
            self._person.press(button)
        else:
            self._person.enters_device_code(*self._prompt, button)

    def come_too_late(self):
        if self._browser:
            self._cloud.codes_are_stale = True
            self.answer("Authorize")
            self._cloud.codes_are_stale = False
        else:
            self._cloud.expire_device_codes()


@pytest.fixture(params=["browser", "device"])
def sign_in(request, machine, cloud, person):
    return SignIn(request.param, machine, cloud, person)


def assert_delivered_by_the_grant(cloud, said):
    eventually(
        lambda: (
            f'"{said[-1]}"' in cloud.dump() and texts(HonchoView(cloud.url, cloud.key(), "cursor")) == said
        )
    )
    (grant,) = cloud.issued
    assert {write.bearer for write in writes(cloud)} <= set(grant.access_tokens)


def test_login_delivers_what_waited_and_the_open_pages_follow(machine, cloud, person, sign_in):
    with machine.serve() as host:
        said = record(host, 1)
        person.runs_ui(machine)
        assert "honcho-mcp login" in person.reads("")
        with sign_in.at_the_terminal() as login:
            sign_in.answer("Authorize")
        assert "Signed in to workspace cursor" in login.said
        assert_delivered_by_the_grant(cloud, said)

        cloud.expire_tokens()
        said += record(host, 2)
        assert_delivered_by_the_grant(cloud, said)
        assert cloud.refreshes == 1
        assert "honcho-mcp login" not in person.reads("")
        assert "q1" in person.reads("sessions")
        assert f"{cloud.url} (ok)" in host.call("honcho_status")


def test_login_says_why_it_failed_and_works_the_next_time(machine, cloud, sign_in):
    with sign_in.at_the_terminal(code=1) as declined:
        sign_in.answer("Refuse")
    with sign_in.at_the_terminal(code=1) as late:
        sign_in.come_too_late()
    assert "declined" in declined.said and "expired" in late.said
    assert "oauth" not in our_block(machine)
    with sign_in.at_the_terminal():
        sign_in.answer("Authorize")
    assert machine.json("status")["connection"] == "ok"


def test_a_chat_signs_in_after_a_refusal_and_an_expiry(machine, cloud, person, sign_in):
    with machine.serve() as host:
        said = record(host, 1)
        told = [host.call("honcho_turn", message="Hello")]
        assert "honcho_setup with sign_in" in told[0]

        def ask_again(failure):
            told.append(eventually(lambda: failure in (text := sign_in.from_the_chat(host)) and text))

        told.append(sign_in.from_the_chat(host))
        sign_in.answer("Refuse")
        ask_again("declined")
        sign_in.come_too_late()
        ask_again("expired")
        assert not cloud.issued
        sign_in.answer("Authorize")
        assert_delivered_by_the_grant(cloud, said)
        told.append(host.call("honcho_turn", message="Are we signed in?"))
        assert "sign_in" not in told[-1]
        assert not any(secret in "".join(told) + host.log_file.read_text() for secret in cloud.secrets())
    person.runs_ui(machine)
    assert "q1" in person.reads("sessions")
