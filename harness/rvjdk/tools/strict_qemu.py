"""Builds the strict QEMU: Debian's source with the series in qemu/patches/, and our plugins beside it."""

import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import cache, process, resources, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.tools.build import patches, tools
from rvjdk.tools.debian import parts

PROGRAM = "qemu-riscv64"
_FOR_PROFILES = "These profiles need the strict QEMU. `--qemu debian` does without it, and sees less."
_SECONDS_BETWEEN_TRIES = 24 * 3600
_OPTIONS = (
    *("--target-list=riscv64-linux-user", "--without-default-features", "--enable-plugins", "--disable-download"),
    *("--disable-install-blobs", "--disable-debug-info", "--disable-werror", "--disable-containers", "--cxx=false"),
    *("--disable-docs", "--disable-qom-cast-debug", "--disable-stack-protector"),
    "--extra-cflags=-fzero-call-used-regs=skip",
)
_PLUGIN_FLAGS = ("-std=gnu2x", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-fvisibility=hidden")
# Debian strips files that these need, and the program needs none of them.
_NOT_BUILT = ("pc-bios", "pyvenv", "tests", "tests/qtest/libqos", "tests/qtest/fuzz", "contrib/plugins")
_NOT_UNPACKED = ("roms", "pc-bios", "tests", "rust/*/src")
# configure would make a virtual environment, from wheels that Debian strips too.
_MKVENV = "import sys\nif sys.argv[1] == 'create':\n    print(sys.executable)\n"


def cached() -> Path | None:
    """The program, if it has been built. Uses no network."""
    source = parts.cached("qemu-source")
    if not source or not cache.hold(parts.folder_of("qemu-build-tools", None, "")):
        return None
    return _entry(source) / PROGRAM if cache.is_usable(_entry(source)) else None


def build() -> Path:
    """The program. It is built once for each version of the source, the patches and the plugins."""
    try:
        source = parts.fetch("qemu-source")
        # Also for a program that is built already, which loads its libraries from there.
        parts.fetch("qemu-build-tools")
        return cache.build_once(_entry(source), lambda folder: _make(source, folder)) / PROGRAM
    except (HarnessError, BadInput, OSError) as error:
        raise HarnessError(f"cannot build the strict QEMU: {error}") from error


def build_unless_hopeless(why: str = _FOR_PROFILES) -> Path:
    """For a user who did not ask for it. After a failure, the next try is a day later."""
    if program := cached():
        return program
    record = tools.area() / f"qemu-failed-{cache.key_of([patch.content for patch in _series()], _OPTIONS)}"
    with ignoring(OSError):
        if 0 <= time.time() - record.stat().st_mtime < _SECONDS_BETWEEN_TRIES:
            raise HarnessError(f"{record.read_text()} (at the last try; `--qemu strict` tries again now)")
    ui.notice(why)
    try:
        return build()
    except HarnessError as error:
        with ignoring(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            cache.write_atomically(record, str(error))
        raise


def _series() -> list[patches.Patch]:
    return patches.series(resources.data_folder("qemu") / "patches")


def _speed_series() -> list[patches.Patch]:
    return patches.series(resources.data_folder("qemu") / "patches/speed")


def _plugin_sources() -> list[Path]:
    return sorted(resources.data_folder("qemu").glob("plugin/*.c"))


def _entry(source: parts.Part) -> Path:
    # The program loads its libraries from the tools' folder.
    libraries = str(parts.folder_of("qemu-build-tools", None, ""))
    contents = [patch.content for patch in [*_series(), *_speed_series()]], cache.key_of_files(_plugin_sources())
    return tools.area() / f"qemu-{cache.key_of(source.version, contents, _OPTIONS, libraries)}"


def _make(source: parts.Part, folder: Path) -> None:
    tools.require_plain(folder, "the cache's path", "set RVJDK_CACHE", "QEMU")
    work = folder / "work"
    tree, output = work / "source", work / "build"
    with ui.progress("Building the strict QEMU (only this once; about 2 minutes)"):
        _unpack(source, tree)
        apply_series(tree, _series(), parts.upstream_version(source.version))
        apply_if_possible(tree, _speed_series(), parts.upstream_version(source.version))
        host = parts.fetch("qemu-build-tools").root
        path = _tools_in(work / "bin", host, output)
        isolated = ["env", "-i", f"PATH={path}", f"HOME={work}", "LC_ALL=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1"]
        isolated.append(f"PYTHONPATH={host / 'usr/lib/python3/dist-packages'}")
        _run("configure", [*isolated, tree / "configure", f"--python={sys.executable}", *_OPTIONS], output)
        _run("ninja", [*isolated, "ninja", f"-j{len(os.sched_getaffinity(0))}", PROGRAM], output)
        glib = process.check([*isolated, "pkg-config", "--cflags", "glib-2.0"]).split()
        includes = [f"-I{tree / 'include/plugins'}", *glib]
        for plugin in _plugin_sources():
            _run(
                plugin.name, [*isolated, "cc", *_PLUGIN_FLAGS, *includes, plugin, "-o", f"lib{plugin.stem}.so"], folder
            )
    (output / PROGRAM).rename(folder / PROGRAM)
    shutil.rmtree(work)


def _unpack(source: parts.Part, tree: Path) -> None:
    tree.mkdir(parents=True)
    skipped = [f"--exclude=*/{name}" for name in _NOT_UNPACKED]
    options = ["--extract", "--no-same-owner", "--strip-components=1", "--anchored", "--no-wildcards-match-slash"]
    process.check(["tar", *options, *skipped, "--file", next(source.root.glob("*.orig.tar.*"))], cwd=tree)
    for name in _NOT_BUILT:
        (tree / name).mkdir(parents=True, exist_ok=True)
        (tree / name / "meson.build").write_text("")
    (tree / "python/scripts/mkvenv.py").write_text(_MKVENV)


def apply_series(tree: Path, series: Sequence[patches.Patch], version: str) -> None:
    try:
        changes = patches.changes(tree, series)
    except BadInput as error:
        raise HarnessError(f"rvjdk's patches no longer apply to Debian's QEMU {version}: {error}") from error
    for name, file in (item for change in changes for item in change.items()):
        assert file is not None
        (tree / name).write_bytes(file.content)


def apply_if_possible(tree: Path, series: Sequence[patches.Patch], version: str) -> None:
    """All of the series or none. It is for patches that change only the speed."""
    try:
        apply_series(tree, series, version)
    except HarnessError as error:
        ui.notice(f"The strict QEMU will be slower: {error}")


def _tools_in(folder: Path, host: Path, output: Path) -> str:
    """Returns the PATH."""
    searched = [next(host.glob("usr/lib/*/pkgconfig")), host / "usr/share/pkgconfig"]
    where = {"PKG_CONFIG_LIBDIR": os.pathsep.join(map(str, searched)), "PKG_CONFIG_SYSROOT_DIR": host}
    scripts = {
        folder / "cc": tools.host_compiler(host, "gcc-14"),
        folder / "pkg-config": tools.script([host / "usr/bin/pkgconf"], where),
        output / "pyvenv/bin/meson": tools.script([sys.executable, host / "usr/bin/meson"], {}),
    }
    for file, text in scripts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
    for name in ("ar", "as", "ld", "ninja", "nm", "objcopy", "ranlib", "readelf", "strip"):
        (folder / name).symlink_to(host / "usr/bin" / name)
    (folder / "python3").symlink_to(sys.executable)
    return f"{folder}:/usr/bin:/bin"


def _run(step: str, command: process.Command, folder: Path) -> None:
    finished = process.run(command, cwd=folder)
    if finished.status != 0:
        complaint = re.search(r".*(error: |ERROR: |No space left).*", finished.output)
        raise HarnessError(
            f"{step} {finished.describe()}: {complaint[0].strip() if complaint else finished.last_lines()}"
        )
