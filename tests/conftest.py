import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from paths import ROOT
from rvjdk.base import collector, workplace

# The tests of annotations set it themselves. With it, every check would print some.
os.environ.pop("GITHUB_ACTIONS", None)
collector.collect_rarely()
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def ceiling(tmp_path_factory):
    """A tree or an rvjdk.toml around the checkout, or around the tests' folders, means nothing to the tests."""
    folders = (ROOT, tmp_path_factory.getbasetemp(), Path(tempfile.gettempdir()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(workplace.CEILING, os.pathsep.join(map(str, folders)))
        yield


def pytest_sessionfinish():
    collector.spare_at_exit()
