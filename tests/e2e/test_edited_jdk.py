"""Stock JDK 26 with two edits in libjvm.so: a bit of a SHA-256 constant, and the name of a stub."""

import json
import shutil

import pytest

from checks import assert_refused, rvjdk
from edits import SHA256_CONSTANT, edited_jdk

pytestmark = pytest.mark.xdist_group("edited-jdk")
EDITS = SHA256_CONSTANT | {b" md5_implCompress_stub\0": b" camelliaBlock_stub\0\0\0\0"}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    home = edited_jdk(tmp_path_factory.mktemp("edited") / "jdk", EDITS)
    yield home
    shutil.rmtree(home)


def test_mutate_refuses_a_stub_that_fails_as_it_is(edited, tmp_path):
    finished = rvjdk("mutate", "--jdk", edited, "--stub", "sha256_implCompress", "--count", 3, "--out", tmp_path)
    assert_refused(finished, "even without a mutant: wrong-result")
    assert json.loads((tmp_path / "mutants.json").read_text())["mutants"] == []


def test_a_stub_with_a_name_that_says_nothing_is_unchecked(check, edited):
    checked = check("--jdk", edited, "--cpu", "rv64gc", "--suite", "stubs", "--stub", "md5_implCompressMB", "-j1")
    assert checked.report["profiles"]["rv64gc"]["unchecked"] == ["camelliaBlock"]
