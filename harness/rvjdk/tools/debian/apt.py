"""apt-get with a state folder of its own: any suite and architecture, no root, signatures checked."""

import functools
import os
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring, remove_tree

SIGNATURES = "signatures"
"""In place of an architecture: no list, so that an update only checks the suites' signatures."""
# How to reach the mirror carries over from the host. Its hooks and its trust settings do not.
_NETWORK_SETTING = re.compile(r"Acquire::(https?::|ftp::|Retries |ForceIPv|Check-Valid-Until |Check-Date )", re.I)
_INDEX_LIFETIME = 600


@dataclass(frozen=True)
class Archive:
    url: str
    keyring: Path


@dataclass(frozen=True)
class Package:
    name: str
    version: str


@functools.cache
def host_architecture() -> str:
    require()
    return process.check(["dpkg", "--print-architecture"]).strip()


def network_settings() -> list[str]:
    return list(filter(_NETWORK_SETTING.match, process.check(["apt-config", "dump"]).splitlines()))


def require() -> None:
    for tool in ("apt-get", "dpkg", "dpkg-deb"):
        if not shutil.which(tool):
            raise HarnessError(f"{tool} is not on the PATH, and rvjdk fetches its tools with it")


class Index:
    """The package list of some suites for one architecture, their source list (`source`), or `SIGNATURES`."""

    def __init__(self, archive: Archive, suites: Sequence[str], architecture: str) -> None:
        self.archive = archive
        self.suites = suites
        self.architecture = architecture
        # What other keys vouched for does not count.
        key = cache.key_of(archive.url, cache.key_of(archive.keyring.read_bytes()))
        self.folder = cache.root() / "apt" / f"{'+'.join(suites)}-{architecture}-{key}"
        self._env = {"APT_CONFIG": str(self.folder / "apt.conf")}

    def update(self) -> None:
        """Others may go on reading the index meanwhile, since apt replaces each of its files whole."""
        with cache.locked(self.folder, quiet=True):
            stamp = self.folder / "updated"
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > _INDEX_LIFETIME:
                self._configure()
                title = f"Reading Debian's index of {self.suites[0]} ({self.architecture})"
                with ui.progress(title, quiet=self.architecture == SIGNATURES):
                    self._apt(["apt-get", "update", "--error-on=any"], "read Debian's package index")
                stamp.touch()

    def versions(self, name: str) -> list[str]:
        """The versions on offer, newest first."""
        rows = [line.split("|") for line in self._apt(["apt-cache", "madison", name], "search").splitlines()]
        return [row[1].strip() for row in rows if len(row) == 3 and row[0].strip() == name]

    def with_dependencies(self, names: Sequence[str]) -> list[Package]:
        command = [
            "apt-get",
            "install",
            "--simulate",
            "--no-install-recommends",
            "-t",
            self.suites[0],
            *names,
        ]
        plan = self._apt(command, f"resolve {', '.join(names)}")
        return [Package(*found) for found in re.findall(r"^Inst ([^\s:]+)\S* \((\S+)", plan, re.M)]

    def download(self, packages: Sequence[Package], folder: Path, title: str) -> None:
        """Download into the empty `folder`. apt checks each file against the signed index."""
        verb = ["source", "--download-only", "--only-source"] if self.architecture == "source" else ["download"]
        command = ["apt-get", *verb, *(f"{package.name}={package.version}" for package in packages)]
        listing = self._apt([*command, "--print-uris"], f"locate {title}", cwd=folder)
        size = sum(int(found) for found in re.findall(r"^'\S+' \S+ (\d+)", listing, re.M))
        with ui.progress(f"Fetching {title} ({size / 1e6:.0f} MB)", size) as update:

            def tick() -> None:
                with ignoring(FileNotFoundError):
                    update(sum(file.stat().st_size for file in folder.iterdir()))

            self._apt(command, f"download {title}", cwd=folder, tick=tick)

    def _apt(self, command: list[str], purpose: str, **options: object) -> str:
        try:
            return process.check(command, env=self._env, **options)
        except HarnessError as error:
            (self.folder / "updated").unlink(missing_ok=True)
            raise HarnessError(f"cannot {purpose}: {error}") from error

    def _configure(self) -> None:
        for name in ("lists/partial", "archives/partial", "empty"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        _write(self.folder / "status", "")
        is_source = self.architecture == "source"
        architecture = host_architecture() if is_source or self.architecture == SIGNATURES else self.architecture
        # A sources.list option cannot hold a space, so the keyring is trusted through a folder instead.
        trusted = self.folder / "trusted"
        remove_tree(trusted)
        trusted.mkdir()
        keyring = self.archive.keyring
        shutil.copyfile(keyring, trusted / ("debian.asc" if keyring.suffix == ".asc" else "debian.gpg"))
        kind = "deb-src" if is_source else "deb"
        sources = "".join(f"{kind} {self.archive.url} {suite} main\n" for suite in self.suites)
        _write(self.folder / "sources.list", sources)
        empty = self.folder / "empty"
        settings = {
            "Dir::State": self.folder,
            "Dir::State::status": self.folder / "status",
            "Dir::Cache": self.folder,
            "Dir::Log": self.folder,
            "Dir::Etc::sourcelist": self.folder / "sources.list",
            "Dir::Etc::trustedparts": trusted,
            **{f"Dir::Etc::{name}": empty for name in ("parts", "sourceparts", "preferencesparts")},
            **{f"Dir::Etc::{name}": empty / "none" for name in ("main", "trusted", "preferences")},
            "Dir::Cache::srcpkgcache": "",
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
            "Debug::NoLocking": "true",
        }
        if self.architecture == SIGNATURES:
            settings |= {"Acquire::IndexTargets::deb::Packages::DefaultEnabled": "false", "Acquire::Retries": "1"}
        lines = [f'{name} "{value}";' for name, value in settings.items()]
        lines += network_settings()
        _write(self.folder / "apt.conf", "\n".join(lines) + "\n")


def _write(file: Path, text: str) -> None:
    """apt's binary cache is made again whenever one of these files has a new date."""
    if not file.exists() or file.read_bytes() != os.fsencode(text):
        cache.write_atomically(file, os.fsencode(text))
