"""`doctor` and `uninstall`, once the host itself has rewritten the files that `install` wrote."""

import pytest

from honcho_mcp.hosts.install import table
from tests.support.real_hosts.checks import in_hosts, said
from tests.support.real_hosts.programs import HOSTS, WITH_HOOKS

pytestmark = pytest.mark.real_hosts


@in_hosts(*HOSTS)
def test_after_the_host_has_rewritten_its_config(host, machine):
    config = host.home / host.config
    machine.run("install", host.name, *["--hooks"] * (host.name in WITH_HOOKS))
    installed = config.read_text()
    host.run(*host.add_server)
    assert config.read_text() != installed

    checks = machine.json("doctor", code=None)["checks"]
    assert [check for check in checks if check["state"] != "ok"] == []
    assert any(check["name"].startswith(table.HOSTS[host.name].title) for check in checks), checks

    machine.run("uninstall", host.name)
    assert "other" in config.read_text()
    assert "honcho" not in config.read_text()
    (request,) = host.ask("Are you still there?", "I am")
    assert [tool.name for tool in request.tools if "honcho" in tool.name] == []
    assert "honcho" not in request.text
    assert said(machine) == []
