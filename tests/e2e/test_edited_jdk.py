"""Stock JDK 26 with two edits in libjvm.so: a bit of a SHA-256 constant, and the name of a stub."""

import json
import shutil
from pathlib import Path

import pytest

from checks import assert_refused, rvjdk
from rvjdk.tools import jdk

pytestmark = pytest.mark.xdist_group("edited-jdk")
EDITS = {
    bytes.fromhex("982f8a4291443771"): bytes.fromhex("992f8a4291443771"),
    b" md5_implCompress_stub\0": b" camelliaBlock_stub\0\0\0\0",
}


def unneeded(folder, names):
    return [name for name in names if name == "jmods" or not Path(folder, name).exists()]


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    home = tmp_path_factory.mktemp("edited") / "jdk"
    shutil.copytree(jdk.default().home, home, ignore=unneeded)
    library = home / "lib/server/libjvm.so"
    content = library.read_bytes()
    for old, new in EDITS.items():
        assert old in content
        content = content.replace(old, new)
    library.write_bytes(content)
    yield home
    shutil.rmtree(home)


def test_mutate_refuses_a_stub_that_fails_as_it_is(edited, tmp_path):
    finished = rvjdk("mutate", "--jdk", edited, "--stub", "sha256_implCompress", "--count", 3, "--out", tmp_path)
    assert_refused(finished, "even without a mutant: wrong-result")
    assert json.loads((tmp_path / "mutants.json").read_text())["mutants"] == []


def test_a_stub_with_a_name_that_says_nothing_is_unchecked(check, edited):
    checked = check("--jdk", edited, "--cpu", "rv64gc", "--suite", "stubs", "--stub", "md5_implCompressMB", "-j1")
    assert checked.report["profiles"]["rv64gc"]["unchecked"] == ["camelliaBlock"]
