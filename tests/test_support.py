"""The guard and the forked processes, on which other tests rely.

The guard is given audit events alone, so nothing is sent even if it is broken.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.forking import python
from tests.support.guard import take_report

EITHER_START = pytest.mark.parametrize("start", [python, lambda: [sys.executable]], ids=["forked", "new"])


@pytest.mark.parametrize(
    "event",
    [
        ("socket.connect", None, ("192.0.2.1", 443)),
        ("socket.connect", None, ("2001:db8::1", 443, 0, 0)),
        ("socket.connect", None, ("::ffff:192.0.2.1", 443)),
        ("socket.connect", None, ("127.0.0.1.example.invalid", 443)),
        ("socket.sendto", None, ("192.0.2.1", 53)),
        ("socket.sendmsg", None, ("192.0.2.1", 53)),
        ("socket.getaddrinfo", "example.invalid", 443, 0, 0, 0),
        ("socket.getaddrinfo", b"example.invalid", 443, 0, 0, 0),
        ("socket.gethostbyname", "example.invalid"),
        ("socket.gethostbyaddr", "192.0.2.1"),
        ("socket.getnameinfo", ("192.0.2.1", 443)),
    ],
    ids=str,
)
def test_leaving_loopback_is_refused_and_reported(event):
    with pytest.raises(PermissionError, match="loopback"):
        sys.audit(*event)
    assert len(take_report()) == 1


def test_staying_on_this_machine_is_allowed():
    for address in (("127.0.0.2", 80), ("::1", 80, 0, 0), ("localhost", 80), "/a/unix/socket"):
        sys.audit("socket.connect", None, address)
    for host in ("localhost", b"localhost", None, "192.0.2.1"):
        sys.audit("socket.getaddrinfo", host, 80, 0, 0, 0)
    assert take_report() == []


@EITHER_START
def test_a_process_is_reported_though_it_hides_the_error(machine, start):
    script = """
import contextlib, sys
with contextlib.suppress(OSError):
    sys.audit("socket.getaddrinfo", "example.invalid", 443, 0, 0, 0)
open(sys.executable, "rb")
"""
    subprocess.run([*start(), "-c", script], env=machine.env, check=True)
    look_up, warning = take_report()
    assert "example.invalid" in look_up
    assert "ResourceWarning" in warning


def test_a_report_fails_the_test(tmp_path):
    (tmp_path / "test_it.py").write_text("""
import contextlib, sys
def test_it():
    with contextlib.suppress(OSError):
        sys.audit("socket.gethostbyname", "example.invalid")
""")
    env = {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.guard"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Tests stay on loopback" in done.stdout


@EITHER_START
def test_a_process_has_its_own_surroundings_and_exit_code(machine, start):
    script = "import os, sys; print(input(), os.environ['WORD'], sys.argv[1], os.getcwd()); sys.exit(3)"
    options = {"env": machine.env | {"WORD": "b"}, "cwd": machine.home, "capture_output": True, "text": True}
    done = subprocess.run([*start(), "-c", script, "c"], input="a\n", **options)
    assert (done.stdout, done.returncode) == (f"a b c {machine.home}\n", 3)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_ends_a_forked_process(machine, name):
    script = "import time; print(flush=True); time.sleep(60); print('survived')"
    with subprocess.Popen([*python(), "-c", script], env=machine.env, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[name])
        assert (process.stdout.read(), process.wait()) == (b"", -signal.Signals[name])
