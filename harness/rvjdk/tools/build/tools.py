"""The programs that OpenJDK's build runs, as one folder for the PATH."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.tools.debian import parts

TARGET = "riscv64-linux-gnu"
_AS_THEY_ARE = ("ar", "as", "ccache", "gawk", "ld", "m4", "nm", "objcopy", "strip", "unzip", "zip")


@dataclass(frozen=True)
class Tools:
    folder: Path
    sysroot: Path
    libraries: Path

    def isolated(self, *command: str | Path) -> list[str | Path]:
        """`command` in an environment of its own: configure and make read CFLAGS, MAKEFLAGS and many more."""
        settings = {
            "PATH": f"{self.folder}:/usr/bin:/bin",
            "HOME": self.folder,
            "LC_ALL": "C.UTF-8",
            "CCACHE_DIR": area() / "ccache",
            "CCACHE_MAXSIZE": "4G",
        }
        return ["env", "-i", *(f"{name}={value}" for name, value in settings.items()), *command]


def area() -> Path:
    """The part of the cache that holds builds."""
    return cache.root() / "build"


def require_plain(path: Path, what: str, remedy: str, project: str = "OpenJDK") -> None:
    """Makefiles pass paths to make, sed and the shell unquoted."""
    if found := re.search(r"[^A-Za-z0-9_./+-]", str(path)):
        raise BadInput(f"{project}'s makefiles cannot take {found[0]!r} in {what}: {remedy} (it is {path})")


def fetch() -> Tools:
    make = shutil.which("make")
    if not make:
        raise HarnessError("make is not on the PATH, and the JDK is built with it")
    cache.hold(area() / "ccache")
    host, cross = parts.fetch("build-tools").root, parts.fetch("cross-gxx").root
    links = {name: host / "usr/bin" / name for name in _AS_THEY_ARE}
    links |= dict.fromkeys(("make", "gmake"), Path(make).resolve())
    links |= {path.name.removesuffix("-14"): path for path in sorted(cross.glob(f"usr/bin/{TARGET}-*"))}
    scripts = _compilers(host) | _autoconf(host)
    scripts["file"] = script([host / "usr/bin/file"], {"MAGIC": host / "usr/lib/file/magic.mgc"})

    def fill(folder: Path) -> None:
        for name, target in links.items():
            (folder / name).symlink_to(target)
        for name, text in scripts.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        macros = (host / "usr/share/autoconf/autom4te.cfg").read_text()
        (folder / "autom4te.cfg").write_text(macros.replace("/usr/share/", f"{host}/usr/share/"))

    # configure records where it found each tool, so a folder's contents never change.
    folder = cache.build_once(area() / f"tools-{cache.key_of(links, scripts)}", fill)
    return Tools(folder, cross, parts.fetch("build-libraries").root)


def _compilers(host: Path) -> dict[str, str]:
    compilers = {"cc": "gcc-14", "gcc": "gcc-14", "g++": "g++-14"}
    return {name: host_compiler(host, real) for name, real in compilers.items()}


def host_compiler(host: Path, name: str) -> str:
    """A script for a compiler of the part at `host`. What it builds, such as adlc, runs on the part's C library."""
    libraries = next(host.glob("usr/lib/*/libc.so.6")).parent
    loader = next(libraries.glob("ld-linux*"))
    linking = f"-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath={libraries}"
    return script([host / "usr/bin" / name, f"--sysroot={host}", f"-B{host}/usr/bin/", linking], {})


def _autoconf(host: Path) -> dict[str, str]:
    """autoconf and autom4te are Perl scripts that name /usr, but they take each place from a variable too."""
    macros = host / "usr/share/autoconf"
    modules = [
        *host.glob("usr/lib/*/perl-base"),
        *host.glob("usr/lib/*/perl/5*"),
        *host.glob("usr/share/perl/5*"),
    ]
    settings: dict[str, str | Path] = {
        "PERL5LIB": os.pathsep.join(sorted(map(str, modules))),
        "autom4te_perllibdir": macros,
        "AC_MACRODIR": macros,
        "trailer_m4": macros / "autoconf/trailer.m4",
        "M4": host / "usr/bin/m4",
        "AUTOM4TE": "autom4te",
    }
    perl = host / "usr/bin/perl"
    return {
        "autoconf": script([perl, host / "usr/bin/autoconf"], settings),
        "autom4te": script([perl, host / "usr/bin/autom4te"], {}, 'export AUTOM4TE_CFG="$0.cfg"\n'),
    }


def script(command: process.Command, settings: Mapping[str, object], prelude: str = "") -> str:
    exports = "".join(f"export {name}={shlex.quote(str(value))}\n" for name, value in settings.items())
    return f'#!/bin/sh\n{prelude}{exports}exec {shlex.join(map(str, command))} "$@"\n'
