"""The JDK under test: from `--jdk` to a folder that is known to hold a riscv64 HotSpot."""

import functools
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

from rvjdk.base import cache, inventory, process, pruning, ui, userfiles
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import swallowed
from rvjdk.tools import class_library, failed_build, toolchain
from rvjdk.tools.debian import elf, parts
from rvjdk.tools.stamps import Stamps

DEFAULT = "26"
OLDEST_RELEASE = 21
_LIBJVM = "lib/server/libjvm.so"
# `build-jdk` links these from Debian's JDK into each JDK that it makes.
_LINKED_BY_BUILDS = ("bin/java", "lib/modules")
# Where a JDK may lie below the folder given: a tarball's top folder, a build folder, a source tree.
_NESTED = ("", "images/jdk/", "jdk/", "*/", "build/*riscv64*/images/jdk/", "usr/lib/jvm/*/")


class _BuildRecord(TypedDict, total=False):
    test_root: str | None
    compiled_in: str
    class_library: str
    patches: list[str]
    debug: bool


@dataclass(frozen=True)
class Jdk:
    argument: str
    """The `--jdk` value that gives this JDK again, from any folder."""
    home: Path
    version: str
    release: int
    source_version: str
    """The upstream version of the Debian source package that would match it."""
    identity: str
    """A key for the JVM and the class library, the same on every host."""
    fingerprint: str
    """A key for this very copy."""
    classes: str
    """A key for the class library alone."""
    stamps: Stamps | None = field(default=None, compare=False, repr=False)

    def is_unchanged(self) -> bool:
        """Whether the JVM, the class library and the launcher have been those of `identity` all along."""
        return self.stamps is None or self.stamps.hold()

    @property
    def java(self) -> Path:
        return self.home / "bin/java"

    @property
    def libjvm(self) -> Path:
        return self.home / _LIBJVM

    @property
    def is_fetched(self) -> bool:
        """Whether it was asked for by its release, and so came from Debian."""
        return self.argument.isdigit()

    @property
    def build_record(self) -> dict[str, Any]:
        """What `build-jdk` noted, if it made this JDK."""
        return _build_record(self.home)

    @property
    def own_tests(self) -> Path | None:
        """The source tree that `build-jdk --source` made this JDK from."""
        tree = self.build_record.get("test_root")
        return Path(tree) if tree else None


def _build_record(home: Path) -> dict[str, Any]:
    file = home / "rvjdk-build.json"
    if not file.exists():
        return {}
    record = userfiles.read_json(file, dict[str, Any], "build record", newest_format=1)
    userfiles.converted(record, _BuildRecord, f"{file} is not a valid build record")
    return record


def resolve(argument: str) -> Jdk:
    """A folder, a tarball, a release number or `patched`."""
    text = argument.strip()
    if not text:
        raise failed_build.error_for_empty_jdk()
    if is_from_debian(text):
        return _from_debian(int(text))
    if text.lower() == "patched":
        from rvjdk.tools.build import patched_jdk

        return _inspect("patched", patched_jdk())
    path = Path(argument if Path(argument).exists() else text).expanduser().absolute()
    # It may be one that `build-jdk` made.
    cache.hold(Path(os.path.realpath(path)))
    if not path.exists():
        raise BadInput(f"--jdk {argument!r}: no such folder or file, and not a release number or `patched`")
    return _inspect(str(path), _find_home(path if path.is_dir() else _unpack(path), path))


def is_from_debian(argument: str | None) -> bool:
    """Whether this `--jdk` is a release number, or is not given."""
    return argument is None or bool(re.fullmatch(r"[0-9]{1,9}", argument.strip()))


def is_findable(argument: str) -> bool:
    """False for a `--jdk` that names nothing."""
    text = argument.strip()
    is_path = os.path.lexists(argument) or os.path.lexists(Path(text).expanduser())
    return bool(text) and (is_from_debian(text) or text.lower() == "patched" or is_path)


def fetch_programs(argument: str | None) -> None:
    """For a user's own code, which may start javac or jcmd. Otherwise Debian's JRE is enough, at a third of the size.

    Call it before `resolve`. Without the network, a JRE that is in the cache still serves.
    """
    if is_from_debian(argument) and (release := int(argument or DEFAULT)) >= OLDEST_RELEASE:
        try:
            parts.fetch("jdk", release)
        except HarnessError as error:
            if parts.is_there("jre", release):
                ui.notice(f"Going on with the JRE, which has no javac or jcmd: {error}")
            elif not isinstance(error, parts.NotInDebian):
                raise


@functools.cache
def sysroot(jdk: Jdk) -> Path:
    """The riscv64 libraries that this JDK runs on: stable's, unless it needs newer symbols."""
    stable = parts.fetch("sysroot").root
    libraries = [next(stable.glob(f"usr/lib/*/{name}")) for name in ("libc.so.6", "libm.so.6", "libstdc++.so.6")]
    offered = {version for library in libraries for version in _symbol_versions(library, needed=False)}
    needed = {v for v in _symbol_versions(jdk.home / _LIBJVM, needed=True) if v.startswith(("GLIBC", "CXXABI"))}
    return stable if needed <= offered else parts.fetch("sysroot-next").root


def _symbol_versions(library: Path, *, needed: bool) -> set[str]:
    try:
        with library.open("rb") as stream:
            section = ELFFile(stream).get_section_by_name(".gnu.version_r" if needed else ".gnu.version_d")
            if not isinstance(section, GNUVerNeedSection | GNUVerDefSection):
                return set()
            return {name.name for _, names in section.iter_versions() for name in names}
    except (ELFError, ValueError, OverflowError) as error:
        raise BadInput(f"{library} is damaged: {error}") from error


def _from_debian(release: int) -> Jdk:
    if release < OLDEST_RELEASE:
        raise BadInput(f"JDK {release} is too old: rvjdk checks JDK {OLDEST_RELEASE} and later")
    try:
        part = parts.fetch("jre", release)
    except parts.NotInDebian as error:
        raise BadInput(f"{error}: choose another release, or give a folder or a tarball") from error
    return _inspect(str(release), toolchain.java_home_in(part.root), parts.upstream_version(part.version))


def default() -> Jdk:
    """JDK 26 or, once Debian has dropped it, the next release that Debian has."""
    releases = range(int(DEFAULT), int(DEFAULT) + 8)
    at_hand = next((release for release in releases if parts.cached("jre", release)), None)
    for release in [at_hand] if at_hand else releases:
        try:
            parts.fetch("jre", release)
        except parts.NotInDebian as error:
            swallowed(error)
            continue
        if release != releases[0]:
            ui.notice(f"Debian has moved on: using JDK {release} in place of {DEFAULT}.")
        return _from_debian(release)
    return _from_debian(releases[0])


def nearest_in_debian(release: int) -> Jdk:
    """Debian's build of this release or, if it has none, of the nearest. Of two as near, the later."""
    candidates = range(max(OLDEST_RELEASE, release - 4), release + 5)
    for candidate in sorted(candidates, key=lambda candidate: (abs(candidate - release), -candidate)):
        try:
            parts.fetch("jre", candidate)
        except parts.NotInDebian as error:
            swallowed(error)
            continue
        return _from_debian(candidate)
    return default()


def _unpack(tarball: Path) -> Path:
    def extract(folder: Path) -> None:
        with ui.progress(f"Unpacking {tarball.name}"):
            listing = process.run(["tar", "--list", "--absolute-names", "--force-local", "--file", tarball])
            if listing.status != 0:
                raise BadInput(f"{tarball} is not a whole tar archive: {listing.last_lines(2)}")
            for name in listing.output.splitlines():
                if name.startswith("/") or ".." in name.split("/"):
                    raise BadInput(f"{tarball} has a path outside itself: {name}")
            process.check(["tar", "--extract", "--no-same-owner", "--force-local", "--file", tarball], cwd=folder)
        # A few minutes of a script can unpack gigabytes, so these do not wait for the hourly ageing.
        pruning.age(inventory.TARBALLS)

    return cache.build_once(cache.root() / "tarballs" / cache.key_of_files([tarball]), extract)


def _find_home(folder: Path, given: Path) -> Path:
    for pattern in _NESTED:
        homes = sorted({java.parent.parent.resolve() for java in folder.glob(f"{pattern}bin/java")})
        if len(homes) > 1:
            raise BadInput(f"{given} holds several JDKs, so name one: {', '.join(map(str, homes))}")
        if homes:
            return homes[0]
    advice = "; give a tree as --source, and rvjdk builds it" if (folder / "src/hotspot").is_dir() else ""
    raise BadInput(f"{given} is not a JDK: it has no bin/java{advice}")


def _require_riscv_program(home: Path, name: str) -> None:
    try:
        with (home / name).open("rb") as stream:
            start = stream.read(len(elf.MAGIC))
            if any(start) and not elf.MAGIC.startswith(start):
                raise BadInput(f"{home} is not a riscv64 JDK: {name} is not a Linux program")
            if not elf.is_whole(home / name):
                raise BadInput(f"{home / name} is cut short or damaged: is it still being copied?")
            machine = ELFFile(stream).get_machine_arch()
    except OSError as error:
        raise BadInput(f"{home} is not a HotSpot server JDK: {name}: {error.strerror}") from error
    if machine != "RISC-V":
        raise BadInput(f"{home} is not a riscv64 JDK: {name} is for {machine.replace('x64', 'x86-64')}")


def _stamps(home: Path) -> Stamps:
    is_cached = home.is_relative_to(cache.root())
    present = [name for name in _LINKED_BY_BUILDS if (home / name).exists()]
    shared = [name for name in present if is_cached or (home / name).stat().st_nlink > 1]
    watched = (_LIBJVM, *_LINKED_BY_BUILDS, *class_library.compile_markers(home))
    # Nobody renames the cache's folders, and Docker's file system changes their ctime when it makes a hard link.
    return Stamps(home, watched, shared, may_move=not is_cached)


def _inspect(argument: str, home: Path, source_version: str = "") -> Jdk:
    stamps = _stamps(home)
    for name in ("bin/java", _LIBJVM):
        _require_riscv_program(home, name)
    _build_record(home)
    if not (home / "conf/security/java.security").is_file():
        raise BadInput(f"{home} lacks conf/security/java.security (Debian's packages link it into /etc)")
    release = userfiles.read_bytes(home / "release").decode("utf-8-sig", errors="replace")
    settings = dict(re.findall(r'^(\w+)="(.*)"', release, re.M))
    version = settings.get("JAVA_RUNTIME_VERSION") or settings.get("JAVA_VERSION", "")
    if not (number := re.match(r"[0-9]{1,9}(?![0-9])", version)):
        raise BadInput(f"{home} is a JDK of no known version: its `release` file gives no JAVA_VERSION")
    if int(number[0]) < OLDEST_RELEASE:
        raise BadInput(f"{home} is JDK {version}; rvjdk checks {OLDEST_RELEASE} and later")
    # Debian writes 27-ea+34 as 27~34ea.
    upstream = re.match(r"[\d.]+(\+\d+|~\d+ea)?", re.sub(r"-ea\+(\d+)", r"~\1ea", version))
    assert upstream is not None
    modules = (home / "lib/modules").stat() if (home / "lib/modules").exists() else (home / "release").stat()
    classes = class_library.content_key(home)
    identity = cache.key_of(cache.key_of_files([home / _LIBJVM]), version, classes)
    fingerprint = cache.key_of(identity, str(home), modules.st_mtime_ns)
    if not stamps.hold():
        raise HarnessError(f"{home} changed while rvjdk was reading it: wait for its build or copy to end")
    return Jdk(
        argument, home, version, int(number[0]), source_version or upstream[0], identity, fingerprint, classes, stamps
    )
