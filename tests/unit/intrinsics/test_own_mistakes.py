"""Reading a file of --intrinsics, and the page that describes it."""

import re

import pytest

from paths import ROOT
from rvjdk import intrinsics
from rvjdk.base.errors import BadInput
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.userfile import UserFile

EXAMPLE = (ROOT / "examples/own_intrinsic.py").read_text()


@pytest.fixture(autouse=True)
def forget_the_files():
    yield
    registry.use([])


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")])
def test_a_file_is_read_however_an_editor_saved_it(tmp_path, encoding, newline):
    text = f"# caf\xe9\n{EXAMPLE}"
    (tmp_path / "mine.py").write_text(text, encoding, newline=newline)
    assert UserFile.read(tmp_path / "mine.py").text == text


def test_an_edit_changes_the_key_of_the_cached_answers():
    keys = set()
    for text in (EXAMPLE, EXAMPLE.replace("0x80", "0x40")):
        registry.use([UserFile("mine.py", text)])
        keys.add(registry.key_of("vectorizedMismatch"))
    assert len(keys) == 2


@pytest.mark.parametrize("name", ["sm4_encryptBlock", "zuc"])
def test_a_name_without_a_check_is_told_how_to_start(name):
    with pytest.raises(BadInput, match=f"unknown stub '{name}'.*`rvjdk intrinsics --new {name}`"):
        registry.select([f"_{name}"])


def test_the_page_describes_every_public_name_and_member():
    page = (ROOT / "docs/own-intrinsic.md").read_text()
    members = [*vars(intrinsics.Intrinsic), *intrinsics.Intrinsic.__annotations__, *vars(intrinsics.Stub)]
    names = [name for name in (*intrinsics.__all__, *members) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
