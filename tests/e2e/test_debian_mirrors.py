"""Fetching from a small signed mirror that has faults."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from checks import rvjdk
from rvjdk.base import contents, process
from rvjdk.base.errors import HarnessError
from rvjdk.tools.debian import apt, parts

TOOL = parts.Spec("the tool", ["expired", "gone", "hollow", "good"], "riscv64", ["tool"], holds=["usr/bin/tool"])
PROGRAM = Path("/bin/sh").read_bytes()


def listed(file, name):
    return hashlib.sha256(file.read_bytes()).hexdigest(), file.stat().st_size, name


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """`gone` has no Release file, and `hollow` lists a package that it does not have."""
    top = tmp_path_factory.mktemp("archive")
    (top / "tool/DEBIAN").mkdir(parents=True)
    (top / "tool/usr/bin").mkdir(parents=True)
    (top / "tool/usr/bin/tool").write_bytes(PROGRAM)
    control = "Package: tool\nVersion: 1.0-1\nArchitecture: riscv64\nMaintainer: none\nDescription: tool\n"
    (top / "tool/DEBIAN/control").write_text(control)
    process.check(["dpkg-deb", "-Znone", "--build", top / "tool", top / "tool.deb"])
    with process.private_folder() as home:
        gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", ""]
        try:
            subprocess.run([*gpg, "--quick-generate-key", "test", "ed25519", "sign", "never"], check=True)
            subprocess.run([*gpg, "--output", top / "key.gpg", "--export"], check=True)
            for suite in ("expired", "hollow", "good"):
                folder, index = top / "dists" / suite, "main/binary-riscv64/Packages"
                (folder / index).parent.mkdir(parents=True)
                package = listed(top / "tool.deb", "missing.deb" if suite == "hollow" else "tool.deb")
                (folder / index).write_text(control + "SHA256: {}\nSize: {}\nFilename: {}\n".format(*package))
                release = f"Suite: {suite}\nDate: Wed, 01 Jan 2020 00:00:00 UTC\nComponents: main\n"
                if suite == "expired":
                    release += "Valid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n"
                release += "Architectures: riscv64\nSHA256:\n {} {} {}\n".format(*listed(folder / index, index))
                signing = [*gpg, "--output", folder / "InRelease", "--clearsign"]
                subprocess.run(signing, input=release.encode(), check=True)
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)
    return top


@pytest.fixture
def fetch_from(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RVJDK_DEBIAN_MIRROR", f"file:{archive}")
    monkeypatch.setenv("RVJDK_DEBIAN_KEYRING", str(archive / "key.gpg"))
    # The host's own settings may turn off the check of dates.
    monkeypatch.setattr(apt, "network_settings", lambda: ['Acquire::Retries "0";'])

    def fetch(*suites):
        monkeypatch.setattr(parts, "spec", lambda *_: parts.Spec(**vars(TOOL) | {"suites": list(suites)}))
        return parts.fetch("tool")

    return fetch


def test_a_suite_that_fails_is_passed_over_and_each_cause_is_given(fetch_from):
    with pytest.raises(
        HarnessError, match=r"expired: .*is expired.*gone: .*Release file.*hollow: .*missing"
    ) as failure:
        fetch_from("expired", "gone", "hollow")
    assert not isinstance(failure.value, parts.NotInDebian)
    assert fetch_from(*TOOL.suites).suite == "good"


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda root: shutil.rmtree(root),
        lambda root: os.truncate(root.with_name("part.json"), 0),
        lambda root: os.truncate(root / "usr/bin/tool", len(PROGRAM) // 2),
        lambda root: (root / "usr/bin/tool").unlink(),
    ],
    ids=["root", "part.json", "cut off", "deleted"],
)
def test_a_damaged_part_is_fetched_again(fetch_from, capsys, damage, has_record):
    root = fetch_from("good").root
    if not has_record:
        (root.parent / contents.RECORD).unlink()
    damage(root)
    assert parts.is_damaged("tool")
    assert (fetch_from("good").root / "usr/bin/tool").read_bytes() == PROGRAM
    assert "is damaged" in capsys.readouterr().err


def test_a_part_without_a_record_works_offline(fetch_from):
    part = fetch_from("good")
    (part.root.parent / contents.RECORD).unlink()
    assert fetch_from("gone") == part


def test_doctor_names_a_damaged_part(tmp_path, monkeypatch):
    sysroot = parts.fetch("sysroot").root.parent
    (tmp_path / "v1/parts" / sysroot.name).mkdir(parents=True)
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path))
    assert "damaged  sysroot" in rvjdk("doctor").stdout
