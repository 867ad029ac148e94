"""`rvjdk source`, with the real git and patch programs on a small made-up tree."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from rvjdk import cli
from rvjdk.base import process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.tools.build import checkout, patches, tree

STUBS = "src/hotspot/stubs.cpp"
STOCK = {
    tree.VERSION_FILE: b"DEFAULT_VERSION_FEATURE=26\n",
    STUBS: b"one\ntwo\n$Id$\n",
    "configure": b"#!/bin/sh\n",
    "src/old.cpp": b"old\n",
    "src/dos.txt": b"a\r\nb\r\n",
    'test/é "odd"\\\nname.bin': bytes(range(256)),
    "test/ignored.orig": b"ignored, but part of the source\n",
    ".gitignore": b"*.orig\n",
    ".gitattributes": b"* text eol=crlf ident filter=shout\n*.cpp -diff\n*.txt working-tree-encoding=UTF-16\n",
}
SERIES = f"Subject: Count in French\n\nBecause.\n\n--- a/{STUBS}\n+++ b/{STUBS}\n@@ -1,2 +1,2 @@\n-one\n+un\n two\n"
OWN = """\
--- a/src/old.cpp
+++ /dev/null
@@ -1 +0,0 @@
-old
--- /dev/null
+++ b/test/New.java
@@ -0,0 +1 @@
+new
--- a/configure
+++ b/configure
@@ -1 +1,2 @@
 #!/bin/sh
+true
"""
UNUSUAL_CONFIG = """\
[user]
useConfigOnly = true
[core]
autocrlf = true
safecrlf = true
hooksPath = {home}/hooks
excludesFile = {home}/ignore
[init]
defaultBranch = trunk
templateDir = {home}
[commit]
gpgSign = true
[tag]
gpgSign = true
[diff]
noprefix = true
mnemonicPrefix = true
relative = true
[color]
ui = always
[filter "shout"]
clean = tr a-z A-Z
smudge = false
required = true
"""


@pytest.fixture
def stock(tmp_path):
    root = tmp_path / "stock"
    for name, content in STOCK.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (root / "configure").chmod(0o755)
    (root / "test/link").symlink_to("ignored.orig")
    return root


@pytest.fixture(autouse=True)
def unusual_user(tmp_path, monkeypatch):
    home = tmp_path / "home"
    (home / "hooks").mkdir(parents=True)
    for hook in ("reference-transaction", "post-index-change"):
        (home / "hooks" / hook).write_text(f"#!/bin/sh\ntouch {home}/hook-ran\nexit 1\n")
        (home / "hooks" / hook).chmod(0o755)
    (home / "ignore").write_text("*.txt\n")
    (home / "config").write_text(UNUSUAL_CONFIG.format(home=home))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "config"))
    return home


def create(folder, stock, *texts):
    applied = [patches.Patch(Path(f"{number}.patch"), text.encode()) for number, text in enumerate(texts, 1)]
    with checkout.all_or_nothing(folder) as unfinished:
        checkout.write(unfinished, stock, "Stock", applied, min(len(texts), 1), stock.with_name("cached"))
    return folder


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, stdout=subprocess.PIPE, check=True).stdout.decode()


def files(folder):
    return {name: file for name, file in tree.files_under(folder) if not name.startswith(".git/")}


def test_the_stock_source_comes_out_byte_for_byte(stock, tmp_path, unusual_user, monkeypatch):
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(tmp_path / "another"))
        inside_a_hook.setenv("GIT_INDEX_FILE", str(tmp_path / "another"))
        folder = create(tmp_path / "new/mes sources é", stock)
    assert not (unusual_user / "hook-ran").exists()
    assert not (tmp_path / "another").exists()
    assert files(folder) == files(stock)
    for name in STOCK:
        os.utime(folder / name, (1, 1))
    assert git(folder, "status", "--porcelain", "--ignored") == ""
    assert git(folder, "tag") == "stock\n"
    git(folder, "fsck", "--strict")


def test_each_patch_is_a_commit(stock, tmp_path):
    before = files(stock)
    folder = create(tmp_path / "jdk", stock, SERIES, OWN)
    log = git(folder, "log", "--format=%s|%b|%D").replace("\n", " ")
    assert log == "2.patch||HEAD -> master Count in French|Because. |tag: series Stock||tag: stock "
    assert git(folder, "diff", "--name-status", "series") == "M\tconfigure\nD\tsrc/old.cpp\nA\ttest/New.java\n"
    assert git(folder, "status", "--porcelain") == ""
    assert os.access(folder / "configure", os.X_OK)
    assert files(stock) == before
    assert {path.lstat().st_nlink for path in folder.rglob("*") if not path.is_dir()} == {1}


def test_git_diff_makes_a_patch_that_builds_the_edited_tree(stock, tmp_path):
    folder = create(tmp_path / "jdk", stock, SERIES)
    (folder / STUBS).write_text("un\ndeux\n$Id$\n")
    (folder / "src/dos.txt").write_bytes(b"a\r\nc\r\n")
    (folder / "src/old.cpp").unlink()
    (folder / "src/née.cpp").write_text("new\n")
    git(folder, "add", "-N", "src/née.cpp")
    applied = [patches.Patch(Path("p"), text.encode()) for text in (SERIES, git(folder / "src/hotspot", "diff"))]
    assert patches.apply(tree.scan(stock), applied).hashes == tree.scan(folder).hashes


def test_a_mailed_patch_keeps_its_message():
    mail = "From 1 Mon\nFrom: A <a@b>\nSubject: [PATCH 1/2] Add a\n stub\n\nDéjà vu.\n---\n a | 1 +\n\ndiff --git a b\n"
    assert patches.Patch(Path("p"), mail.encode()).description() == "Add a stub\n\nDéjà vu.\n"


def test_an_empty_folder_is_filled_in_place(stock, tmp_path, monkeypatch):
    (tmp_path / "jdk").mkdir()
    monkeypatch.chdir(tmp_path / "jdk")
    create(tmp_path / "jdk", stock)
    assert files(Path()) == files(stock)


@pytest.mark.parametrize("damage", ["objects", "HEAD"])
def test_a_damaged_cache_heals(stock, tmp_path, damage):
    first = create(tmp_path / "first", stock, SERIES)
    for file in (tmp_path / "cached/.git").rglob("*"):
        if damage in file.parts[-3:] and file.is_file():
            file.unlink()
            file.write_text("damaged")
    second = create(tmp_path / "second", stock, SERIES)
    assert files(second) == files(first)
    assert git(second, "rev-parse", "HEAD") == git(first, "rev-parse", "HEAD")


def test_a_patch_that_does_not_apply_leaves_nothing(stock, tmp_path):
    with pytest.raises(BadInput, match=r"2\.patch:7: .* has this change already"):
        create(tmp_path / "new/jdk", stock, SERIES, SERIES)
    assert not (tmp_path / "new").exists()


def test_ctrl_c_leaves_an_empty_folder_empty(tmp_path):
    (tmp_path / "jdk").mkdir()
    # A shell starts a background job with SIGINT ignored.
    with (
        process.on_sigint(signal.default_int_handler),
        pytest.raises(KeyboardInterrupt),
        checkout.all_or_nothing(tmp_path / "jdk") as unfinished,
    ):
        (unfinished / "half").write_text("made")
        signal.raise_signal(signal.SIGINT)
    assert not list((tmp_path / "jdk").iterdir())


@pytest.mark.parametrize("content", [bytes(1 << 20), os.urandom(1 << 20)], ids=["in-the-tree", "in-the-cache"])
def test_a_write_that_fails_leaves_nothing(stock, tmp_path, content):
    for name in ("big", "bigger"):
        (stock / name).write_bytes(content + name.encode())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, limits[1]))
    try:
        with pytest.raises(HarnessError, match=r"^git .*File size limit exceeded"):
            create(tmp_path / "jdk", stock)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "jdk").exists()
    assert files(create(tmp_path / "jdk", stock)) == files(stock)


def test_a_full_disk_is_named(stock, tmp_path, monkeypatch):
    def copy_to_a_full_disk(source, target):
        return copyfile(source, "/dev/full")

    create(tmp_path / "first", stock)
    copyfile, full = shutil.copyfile, shutil.disk_usage(tmp_path)._replace(free=4096)
    monkeypatch.setattr(shutil, "copyfile", copy_to_a_full_disk)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(HarnessError, match=f"no space is left for {tmp_path}/jdk: "):
        create(tmp_path / "jdk", stock)
    assert not (tmp_path / "jdk").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["stock"], "is not empty (it has .gitattributes)"),
        (["stock/configure"], "is not a folder"),
        (["stock/configure/jdk"], "cannot write to"),
        (["jdk", "--patch", "missing.patch"], "cannot read the patch"),
        (["jdk", "--", "more"], "takes nothing after --"),
        ([""], "the path is empty"),
    ],
)
def test_bad_input_gets_one_line(stock, tmp_path, monkeypatch, capfd, arguments, words):
    monkeypatch.chdir(tmp_path)
    before = files(tmp_path)
    assert cli.main(["source", *arguments]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert words in line
    assert files(tmp_path) == before
    assert not (tmp_path / "jdk").exists()


def test_without_git(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cli.main(["source", str(tmp_path / "jdk")]) == 3
    assert capfd.readouterr().err == "rvjdk: git is not on the PATH: install it\n"
    assert not (tmp_path / "jdk").exists()
