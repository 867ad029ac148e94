"""apt-get with a state folder of its own: any suite and architecture, no root, signatures checked."""

import functools
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring, remove_tree
from rvjdk.tools.debian import hostsources

_DEFAULT_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# How to reach the mirror carries over from the host. Its hooks and its trust settings do not.
_NETWORK_SETTING = re.compile(r"Acquire::(https?::|ftp::|Retries |ForceIPv|Check-Valid-Until |Check-Date )", re.I)
_INDEX_LIFETIME = 600


@dataclass(frozen=True)
class Package:
    name: str
    version: str


@functools.cache
def host_architecture() -> str:
    _require_apt()
    return process.check(["dpkg", "--print-architecture"]).strip()


def mirror() -> str:
    """$RVJDK_DEBIAN_MIRROR, or the Debian archive that the host's apt uses."""
    if chosen := os.environ.get("RVJDK_DEBIAN_MIRROR", "").strip():
        if re.search(r"\s", chosen):
            raise BadInput(f"RVJDK_DEBIAN_MIRROR must be one URL, not {chosen!r}")
        return chosen
    _require_apt()
    if found := hostsources.debian_mirror():
        return found
    raise BadInput("this host's apt has no Debian mirror: set RVJDK_DEBIAN_MIRROR to the URL of one")


def network_settings() -> list[str]:
    return list(filter(_NETWORK_SETTING.match, process.check(["apt-config", "dump"]).splitlines()))


def keyring() -> Path:
    path = Path(os.environ.get("RVJDK_DEBIAN_KEYRING") or _DEFAULT_KEYRING).absolute()
    if not path.is_file():
        raise BadInput(f"no keyring at {path}: install debian-archive-keyring or set RVJDK_DEBIAN_KEYRING")
    return path


def _require_apt() -> None:
    for tool in ("apt-get", "dpkg", "dpkg-deb"):
        if not shutil.which(tool):
            raise HarnessError(f"{tool} is not on the PATH, and rvjdk fetches its tools with it")


class Index:
    """The package list of some suites for one architecture, or their source list (`source`)."""

    def __init__(self, suites: Sequence[str], architecture: str) -> None:
        self.suites = suites
        self.architecture = architecture
        self.folder = cache.root() / "apt" / f"{'+'.join(suites)}-{architecture}-{cache.key_of(mirror())}"
        self._env = {"APT_CONFIG": str(self.folder / "apt.conf")}

    @contextmanager
    def opened(self) -> Iterator["Index"]:
        """Lock the index and bring it up to date."""
        with cache.locked(self.folder):
            stamp = self.folder / "updated"
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > _INDEX_LIFETIME:
                self._configure()
                with ui.progress(f"Reading Debian's index of {self.suites[0]} ({self.architecture})"):
                    self._apt(["apt-get", "update", "--error-on=any"], "read Debian's package index")
                stamp.touch()
            yield self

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
        (self.folder / "status").touch()
        is_source = self.architecture == "source"
        architecture = host_architecture() if is_source else self.architecture
        # A sources.list option cannot hold a space, so the keyring is trusted through a folder instead.
        trusted = self.folder / "trusted"
        remove_tree(trusted)
        trusted.mkdir()
        shutil.copyfile(keyring(), trusted / ("debian.asc" if keyring().suffix == ".asc" else "debian.gpg"))
        kind = "deb-src" if is_source else "deb"
        (self.folder / "sources.list").write_text("".join(f"{kind} {mirror()} {s} main\n" for s in self.suites))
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
        lines = [f'{name} "{value}";' for name, value in settings.items()]
        lines += network_settings()
        (self.folder / "apt.conf").write_text("\n".join(lines) + "\n")
