"""Parts: sets of Debian packages, described in parts.toml and unpacked into the cache."""

import fnmatch
import functools
import json
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rvjdk.base import cache, contents, process, ui
from rvjdk.base.errors import HarnessError
from rvjdk.tools.debian import apt, elf, launchers, origin, relocate


class NotInDebian(HarnessError):
    """No suite offers this part, or not in the version asked for."""


@dataclass(frozen=True)
class Spec:
    """One entry of parts.toml, which explains the fields."""

    title: str
    suites: list[str]
    architecture: str
    packages: list[str]
    tested: str = ""
    dependencies: bool = False
    only: str = "*"
    without: list[str] = field(default_factory=list)
    programs: bool = False
    keep: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    spare: list[str] = field(default_factory=list)
    within: str = ""
    follows: str = ""
    launchers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    """`root` holds the unpacked packages or, for a source package, its files as downloaded."""

    root: Path
    suite: str
    version: str


def upstream_version(debian_version: str) -> str:
    """`1:11.1.4+ds-1~bpo13+2` gives `11.1.4+ds`."""
    return re.sub(r"^\d+:|-[^-]*$", "", debian_version)


@functools.cache
def _entries() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("parts.toml").read_text())


@functools.cache
def spec(name: str, release: int | None = None) -> Spec:
    entry = dict(_entries()[name])
    entry["title"] = entry["title"].format(release=release)
    entry["packages"] = [package.format(release=release) for package in entry["packages"]]
    if isinstance(entry.get("tested"), dict):
        entry["tested"] = entry["tested"].get(str(release), "")
    return Spec(**entry)


def cached(name: str, release: int | None = None, version: str = "") -> Part | None:
    """The part, if it is in the cache and undamaged. Uses no network."""
    name = _in_use(name, release)
    folder = folder_of(name, release, version)
    if not cache.is_usable(folder, functools.partial(_inspect, spec(name, release))):
        return None
    return _part_in(folder)


def is_there(name: str, release: int | None = None) -> bool:
    """Quicker than `cached`, since it does not look for damage."""
    return cache.hold(folder_of(_in_use(name, release), release, ""))


def is_damaged(name: str, release: int | None = None) -> bool:
    return is_there(name, release) and cached(name, release) is None


def fetch(name: str, release: int | None = None, version: str = "") -> Part:
    """The part, from the cache or else from Debian. `version` asks for exactly that upstream version."""
    name = _in_use(name, release)
    folder, wanted = folder_of(name, release, version), spec(name, release)

    def install(side: Path) -> None:
        _install(_with_likeliest_suite_first(wanted, release), version, side, folder)

    return _part_in(cache.build_once(folder, install, inspect=functools.partial(_inspect, wanted)))


def _in_use(name: str, release: int | None) -> str:
    larger = spec(name, release).within
    return larger if larger and cache.hold(folder_of(larger, release, "")) else name


def _with_likeliest_suite_first(wanted: Spec, release: int | None) -> Spec:
    """Each suite that is tried in vain costs an index of 10 MB."""
    if wanted.follows and (leader := cached(wanted.follows, release)):
        return replace(wanted, suites=sorted(wanted.suites, key=lambda suite: suite != leader.suite))
    return wanted


def _part_in(folder: Path) -> Part:
    manifest = json.loads((folder / "part.json").read_text())
    return Part(folder / "root", manifest["suite"], manifest["version"])


def _inspect(wanted: Spec, folder: Path) -> None:
    """What can be told of a part that was fetched before the cache kept records."""
    try:
        root = _part_in(folder).root
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise contents.Damaged("part.json is unreadable") from error
    for pattern in wanted.holds or ["*"]:
        if not any(path.exists() for path in root.glob(pattern)):
            raise contents.Damaged(f"root/{pattern} is missing")
    for pattern in wanted.holds:
        for file in root.glob(pattern):
            if file.is_file() and _is_cut_short(file):
                raise contents.Damaged(f"{file.relative_to(folder)} is cut short")


def _is_cut_short(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(len(elf.MAGIC))
    if start == elf.MAGIC:
        return not elf.is_whole(file)
    return len(start) < len(elf.MAGIC) or not any(start)


def folder_of(name: str, release: int | None, version: str) -> Path:
    wanted = spec(name, release)
    # A program names its loader by an absolute path, so a cache that was moved fetches it again.
    place = str(cache.root()) if wanted.programs else ""
    key = cache.key_of(wanted.packages, wanted.without, wanted.keep, wanted.drop, version, place)
    return cache.root() / "parts" / f"{name}{release or ''}-{key}"


def _install(wanted: Spec, version: str, side: Path, final: Path) -> None:
    root = side / "root"
    root.mkdir()
    downloads = root if wanted.architecture == "source" else side / "downloads"
    downloads.mkdir(exist_ok=True)
    suite, packages = _download(wanted, version, downloads)
    found = upstream_version(packages[0].version)
    if wanted.tested and not re.match(rf"{re.escape(wanted.tested)}(?!\d)", found):
        ui.notice(f"Debian has moved on: {wanted.title} is now {found}; rvjdk was tested with {wanted.tested}.")
    if downloads != root:
        archives = sorted(downloads.glob("*.deb"))
        with ui.progress(f"Unpacking {wanted.title}", len(archives)) as update:
            for done, archive in enumerate(archives, 1):
                _unpack(archive, root, wanted)
                update(done)
            relocate.fix_symlinks(root)
            if wanted.programs:
                relocate.use_own_libraries(root, final / "root")
            launchers.write(root, final / "root", wanted.launchers)
        shutil.rmtree(downloads)
    versions = {package.name: package.version for package in packages}
    manifest = {"format": 1, "suite": suite, "version": packages[0].version, "packages": versions}
    (side / "part.json").write_text(json.dumps(manifest, indent=1))


def _download(wanted: Spec, version: str, folder: Path) -> tuple[str, list[apt.Package]]:
    architecture = apt.host_architecture() if wanted.architecture == "host" else wanted.architecture
    offered: list[str] = []
    causes: dict[str, str] = {}
    failed: list[str] = []
    archive = origin.find()
    for suite in wanted.suites:
        # A backport depends on packages of the release that it was made for.
        suites = [suite, suite.removesuffix("-backports")] if wanted.dependencies else [suite]
        index = apt.Index(archive, list(dict.fromkeys(suites)), architecture)
        try:
            index.update()
            if packages := _choose(index, wanted, version):
                index.download(packages, folder, wanted.title)
                for name in failed:
                    ui.notice(f"Took {wanted.title} from {suite}, since {name} failed: {causes[name]}")
                return suite, packages
            offered += index.versions(wanted.packages[0])
            causes[suite] = "does not have it"
        except HarnessError as error:
            causes[suite] = str(error)
            failed.append(suite)
            shutil.rmtree(folder)
            folder.mkdir()
    if failed:
        # The suite that failed may well have the part, so this is no `NotInDebian`.
        alike = {cause: [suite for suite in causes if causes[suite] == cause] for cause in causes.values()}
        each = "; ".join(f"{', '.join(suites)}: {cause}" for cause, suites in alike.items())
        raise HarnessError(f"cannot fetch {wanted.title}: {each}")
    instead = f" in version {version}, only in {', '.join(sorted(set(offered)))}" if version and offered else ""
    raise NotInDebian(f"Debian ({', '.join(wanted.suites)}) does not have {wanted.title}{instead}")


def _choose(index: apt.Index, wanted: Spec, version: str) -> list[apt.Package]:
    """The packages to download, or none if the index lacks one of them."""
    versions = {name: index.versions(name) for name in wanted.packages}
    first = wanted.packages[0]
    versions[first] = [v for v in versions[first] if version in ("", upstream_version(v))]
    if not all(versions.values()):
        return []
    packages = [apt.Package(name, found[0]) for name, found in versions.items()]
    if wanted.dependencies:
        packages += [
            package
            for package in index.with_dependencies(wanted.packages)
            if package.name not in versions
            and fnmatch.fnmatch(package.name, wanted.only)
            and not any(fnmatch.fnmatch(package.name, pattern) for pattern in (*wanted.without, *wanted.spare))
        ]
    return packages


def _unpack(archive: Path, root: Path, wanted: Spec) -> None:
    tar = ["tar", "--extract", "--no-same-owner", "--wildcards"]
    tar += [f"--exclude={pattern}" for pattern in (*wanted.drop, *(one for one in wanted.spare if "/" in one))]
    if wanted.keep:
        # It stops at the last of these, so the rest of the archive is not even decompressed.
        tar.append("--occurrence")
    with (
        process.supervised(["dpkg-deb", "--fsys-tarfile", archive], stdout=subprocess.PIPE) as source,
        process.supervised([*tar, *wanted.keep], stdin=source.stdout, stderr=subprocess.PIPE, cwd=root) as sink,
    ):
        complaint = sink.communicate()[1].decode(errors="replace").partition("\n")[0]
        if sink.returncode != 0:
            raise HarnessError(f"cannot unpack {archive.name}: {complaint}")
