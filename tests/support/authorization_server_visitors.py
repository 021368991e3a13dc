"""Stand-ins for the person who signs in: their browser, and a `login` that waits for them."""

import shlex
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pyjson5

from tests.support.machine import eventually

NO_BROWSER = {"BROWSER": "no-such-browser"}
_NOTE_LINK = "import sys; print(sys.argv[2], file=open(sys.argv[1], 'a'))"


class Browser:
    """Becomes the machine's BROWSER. It only notes the links that it is given."""

    def __init__(self, machine):
        self._file = machine.home.parent / "opened-links"
        self._file.touch()
        self._taken = 0
        machine.env["BROWSER"] = shlex.join([sys.executable, "-S", "-c", _NOTE_LINK, str(self._file)])

    @property
    def links(self):
        return self._file.read_text().split()

    @property
    def unvisited(self):
        return self.links[self._taken :]

    def next_link(self):
        link = eventually(lambda: self.unvisited, seconds=60)[0]
        self._taken += 1
        return link

    def follow(self):
        """The page that the next link ends on."""
        with tab() as client:
            return client.get(self.next_link())


def tab():
    return httpx.Client(follow_redirects=True, trust_env=False, verify=False, timeout=60)


@contextmanager
def running_login(machine, *arguments, answers="", code=0):
    """Yields the process. Afterwards its `said` is what it printed and nobody had read.

    With `answers` None, its input stays open for `type_line`.
    """
    with subprocess.Popen(
        machine.command("login", *arguments),
        env=machine.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            if answers is not None:
                process.stdin.write(answers)
                process.stdin.close()
            yield process
            process.said = process.stdout.read()
            assert process.wait() == code, process.said
            assert "Traceback" not in process.said, process.said
        finally:
            process.kill()


def printed_link(login):
    return next(line for line in login.stdout if line.startswith("  http")).strip()


def type_line(login, line):
    print(line, file=login.stdin, flush=True)


def final_url(link):
    """Where a browser on another machine ends, at a server that says yes at once."""
    with tab() as client:
        return client.get(link, follow_redirects=False).headers["Location"]


def device_prompt(login):
    """The link and the code that `login` prints."""
    return printed_link(login), next(line for line in login.stdout if "code" in line).split()[-1]


def log_in(machine, browser, url, **options):
    """Signs in to a server that says yes at once. Returns what `login` printed."""
    with running_login(machine, "--url", url, **options) as login:
        browser.follow()
    return login.said


def our_block(machine):
    return pyjson5.decode(machine.config.read_text())["hosts"]["honcho-mcp"]
