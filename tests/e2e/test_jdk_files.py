"""A JDK whose files are damaged, or change while it is in use."""

import os
import shutil
import time

import pytest

from rvjdk.base import cache
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.review.sides import Binaries
from rvjdk.tools import jdk

LIBJVM = "lib/server/libjvm.so"
WATCHED = (LIBJVM, "lib/modules", "bin/java")


@pytest.fixture
def home(target, tmp_path):
    """Enough of a JDK to be resolved. A small library stands in for libjvm.so."""
    home = tmp_path / "jdk"
    for name in ("bin/java", "release", "conf/security/java.security", LIBJVM):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(target.jdk.home / name.replace("server/libjvm", "libjava"), home / name)
    (home / "lib/modules").write_bytes(b"classes")
    return home


def resolved(home):
    found = jdk.resolve(str(home))
    # File times advance in ticks of up to 10 ms.
    time.sleep(0.02)
    return found


def test_a_half_copied_libjvm_is_refused(home):
    whole = (home / LIBJVM).read_bytes()
    for kept in (0, 2, 5, 20, 64, 700, len(whole) // 2, len(whole) - 700, len(whole) - 40):
        for content in (whole[:kept], whole[:kept].ljust(len(whole), b"\0"), whole[:-1]):
            (home / LIBJVM).write_bytes(content)
            with pytest.raises(BadInput, match=r"libjvm\.so is (cut short|not a Linux program)"):
                jdk.resolve(str(home))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("release", b""),
        ("release", b"\0\xff" * 50),
        ("release", b'JAVA_VERSION="' + b"9" * 5000 + b'"'),
        ("rvjdk-build.json", b'{"format": 1, "test_r'),
        ("rvjdk-build.json", b"[]"),
        ("rvjdk-build.json", b'{"test_root": 5}'),
    ],
    ids=range(6),
)
def test_a_damaged_description_is_refused(home, name, content):
    (home / name).write_bytes(content)
    with pytest.raises(BadInput, match=name):
        jdk.resolve(str(home))


def swap_and_back(file):
    file.rename(file.with_name("aside"))
    file.with_name("aside").rename(file)


def overwrite_and_back(file):
    before, content = file.stat(), file.read_bytes()
    file.write_bytes(content[::-1])
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def swap_folder_and_back(file):
    swap_and_back(file.parent)


def replace(file):
    os.replace(shutil.copy2(file, file.with_name("new")), file)  # noqa: PTH105


@pytest.mark.parametrize("name", WATCHED)
@pytest.mark.parametrize("change", [swap_and_back, overwrite_and_back, swap_folder_and_back, replace, os.unlink])
def test_any_change_is_noticed(home, name, change):
    found = resolved(home)
    assert found.is_unchanged()
    change(home / name)
    assert not found.is_unchanged()


def test_hard_links_and_new_neighbours_are_no_change(home, tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path))
    cache.root().mkdir()
    home = home.rename(cache.root() / "jdk")
    found = resolved(home)
    for name in ("lib/modules", "bin/java"):
        os.link(home / name, tmp_path / "linked")
        (tmp_path / "linked").unlink()
    os.link(home / LIBJVM, tmp_path / "linked")
    (home / "hs_err.log").touch()
    assert found.is_unchanged()
    assert {found} == {resolved(home)}
    swap_and_back(home / "lib/modules")
    assert not found.is_unchanged()


def test_a_change_during_the_hashing_is_noticed(home, monkeypatch):
    hashed = cache.key_of_files
    monkeypatch.setattr(cache, "key_of_files", lambda files: (hashed(files), replace(home / LIBJVM))[0])
    with pytest.raises(HarnessError, match="changed while"):
        jdk.resolve(str(home))


def explode(home):
    """As `build/*/jdk` is."""
    (home / "lib/modules").unlink()
    (home / "modules/java.base").mkdir(parents=True)
    (home / "modules/java.base/CRC32.class").write_bytes(b"classes")
    (home / "modules/java.base/_the.java.base_batch").write_text(str(home))
    return "modules/java.base/CRC32.class"


@pytest.mark.parametrize("is_exploded", [False, True])
def test_classes_that_differ_at_the_same_size_make_another_jdk(home, tmp_path, is_exploded):
    copy = shutil.copytree(home, tmp_path / "copy")
    classes = "lib/modules"
    if is_exploded:
        classes = explode(home)
        explode(copy)
    assert resolved(home).identity == resolved(copy).identity
    assert Binaries(str(home), str(copy)).subject.why_identical
    (copy / classes).write_bytes(b"CLASSES")
    assert resolved(home).identity != resolved(copy).identity
    subject = Binaries(str(home), str(copy)).subject
    assert (subject.why_identical, subject.outside) == ("", ("the class library",))


def test_any_file_that_a_jvm_reads_is_a_difference(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    (copy / "lib/jvm.cfg").write_text("-server KNOWN\n")
    assert Binaries(str(home), str(copy)).subject.outside == ("lib/jvm.cfg",)


def test_a_compilation_in_an_exploded_build_is_noticed(home):
    explode(home)
    found = resolved(home)
    (home / "modules/java.base/_the.java.base_batch").touch()
    assert not found.is_unchanged()
