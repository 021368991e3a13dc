import gc
import os
from contextlib import nullcontext

import pytest

from tests.support.forking import fork_server
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.machine import SHORT_TIMINGS, Machine

pytest_plugins = [
    "tests.support.browser",
    "tests.support.guard",
    "tests.support.model",
    "tests.support.postgres",
]

_OUR_OWN = ("HONCHO_TEST_", "HONCHO_MCP_TEST_", "HONCHO_MCP_REFERENCE")
_DESKTOP = (
    "XDG_",
    "APPDATA",
    "LOCALAPPDATA",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "PI_CODING_AGENT_DIR",
    "CLAUDE_CONFIG_DIR",
    "BROWSER",
    "DISPLAY",
    "WAYLAND_",
)


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """Two more than there are cores, since tests of timeouts and retries spend their time waiting."""
    return (yield) + 2


def pytest_collection_finish():
    # Or else every full collection walks all that was imported.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _forking():
    with fork_server() if hasattr(os, "fork") else nullcontext():
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home folder, no Honcho variables, and the loose umask that most systems have."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir(exist_ok=True)
    for name in list(os.environ):
        if name.startswith(("HONCHO_", "HF_", *_DESKTOP)) and not name.startswith(_OUR_OWN):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    umask = os.umask(0o022)
    yield folder
    os.umask(umask)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def machine(home):
    """In local mode, until `machine.use(honcho)`. Its processes follow its `timings` and `clock`."""
    made = Machine(home, SHORT_TIMINGS)
    if "HONCHO_TEST_URL" not in os.environ:
        # The double speaks plain HTTP, and loading certificates would take a tenth of a server's time.
        made.env["SSL_CERT_DIR"] = str(home)
    return made


@pytest.fixture
def double():
    """The double itself, to inject faults or count requests. See it through HonchoView(double.url)."""
    with HonchoDouble() as running:
        yield running


@pytest.fixture
def keyed():
    """A double that demands a key."""
    with HonchoDouble(auth=True) as running:
        yield running


@pytest.fixture
def honcho(request):
    """A new workspace: in the real Honcho at HONCHO_TEST_URL (key: HONCHO_TEST_KEY), or in the double."""
    if url := os.environ.get("HONCHO_TEST_URL"):
        return HonchoView(url, os.environ.get("HONCHO_TEST_KEY"))
    return HonchoView(request.getfixturevalue("double").url)


@pytest.fixture
def view(double, machine):
    """The double's workspace, which `machine` now uses."""
    workspace = HonchoView(double.url)
    machine.use(workspace)
    return workspace


@pytest.fixture(params=["local", "honcho"])
def either_mode(request, machine):
    """The machine, once in local mode and once using Honcho."""
    return machine if request.param == "local" else machine.use(request.getfixturevalue("honcho"))
