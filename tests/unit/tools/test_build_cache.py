"""What keeps builds incremental and sound: mirrored sources, and recovery from a kill."""

import os
from pathlib import Path

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.tools.build import image, tree
from rvjdk.tools.build.workspace import discard_since

STUBS = "src/hotspot/cpu/riscv/stubs.cpp"
CLASS = "src/java.base/share/classes/Crc.java"


def write(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def contents(root: Path) -> dict[str, str]:
    return {str(file.relative_to(root)): file.read_text() for file in root.rglob("*") if file.is_file()}


def test_a_scan_takes_only_what_a_build_reads(tmp_path: Path) -> None:
    litter = [f"{STUBS}~", f"{STUBS}.orig", "src/.Crc.java.swp", ".git/HEAD", "build/a.o", "test/jdk/T.java"]
    write(tmp_path, dict.fromkeys([STUBS, "configure", *litter], ""))
    assert list(tree.scan(tmp_path).hashes) == ["configure", STUBS]


def test_a_mirror_dates_only_the_files_whose_content_changed(tmp_path: Path) -> None:
    source = write(tmp_path / "source", {STUBS: "old", CLASS: "same", "src/module/gone.c": ""})
    mirror = tree.Mirror(tmp_path / "copy")
    mirror.update(tree.scan(source))
    for name in (STUBS, CLASS):
        os.utime(mirror.folder / name, (0, 0))
    write(source, {STUBS: "new", CLASS: "same"})
    # As after unpacking an archive or switching branches: the date says nothing.
    os.utime(source / STUBS, (0, 0))
    (source / "src/module/gone.c").unlink()
    mirror.update(tree.scan(source))
    assert contents(mirror.folder) == {STUBS: "new", CLASS: "same"}
    assert [(mirror.folder / name).stat().st_mtime > 0 for name in (STUBS, CLASS)] == [True, False]
    assert not (mirror.folder / "src/module").exists()


def test_a_mirror_that_was_cut_short_is_not_trusted(tmp_path: Path) -> None:
    source = write(tmp_path / "source", {STUBS: "old", CLASS: "old"})
    mirror = tree.Mirror(tmp_path / "copy")
    mirror.update(tree.scan(source))
    edited = tree.scan(write(source, {STUBS: "new", CLASS: "new"}))
    write(source, {CLASS: "newer"})
    with pytest.raises(BadInput, match=r"Crc\.java changed while it was being copied"):
        mirror.update(edited)
    assert contents(mirror.folder)[STUBS] == "new"
    mirror.update(tree.scan(write(source, {STUBS: "old", CLASS: "old"})))
    assert contents(mirror.folder) == {STUBS: "old", CLASS: "old"}


@pytest.mark.parametrize(
    ("name", "content", "needs_full_image"),
    [
        (STUBS, b"edited", False),
        ("make/hotspot/lib/JvmFlags.gmk", b"new", False),
        ("src/java.base/share/native/libzip/zlib/zlib.h", b"as in a clone", False),
        (".jcheck/conf", b"new", False),
        (CLASS, b"edited", True),
        (CLASS, None, True),
        ("src/java.base/share/classes/New.java", b"new", True),
        (tree.VERSION_FILE, b"new", True),
    ],
)
def test_what_needs_a_full_image(tmp_path: Path, name: str, content: bytes | None, needs_full_image: bool) -> None:
    stock = tree.scan(write(tmp_path, {STUBS: "", CLASS: ""}))
    assert tree.beyond_hotspot(stock.changed({name: content}), stock) == [name] * needs_full_image


def test_what_a_killed_make_wrote_is_discarded(tmp_path: Path) -> None:
    kept = ["objs/done.o", "objs/done.d", "jdk/modules/java.sql/_the.java.sql_batch"]
    write(tmp_path, dict.fromkeys([*kept, "objs/listed.o", "jdk/modules/java.base/_the.java.base_batch"], ""))
    before = max(file.stat().st_ctime_ns for file in tmp_path.rglob("*"))
    marker = tmp_path / "spec.gmk"
    while not marker.exists() or marker.stat().st_ctime_ns <= before:
        marker.touch()
    write(tmp_path, dict.fromkeys(["objs/half.o", "objs/listed.d", "jdk/modules/java.base/java/A.class"], ""))
    discard_since(tmp_path, marker.stat().st_ctime_ns)
    assert sorted(contents(tmp_path)) == sorted([*kept, "spec.gmk"])


def test_a_jdk_folder_stands_alone(tmp_path: Path) -> None:
    names = ["jdk/bin/java", "jdk/lib/server/libjvm.so", "jdk/lib/server/classes.jsa", "jdk/jmods/a.jmod"]
    write(tmp_path, dict.fromkeys([*names, "etc/security/java.security"], "stock") | {"libjvm.so": "new"})
    (tmp_path / "jdk/conf").symlink_to("../etc")
    (tmp_path / "jdk/lib/cacerts").symlink_to("../../etc/not-installed")
    home = tmp_path / "home"
    image.with_new_hotspot(tmp_path / "jdk", tmp_path / "libjvm.so", home)
    (tmp_path / "libjvm.so").write_text("the next build")
    expected = {"bin/java": "stock", "conf/security/java.security": "stock", "lib/server/libjvm.so": "new"}
    assert contents(home) == expected
    assert not any(path.is_symlink() for path in home.rglob("*"))
    assert (tmp_path / "jdk/lib/server/libjvm.so").read_text() == "stock"
