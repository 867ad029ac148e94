"""A damaged cache entry is made again, and a sound one never is."""

import errno
import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rvjdk.base import cache, contents

DAMAGE = {
    "zero-filled": lambda entry: (entry / "sub/data").write_bytes(bytes(1000)),
    "cut off": lambda entry: os.truncate(entry / "sub/data", 500),
    "emptied": lambda entry: os.truncate(entry / "sub/data", 0),
    "file deleted": lambda entry: (entry / "sub/data").unlink(),
    "folder deleted": lambda entry: shutil.rmtree(entry / "sub"),
    "link deleted": lambda entry: (entry / "link").unlink(),
    "not executable": lambda entry: (entry / "sub/data").chmod(0o644),
    "record emptied": lambda entry: os.truncate(entry / contents.RECORD, 0),
    "now a file": lambda entry: (shutil.rmtree(entry), entry.touch()),
}


class Builder:
    def __init__(self):
        self.builds = 0

    def __call__(self, folder):
        self.builds += 1
        (folder / "sub").mkdir()
        (folder / "sub/data").write_bytes(b"x" * 1000)
        (folder / "sub/data").chmod(0o755)
        os.utime(folder / "sub/data", ns=(0, 1_500_000_000))
        (folder / "link").symlink_to("sub/data")


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(contents, "SMALL", 100)
    return request.param


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_heals_once_however_many_meet_it(tmp_path, capsys, size, damage):
    build = Builder()
    entry = cache.build_once(tmp_path / "entry", build)
    damage(entry)
    with ThreadPoolExecutor(4) as pool:
        seen = set(pool.map(lambda _: (cache.build_once(entry, build) / "link").read_bytes(), range(4)))
    assert (seen, build.builds) == ({b"x" * 1000}, 2)
    assert capsys.readouterr().err.count("is damaged") == 1
    assert {path.name for path in tmp_path.iterdir()} <= {"entry", ".entry.lock"}


def test_a_small_entry_is_read_even_if_its_date_is_right_and_it_was_just_used(tmp_path):
    entry = cache.build_once(tmp_path / "entry", Builder())
    assert cache.is_usable(entry)
    DAMAGE["zero-filled"](entry)
    os.utime(entry / "sub/data", ns=(0, 1_500_000_000))
    assert not cache.is_usable(entry)


def test_added_files_new_dates_and_hard_links_are_no_damage(tmp_path, size):
    build = Builder()
    entry = cache.build_once(tmp_path / "entry", build)
    (entry / "later").write_text("added")
    os.link(entry / "sub/data", tmp_path / "linked")
    copy = shutil.copytree(entry, tmp_path / "copy", symlinks=True, copy_function=shutil.copy)
    cache.build_once(entry, build)
    cache.build_once(copy, build)
    assert build.builds == 1


@pytest.mark.parametrize("area", ["guest", "maven"])
def test_an_entry_without_a_record_is_made_again_only_if_that_is_cheap(tmp_path, capsys, size, area):
    entry, build = tmp_path / area / "entry", Builder()
    entry.mkdir(parents=True)
    Builder()(entry)
    inode = entry.stat().st_ino
    cache.build_once(entry, build)
    assert build.builds == (1 if (area, size) == ("guest", "small") else 0)
    assert (entry.stat().st_ino, capsys.readouterr().err) == (inode, "")
    DAMAGE["cut off"](entry)
    assert not cache.is_usable(entry)


def test_output_that_a_full_disk_cut_off_unnoticed_leaves_no_entry(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(folder):
        (folder / "output.log").write_text("half")
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))

    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            cache.build_once(tmp_path / "entry", fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "entry").exists()
