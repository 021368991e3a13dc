"""Real hosts, run against a scripted model. `.ci/hosts` installs them and runs their tests."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.checks", f"{__name__}.programs")
