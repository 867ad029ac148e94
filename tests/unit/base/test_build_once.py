"""A cache entry is whole or absent."""

import pytest

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError


def test_a_failed_build_leaves_no_entry(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise HarnessError("no")

    with pytest.raises(HarnessError):
        cache.build_once(tmp_path / "entry", fail)
    assert not (cache.build_once(tmp_path / "entry", lambda folder: None) / "half").exists()
