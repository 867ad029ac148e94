"""The one tree of the patched JDK that the slow tests build in. They take turns, as the group `one-build-folder`."""

import shutil

from checks import rvjdk
from gittrees import git
from rvjdk.tools.build import patched_jdk, tools


def fresh_tree():
    """As `rvjdk source` leaves it.

    The tree stays in the cache: its workspace is named after its path, and removing both can take minutes.
    """
    folder, series = tools.area() / "review-test-tree", patched_jdk().parent.name
    marker = folder / ".git/series-key"
    if not marker.exists() or marker.read_text() != series:
        shutil.rmtree(folder, ignore_errors=True)
        assert rvjdk("source", folder).returncode == 0
        marker.write_text(series)
    git(folder, "checkout", "--quiet", "--force", "-B", "master", "series")
    (folder / "rvjdk.toml").unlink(missing_ok=True)
    shutil.rmtree(folder / "rvjdk-out", ignore_errors=True)
    return folder
