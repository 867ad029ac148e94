import pytest

from rvjdk.base.errors import HarnessError
from rvjdk.tools import jdk
from rvjdk.tools.debian import parts


@pytest.mark.parametrize(("release", "nearest"), [(21, 21), (22, 21), (23, 25), (24, 25), (26, 26), (30, 28)])
def test_a_release_that_debian_lacks_gets_the_nearest(monkeypatch, release, nearest):
    def fetch(name, wanted):
        if wanted not in (21, 25, 26, 28):
            raise parts.NotInDebian(name)

    monkeypatch.setattr(parts, "fetch", fetch)
    monkeypatch.setattr(jdk, "_from_debian", lambda found: found)
    assert jdk.nearest_in_debian(release) == nearest


def test_a_failed_download_is_no_reason_to_take_another_release(monkeypatch):
    def fetch(name, wanted):
        if wanted == 26:
            raise HarnessError("no route")

    monkeypatch.setattr(parts, "fetch", fetch)
    with pytest.raises(HarnessError, match="no route"):
        jdk.nearest_in_debian(26)
