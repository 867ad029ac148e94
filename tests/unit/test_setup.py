"""What `make run` installs and fetches."""

import runpy
import threading

import pytest

from paths import ROOT
from rvjdk.base import parallel
from rvjdk.base.errors import HarnessError
from rvjdk.check import supplies
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.request import Request
from rvjdk.tools.debian import parts


def test_the_lock_has_all_that_is_needed_and_the_tools_for_development_apart():
    """The installer follows no dependency by itself."""
    assert runpy.run_path(str(ROOT / "tools/lock.py"))["lock"]() + "\n" == (ROOT / "requirements.lock").read_text()
    to_run, to_develop = runpy.run_path(str(ROOT / "tools/install.py"))["locked_versions"]()
    assert not any(line.startswith("mypy==") for line in to_run)
    assert any(line.startswith("mypy==") for line in to_develop)


def test_tasks_run_at_once_and_an_error_waits_for_the_others():
    together, ended = threading.Barrier(2, timeout=60), []

    def fail():
        together.wait()
        raise HarnessError("no route")

    with pytest.raises(HarnessError, match="no route"):
        parallel.run_all("Fetching", [fail, lambda: ended.append(together.wait())])
    assert ended


@pytest.mark.parametrize(
    ("suites", "more"), [(("stubs",), []), (("api",), ["host-jre"]), (("stubs", "jtreg"), ["host-jre", "jtreg"])]
)
def test_a_check_fetches_only_what_its_suites_need(monkeypatch, suites, more):
    asked = []
    monkeypatch.setattr(parts, "is_there", lambda name: asked.append(name) or True)
    supplies.fetch(Request(TargetSpec(), suites))
    assert sorted(asked) == sorted(["cross-gcc", "qemu", "sysroot", *more])
