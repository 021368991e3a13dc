import os

import pytest

from tests.support.real_hosts.mock_model import MockModel
from tests.support.real_hosts.programs import HOSTS


@pytest.fixture
def host(request, machine):
    """The real host that the test is parametrized with, before `install`. Memory is local and dana's."""
    programs = os.environ.get("HONCHO_MCP_TEST_HOSTS")
    if not programs:
        pytest.skip("needs the hosts, and a network of their own: run .ci/hosts")
    with MockModel() as model:
        made = HOSTS[request.param](machine, model, programs)
        made.configure()
        yield made
