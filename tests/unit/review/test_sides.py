"""What a review compares, before any JVM starts."""

import pytest

import gittrees
from gittrees import GENERATOR, git
from rvjdk.base.errors import BadInput
from rvjdk.review import sides
from rvjdk.tools.jdk_choice import read_source

THEIRS, ZGC = "src/hotspot/share/opto/theirs.cpp", "src/hotspot/share/gc/z/zHeap.cpp"


@pytest.fixture
def source(tmp_path):
    """The branch `topic` is checked out, and `trunk` has moved on since it began."""
    folder = gittrees.create(tmp_path / "jdk", {THEIRS: "int a;\n", ZGC: "int z;\n"})
    git(folder, "checkout", "--quiet", "-b", "trunk")
    gittrees.commit(folder, "Theirs", {THEIRS: "int b;\n"})
    git(folder, "checkout", "--quiet", "-b", "topic", "HEAD~")
    gittrees.commit(folder, "Mine", {GENERATOR: "int mine;\n"})
    return folder


@pytest.mark.parametrize("base", ["trunk", "trunk...HEAD", " trunk... ", "trunk...topic", "trunk..HEAD"])
def test_what_the_base_did_since_is_not_charged_to_the_branch(source, base):
    subject = sides.Sources(read_source(source, None), base).subject
    assert (subject.files, subject.outside, subject.caveats) == ((GENERATOR,), (), ())
    assert subject.base_title.endswith(" Start")


def test_nor_is_a_merge_that_is_not_committed_yet(source):
    git(source, "merge", "--quiet", "--no-commit", "trunk")
    subject = sides.Sources(read_source(source, None), "trunk").subject
    assert (subject.files, subject.base_title.split()[1]) == ((GENERATOR,), "Theirs")


def test_a_range_must_end_at_the_working_tree(source):
    with pytest.raises(BadInput, match="must end at HEAD: check out 'trunk'"):
        sides.Sources(read_source(source, None), "topic...trunk")


@pytest.mark.parametrize(
    ("name", "text", "is_left_out"),
    [
        (ZGC, "int z = syntax error\n", True),
        (ZGC, None, True),
        ("src/hotspot/cpu/x86/new.hpp", "int x;\n", True),
        (ZGC, "int z; // Why.\n", False),
        (THEIRS, "int c;\n", False),
        (THEIRS, None, False),
        ("make/hotspot/lib/JvmFlags.gmk", "A := b\n", False),
    ],
)
def test_a_changed_source_file_that_the_build_left_out_is_named(source, monkeypatch, name, text, is_left_out):
    monkeypatch.setattr(sides, "compiled_files", lambda request, side: side.hashes.keys() & {GENERATOR, THEIRS})
    if text is None:
        (source / name).unlink()
    else:
        gittrees.write(source, {name: text})
    assert sides.Sources(read_source(source, None), "trunk").built_subject().not_compiled == (name,) * is_left_out
