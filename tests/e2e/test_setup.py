"""The cache and Debian."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from checks import rvjdk
from rvjdk.base import cache
from rvjdk.base.errors import HarnessError
from rvjdk.tools.debian import apt, parts

FETCH = [sys.executable, "-c", "from rvjdk.tools.debian import parts; print(parts.fetch('sysroot').root)"]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "my cäche, 2"))
    return cache.root()


def test_a_killed_fetch_and_two_at_once_leave_a_whole_cache_that_works_offline(empty_cache, monkeypatch, tmp_path):
    with subprocess.Popen(FETCH, stderr=subprocess.PIPE, text=True) as victim:
        assert any(line.startswith("Fetching") for line in victim.stderr)
        victim.send_signal(signal.SIGKILL)
    assert parts.cached("sysroot") is None
    rivals = [subprocess.Popen(FETCH, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    outputs = [rival.communicate() for rival in rivals]
    assert [rival.returncode for rival in rivals] == [0, 0]
    assert sum("Fetching" in messages for _, messages in outputs) == 1
    monkeypatch.setenv("RVJDK_DEBIAN_MIRROR", f"file:{tmp_path}/nowhere")
    assert (parts.fetch("sysroot").root / "lib/ld-linux-riscv64-lp64d.so.1").is_file()
    with pytest.raises(HarnessError, match="cannot read Debian's package index"):
        parts.fetch("jtreg")


def test_an_archive_that_the_keyring_does_not_vouch_for_is_refused(empty_cache, monkeypatch, tmp_path):
    (tmp_path / "empty.gpg").touch()
    monkeypatch.setenv("RVJDK_DEBIAN_KEYRING", str(tmp_path / "empty.gpg"))
    with pytest.raises(HarnessError, match=r"not signed|NO_PUBKEY|signature"):
        parts.fetch("sysroot")
    assert parts.cached("sysroot") is None


def test_when_debian_has_moved_on_the_current_version_is_taken(empty_cache, monkeypatch, capsys):
    older = replace(parts.spec("sysroot"), suites=["trixie-backports", "trixie"], packages=["zlib1g"], tested="1.1")
    monkeypatch.setattr(parts, "spec", lambda name, release=None: older)
    assert parts.fetch("sysroot").suite == "trixie"
    assert "Debian has moved on" in capsys.readouterr().err
    with pytest.raises(parts.NotInDebian, match=r"in version 1\.1, only in"):
        parts.fetch("sysroot", version="1.1")


def test_a_check_works_offline(target, tmp_path):
    md5 = ["--stub", "md5_implCompress", "--out", tmp_path / "out"]
    assert rvjdk("check", "--cpu", "rv64gc", "--suite", "stubs", *md5, reuses=True).returncode == 0
    offline = {**os.environ, "RVJDK_DEBIAN_MIRROR": f"file:{tmp_path}/nowhere"}
    finished = rvjdk("check", "--cpu", "zba", *md5, env=offline)
    assert finished.returncode == 0, finished.stderr


def test_doctor_says_what_is_missing_and_downloads_nothing(empty_cache):
    finished = rvjdk("doctor")
    assert finished.returncode == 0
    assert "missing  jtreg" in finished.stdout
    assert apt.host_architecture() in finished.stdout
    assert not empty_cache.exists()


@pytest.mark.parametrize(("version", "words", "status"), [("10.0.2", "JDK-8389312", 0), ("7.2.0", "too old", 2)])
def test_doctor_says_what_an_old_qemu_hides(empty_cache, tmp_path, version, words, status):
    old = tmp_path / "qemu-riscv64"
    old.write_text(f"#!/bin/sh\necho 'qemu-riscv64 version {version}'\n")
    old.chmod(0o755)
    finished = rvjdk("doctor", "--qemu", old)
    assert (finished.returncode, words in finished.stdout) == (status, True)
