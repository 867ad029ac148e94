"""`rvjdk check --jdk "$(rvjdk build-jdk ...)"` after a build that failed."""

import os

import pytest

from rvjdk import cli
from rvjdk.base.errors import HarnessError
from rvjdk.commands import build_jdk
from rvjdk.tools.build import CompileError

NO_BUILD = "rvjdk: --jdk is empty: give a folder, a tarball, a release number or `patched`"


@pytest.fixture
def last_word(tmp_path, monkeypatch, capfd):
    """Of the check, with its status, after builds that each raise an error or give a folder."""
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))

    def run(*endings):
        for ending in endings:

            def build(request, ending=ending):
                if isinstance(ending, Exception):
                    raise ending
                return ending

            monkeypatch.setattr(build_jdk, "build", build)
            cli.main(["build-jdk"])
        status = cli.main(["check", "--jdk", "", "--cpu", "rv64gc", "--out", str(tmp_path / "out")])
        return status, capfd.readouterr().err.splitlines()[-1]

    return run


@pytest.mark.parametrize(("error", "status"), [(CompileError("a.cpp:7: error: typo"), 2), (HarnessError("full"), 3)])
def test_the_builds_error_is_the_last_word(last_word, error, status):
    assert last_word(error) == (status, f"rvjdk: --jdk is empty, because build-jdk failed: {error}")


def test_an_error_that_was_mended_is_not_repeated(last_word, tmp_path):
    assert last_word(CompileError("typo"), tmp_path) == (2, NO_BUILD)


def test_nor_is_an_old_one(last_word, tmp_path):
    last_word(CompileError("typo"))
    (note,) = tmp_path.glob("cache/*/failed-builds/*")
    os.utime(note, (0, 0))
    assert last_word() == (2, NO_BUILD)
