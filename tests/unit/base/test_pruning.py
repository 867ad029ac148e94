"""What goes from the cache, and what never does."""

import os
import re
import subprocess
import sys
import threading
import time

import pytest

from paths import ROOT
from rvjdk import cli
from rvjdk.base import cache, contents, holds, inventory, pruning

KEY = "0123456789abcdef"
QUICK = ["tarballs/a", "probes/a", "cases/1-a", "verdicts/1-a/b", "guest/a", "homes/a", "apt/a", ".debug-a"]
COSTLY = ["parts/a", "tests/26", "build/jdks/series/a", "build/work/series", f"build/qemu-{KEY}", "build/ccache"]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    return cache.root()


def backdate(path, days):
    os.utime(path, (time.time() - days * pruning.DAY,) * 2, follow_symlinks=False)
    return path


def make(name, days, size=1):
    entry = cache.root() / name
    entry.mkdir(parents=True)
    (entry / "file").write_bytes(bytes(size))
    return backdate(entry, days)


def left(names):
    return [name for name in names if os.path.lexists(cache.root() / name)]


def prune(*options):
    assert cli.main(["cache", "--prune", *options]) == 0


def test_only_what_is_quick_to_get_back_goes_by_itself(root):
    others = ["user-reads/a", "build/git-objects/a", "somebody-elses"]
    for name in QUICK + COSTLY + others:
        make(name, 400)
    recent = make("probes/recent", 1.9)
    pruning.age_when_due()
    assert left(QUICK + COSTLY + others) == COSTLY + others
    assert recent.exists() and not (root / "verdicts/1-a").exists()
    prune("--older-than", "0")
    assert left(COSTLY + others) == others


def test_the_cache_is_not_scanned_after_each_command(root):
    pruning.age_when_due()
    assert not root.exists()
    root.mkdir(parents=True)
    pruning.age_when_due()
    old = make("probes/a", 400)
    pruning.age_when_due()
    assert old.exists()
    backdate(root / pruning.SCHEDULE, 0.001)
    pruning.age_when_due()
    assert not old.exists()


def test_a_bound_on_size_takes_the_least_recently_used_and_spares_the_last_minutes():
    kind = inventory.Kind("small", ("probes/*",), 14, most_bytes=250_000)
    ages = {"probes/a": 0.0001, "probes/b": 0.0002, "probes/c": 0.0003, "probes/d": 0.1}
    for name, days in ages.items():
        make(name, days, 100_000)
    pruning.age(kind)
    assert left(ages) == ["probes/a", "probes/b", "probes/c"]
    backdate(cache.root() / "probes/a", 0.1)
    pruning.age(kind)
    assert left(ages) == ["probes/b", "probes/c"]


def test_prune_names_each_costly_entry(capsys):
    for name in COSTLY:
        make(name, 31)
    kept = [make("parts/recent", 29), make("probes/recent", 0.9)]
    assert cli.main(["cache"]) == 0
    assert re.search(r"downloads +2 +\d+ kB +29 days +31 days +\d+ kB", capsys.readouterr().out)
    assert left(COSTLY) == COSTLY
    prune()
    assert sorted(re.findall(r"Removed (\S+), unused for 31 days", capsys.readouterr().out)) == sorted(COSTLY)
    assert not left(COSTLY) and all(entry.exists() for entry in kept)


@pytest.mark.parametrize("days", ["-1", "nan", "inf", "soon"])
def test_a_wrong_age_removes_nothing(days):
    entry = make("probes/a", 400)
    assert cli.main(["cache", "--prune", f"--older-than={days}"]) == 2
    assert entry.exists()


def test_locks_and_the_remains_of_killed_runs_go_with_their_entry(root):
    make("guest/.killed.partial", 40), make("guest/.a.removed-1", 0), make("guest/a", 40), make("guest/b", 0)
    for name in ("a", "b"):
        (root / f"guest/.{name}.lock").touch()
    backdate(root / "guest/.b.lock", 40)
    prune()
    assert sorted(os.listdir(root / "guest")) == [".b.lock", "b"]  # noqa: PTH208


def test_no_link_is_followed(root, tmp_path):
    outside = make("../../outside/a", 400).parent.resolve()
    outside.chmod(0o555)
    (make("probes/inner", 0) / "link").symlink_to(outside)
    for name in ("tarballs", "probes/link", "verdicts/link", "build/jdks"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(outside)
    prune("--older-than", "0")
    assert not list((root / "probes").iterdir())
    assert (outside / "a/file").exists() and outside.stat().st_mode & 0o777 == 0o555


def test_use_makes_an_entry_and_its_folder_new(root):
    entry = cache.build_once(root / "probes/jdk/cpu", lambda folder: (folder / "probe").touch())
    backdate(entry.parent, 400)
    script = "import pathlib, sys; from rvjdk.base import cache; assert cache.is_usable(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", script, entry], check=True)
    assert time.time() - entry.parent.stat().st_mtime < 60


def test_what_another_process_holds_names_or_works_in_stays_until_it_ends(root):
    names = ["held", "named", "entered", "idle", "newest"]
    folders = [make(f"build/jdks/series/{name}", 1) for name in names]
    script = "import pathlib; from rvjdk.base import cache; print(cache.hold(pathlib.Path(input()))); input()"
    command = [sys.executable, "-uc", script, folders[1] / "jdk/bin/java"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folders[2]) as user:
        print(folders[0] / "file", file=user.stdin, flush=True)
        assert user.stdout.readline() == "True\n"
        backdate(folders[0], 2)
        assert pruning.keep_newest(folders, 1) == [folders[3]]
        user.kill()
    assert len(pruning.keep_newest(folders[0].parent.iterdir(), 1)) == 3
    assert os.listdir(folders[0].parent) == ["newest"]  # noqa: PTH208


def test_an_entry_that_was_used_after_it_was_listed_stays():
    entry = make("tarballs/a", 400)
    listed = inventory.list_entries(inventory.TARBALLS)
    os.utime(entry)
    assert not list(pruning.remove(listed))


def test_a_user_that_comes_during_a_removal_waits_and_makes_the_entry_again(root):
    entry = make("probes/a", 400)
    (entry / contents.RECORD).write_text(contents.scan(entry).as_json())
    user = threading.Thread(target=cache.build_once, args=(entry, lambda folder: (folder / "new").touch()))
    with holds.alone(root, entry) as is_alone:
        user.start()
        user.join(0.1)
        assert is_alone and user.is_alive()
        entry.rename(entry.with_name("gone"))
    user.join()
    assert (entry / "new").exists()


def test_each_folder_that_the_package_uses_has_a_kind():
    """user-reads goes into keys: without it, an older key would find cases that are stale."""
    source = "".join(file.read_text() for file in (ROOT / "harness/rvjdk").rglob("*.py"))
    known = {pattern.partition("/")[0] for kind in inventory.KINDS for pattern in kind.patterns}
    assert set(re.findall(r'cache\.root\(\) / f?"([\w-]+)', source)) - known == {"huge-call", "user-reads"}
