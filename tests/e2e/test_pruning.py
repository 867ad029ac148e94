"""Pruning beside a real check, in a cache of its own."""

import subprocess
import sys
import time

from rvjdk.base import cache, inventory, pruning
from rvjdk.tools import jdk
from rvjdk.tools.debian import parts


def prune_all_but_downloads():
    entries = [entry for kind in inventory.KINDS if not kind.cost for entry in inventory.list_entries(kind)]
    return list(pruning.remove(entries))


def test_a_check_passes_while_all_that_it_does_not_hold_is_removed(tmp_path, monkeypatch):
    home = jdk.default().home
    shared = {name: parts.fetch(name).root.parent for name in ("qemu", "sysroot", "cross-gcc")}
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    (cache.root() / "parts").mkdir(parents=True)
    for name, folder in shared.items():
        parts.folder_of(name, None, "").symlink_to(folder)
    options = ["--cpu=rv64gc", "--suite=stubs", "--stub=md5_implCompress", "-j1", "--qemu=debian", f"--jdk={home}"]
    with subprocess.Popen([sys.executable, "-m", "rvjdk", "check", *options], cwd=tmp_path) as check:
        while check.poll() is None:
            prune_all_but_downloads()
            time.sleep(0.05)
    assert check.returncode == 0
    prune_all_but_downloads()
    assert not [path for name in ("guest", "probes", "cases") for path in (cache.root() / name).iterdir()]
