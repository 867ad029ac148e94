"""Applying patches, with the real patch program, and what is said when one does not apply."""

import difflib
from pathlib import Path

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.tools.build import patches, tree

STUBS = "src/hotspot/cpu/riscv/stubs.cpp"
OTHER = "src/hotspot/cpu/riscv/other.cpp"
TEXT = "".join(f"line {number}\n" for number in range(1, 61))


def diff(name: str, old: str, new: str) -> str:
    names = (f"a/{name}" if old else "/dev/null", f"b/{name}" if new else "/dev/null")
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), *names))


def edit(text: str, *numbers: int) -> str:
    for number in numbers:
        text = text.replace(f"line {number}\n", f"edited {number}\n")
    return text


@pytest.fixture
def source(tmp_path: Path) -> tree.Tree:
    root = tmp_path / "mes sources é"
    for name in (STUBS, OTHER, "test/hotspot/TestCrc.java"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(TEXT)
    return tree.scan(root)


def saved(folder: Path, *texts: str) -> list[patches.Patch]:
    paths = [folder / f"{number}.patch" for number, _ in enumerate(texts, 1)]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, newline="")
    return [patches.load(path) for path in paths]


def complaint(source: tree.Tree, folder: Path, *texts: str) -> str:
    with pytest.raises(BadInput) as caught:
        patches.apply(source, saved(folder, *texts))
    return str(caught.value).removeprefix(f"{folder}/")


def test_patches_stack_and_leave_the_source_alone(source: tree.Tree, tmp_path: Path) -> None:
    first = edit(TEXT, 10)
    second = first.replace("edited 10", "edited twice")
    result = patches.apply(source, saved(tmp_path, diff(STUBS, TEXT, first), diff(STUBS, first, second)))
    assert result.read(STUBS).decode() == second
    assert tree.differences(result.hashes, source.hashes) == [STUBS]
    assert tree.scan(source.root) == source


def test_files_are_added_removed_and_renamed(source: tree.Tree, tmp_path: Path) -> None:
    rename = f"diff --git a/{OTHER} b/src/moved.cpp\nrename from {OTHER}\nrename to src/moved.cpp\n"
    texts = diff("src/new/file.cpp", "", "new\n"), diff(STUBS, TEXT, ""), rename
    result = patches.apply(source, saved(tmp_path, *texts))
    assert {name: result.read(name).decode() for name in result.hashes} == {
        "src/new/file.cpp": "new\n",
        "src/moved.cpp": TEXT,
    }


def test_a_change_to_a_test_applies_and_is_not_built(source: tree.Tree, tmp_path: Path) -> None:
    text = diff("test/hotspot/TestCrc.java", TEXT, edit(TEXT, 5))
    assert patches.apply(source, saved(tmp_path, text)).hashes == source.hashes


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_a_patch_saved_on_windows(source: tree.Tree, tmp_path: Path, encoding: str, newline: str) -> None:
    path = tmp_path / "windows.patch"
    path.write_text(diff(STUBS, TEXT, edit(TEXT, 10)), encoding=encoding, newline=newline)
    assert patches.apply(source, [patches.load(path)]).read(STUBS).decode() == edit(TEXT, 10)


def test_a_failed_hunk_is_placed_in_the_patch_and_in_the_source(source: tree.Tree, tmp_path: Path) -> None:
    stale = TEXT.replace("line 40\n", "never there\n")
    text = diff(OTHER, TEXT, edit(TEXT, 5)) + diff(STUBS, stale, edit(TEXT, 10, 40))
    line = text.splitlines().index("@@ -37,7 +37,7 @@") + 1
    assert complaint(source, tmp_path, text) == f"1.patch:{line}: hunk 2 does not apply at {STUBS}:37"


def test_a_failed_hunk_in_a_later_commit_of_a_mailbox(source: tree.Tree, tmp_path: Path) -> None:
    stale = TEXT.replace("line 40\n", "never there\n")
    text = diff(STUBS, TEXT, edit(TEXT, 5)) + "-- \n2.39\n\nFrom 1\n" + diff(STUBS, stale, edit(TEXT, 40))
    line = text.splitlines().index("@@ -37,7 +37,7 @@") + 1
    assert complaint(source, tmp_path, text) == f"1.patch:{line}: hunk 1 does not apply at {STUBS}:37"


def test_a_patch_given_twice_is_not_reversed(source: tree.Tree, tmp_path: Path) -> None:
    text = diff(STUBS, TEXT, edit(TEXT, 10))
    assert complaint(source, tmp_path, text, text) == f"2.patch:3: {STUBS} has this change already"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (diff("src/gone.cpp", TEXT, edit(TEXT, 9)), "1.patch:3: src/gone.cpp is not in the source"),
        (diff(STUBS, "", "new\n"), f"1.patch:3: {STUBS} exists already"),
        (diff("src/gone.cpp", TEXT, ""), "1.patch:3: src/gone.cpp is not in the source"),
        (diff(STUBS, TEXT, edit(TEXT, 9)).replace(" line 7", "line 7"), "1.patch:5: malformed patch"),
        (f"--- {STUBS}\n+++ {STUBS}\n@@ -1 +1 @@\n-line 1\n+one\n", "names must look like a/src/hotspot/"),
        ("", "1.patch is not a patch"),
        ("<html>Not found</html>\n", "1.patch is not a patch"),
    ],
    ids=["missing", "exists", "delete-missing", "malformed", "p0", "empty", "html"],
)
def test_bad_patches(source: tree.Tree, tmp_path: Path, text: str, expected: str) -> None:
    assert expected in complaint(source, tmp_path, text)


def test_fuzz_is_reported(source: tree.Tree, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    drifted = edit(TEXT, 7)
    result = patches.apply(source, saved(tmp_path, diff(STUBS, drifted, edit(drifted, 10))))
    assert result.read(STUBS).decode() == edit(TEXT, 10)
    assert "1.patch applied only with fuzz" in capsys.readouterr().err


def test_the_series_gives_the_order(tmp_path: Path) -> None:
    saved(tmp_path, *(diff(STUBS, TEXT, edit(TEXT, number)) for number in (1, 2, 3)))
    (tmp_path / "series").write_text("# reasons\n\n3.patch -p1\r\n  1.patch  # first written\n#2.patch\n")
    assert [patch.path.name for patch in patches.series(tmp_path)] == ["3.patch", "1.patch"]
    (tmp_path / "series").write_text("1.patch\n4.patch\n")
    with pytest.raises(BadInput, match=r"series:2: cannot read the patch .*4\.patch"):
        patches.series(tmp_path)
