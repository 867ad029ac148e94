"""A host that is not Debian, with no setting. Both its archive and Debian's are small local ones, really signed."""

import hashlib
import platform
import shutil
import subprocess

import pytest

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.tools.debian import apt, origin, parts

KEYRING = "usr/share/keyrings/debian-archive-keyring"
# Who signs each suite, and whose keys its keyring has. The host's keys are two steps from forky's.
DEBIAN = {
    "bullseye": (["11"], ["11"]),
    "bookworm": (["11", "12"], ["11", "12"]),
    "trixie": (["12", "13"], ["12", "13"]),
    "forky": (["13"], ["13"]),
}


@pytest.fixture(scope="module")
def gpg():
    with process.private_folder() as home:

        def run(*words, text=""):
            command = ["gpg", "--homedir", home, "--batch", "--quiet", "--passphrase", "", *words]
            return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout

        try:
            for name in ("11", "12", "13", "ubuntu", "stranger"):
                run("--quick-generate-key", f"key-{name}", "ed25519", "sign", "never")
            yield run
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


def publish(gpg, top, suite, signers, packages):
    """`packages` has each one's files. A text among them is a link."""
    stanzas, architecture = [], apt.host_architecture()
    for name, files in packages.items():
        tree, deb = top / "trees" / suite / name, top / f"{name}-{suite}.deb"
        control = f"Package: {name}\nVersion: 1-1\nArchitecture: all\nMaintainer: none\nDescription: none\n"
        for path, content in (files | {"DEBIAN/control": control.encode()}).items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).symlink_to(content) if isinstance(content, str) else (tree / path).write_bytes(content)
        subprocess.run(["dpkg-deb", "-Znone", "--build", tree, deb], check=True, stdout=subprocess.DEVNULL)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        stanzas.append(f"{control}SHA256: {digest}\nSize: {deb.stat().st_size}\nFilename: {deb.name}\n")
    index, name = "\n".join(stanzas).encode(), f"main/binary-{architecture}/Packages"
    (top / "dists" / suite / name).parent.mkdir(parents=True)
    (top / "dists" / suite / name).write_bytes(index)
    release = f"Suite: {suite}\nDate: Wed, 01 Jan 2020 00:00:00 UTC\nComponents: main\nArchitectures: {architecture}\n"
    release += f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n"
    signed = gpg(*(f"--local-user=key-{signer}" for signer in signers), "--clearsign", text=release)
    (top / "dists" / suite / "InRelease").write_bytes(signed)


@pytest.fixture
def fetch_on_ubuntu(gpg, tmp_path, monkeypatch):
    def keyring(names):
        keys = gpg("--export", *(f"key-{name}" for name in names))
        return {f"{KEYRING}.pgp": keys, f"{KEYRING}.gpg": "debian-archive-keyring.pgp"}

    def fetch(forged=None, installed=None):
        for suite, (signers, keys) in DEBIAN.items():
            packages = {"debian-archive-keyring": keyring(keys), "tool": {"tool": suite.encode()}}
            publish(gpg, tmp_path / "debian", suite, ["stranger"] if suite == forged else signers, packages)
        template = f"BaseURI: file:{tmp_path}/security/\n\nSuite: stable\nBaseURI: file:{tmp_path}/debian/\n".encode()
        # Both spellings occur.
        name = f"usr/share/python-apt/templates/{'Debian' if installed else 'debian'}.info"
        packages = {"debian-archive-keyring": keyring(["11"]), "python-apt-common": {name: template}}
        publish(gpg, tmp_path / "ubuntu", "noble", ["stranger" if forged == "noble" else "ubuntu"], packages)
        if installed:
            shutil.copytree(tmp_path / "ubuntu/trees/noble/python-apt-common", host, dirs_exist_ok=True)
            shutil.copytree(tmp_path / f"debian/trees/{installed}/debian-archive-keyring", host, dirs_exist_ok=True)
            shutil.rmtree(tmp_path / "ubuntu")
        return (parts.fetch("tool").root / "tool").read_text()

    host = tmp_path / "host"
    for folder in ("lists", "trusted.gpg.d"):
        (host / folder).mkdir(parents=True)
    (host / "trusted.gpg.d/ubuntu.gpg").write_bytes(gpg("--export", "key-ubuntu"))
    (host / "sources.list").write_text(f"deb file:{tmp_path}/ubuntu noble main\n")
    (host / "status").touch()
    settings = "".join(f'Dir::{name} "{host}";' for name in ("Etc", "State", "Cache"))
    settings += f'Dir::State::status "{host}/status"; APT::Update::Pre-Invoke {{ "touch {host}/hook"; }};\n'
    (host / "config").write_text(settings)
    monkeypatch.setenv("APT_CONFIG", str(host / "config"))
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path / "cache"))
    for name in ("RVJDK_DEBIAN_MIRROR", "RVJDK_DEBIAN_KEYRING"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "VERSION_CODENAME": "noble"})
    monkeypatch.setattr(origin, "_HOST_ROOT", host)
    monkeypatch.setattr(parts, "spec", lambda *_: parts.Spec("the tool", ["forky"], "host", ["tool"]))
    yield fetch
    assert not (host / "hook").exists() and not list((host / "lists").iterdir())


def test_the_mirror_and_old_keys_come_from_the_hosts_archive_and_newer_keys_from_debians(fetch_on_ubuntu, capsys):
    assert "python-apt-common" in origin.describe()
    assert fetch_on_ubuntu() == "forky"
    said = capsys.readouterr().err
    assert "/debian/, as this system's python-apt-common says" in said
    assert said.index("this system's debian-archive") < said.index("Debian bookworm's") < said.index("Debian trixie's")


def test_installed_packages_are_enough_and_current_keys_are_not_replaced(fetch_on_ubuntu, capsys):
    assert fetch_on_ubuntu(installed="trixie") == "forky"
    assert "newer keys" not in capsys.readouterr().err


@pytest.mark.parametrize(("forged", "installed"), [("noble", None), ("bookworm", "bullseye"), ("forky", "trixie")])
def test_a_stranger_in_the_chain_is_refused(fetch_on_ubuntu, forged, installed):
    """The chain begins with the keys that should have signed the forged suite."""
    with pytest.raises(HarnessError, match=r"not signed|NO_PUBKEY|signature|cannot get this system's package"):
        fetch_on_ubuntu(forged, installed)
    assert parts.cached("tool") is None
