"""Putting a JDK's folder together. It holds no symbolic links: the JVM finds its home through real paths."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path

from rvjdk.base import process, ui
from rvjdk.base.log import swallowed
from rvjdk.tools import jdk
from rvjdk.tools.build import line_tables
from rvjdk.tools.qemu import find_qemu

_LIBJVM = "lib/server/libjvm.so"
_ARCHIVE = "lib/server/classes.jsa"
_ZIPPED_SYMBOLS = "libjvm.diz"
_DUMP_TIMEOUT = 300


def with_new_hotspot(stock: Path, libjvm: Path, home: Path) -> None:
    """The JDK at `stock`, with another libjvm.so."""
    # The CDS archives belong to the old libjvm.so, and jlink would take that one from the jmods.
    stale = [str(archive.relative_to(stock)) for archive in stock.glob("lib/server/*.jsa")]
    stale += [f"lib/server/{line_tables.DEBUG_FILE}", f"lib/server/{_ZIPPED_SYMBOLS}"]
    _replicate(stock, home, _link, [_LIBJVM, *stale, "jmods", "docs", "man"])
    shutil.copy(libjvm, home / _LIBJVM)


def from_full_image(image: Path, home: Path) -> None:
    # Copied, because the next make may write to these files in place.
    _replicate(image, home, shutil.copy, ["jmods", "demo", "man"])


def add_symbols(libjvm: Path, symbols: str, home: Path) -> None:
    """Puts what --with-native-debug-symbols took out of the built `libjvm` where GDB and rvjdk look for it."""
    folder = (home / _LIBJVM).parent
    if symbols == "external":
        shutil.copy(libjvm.with_name(line_tables.DEBUG_FILE), folder)
    elif symbols == "zipped":
        with zipfile.ZipFile(libjvm.with_name(_ZIPPED_SYMBOLS)) as archive:
            archive.extract(line_tables.DEBUG_FILE, folder)


def dump_class_archive(home: Path) -> None:
    """Make the default CDS archive. A JVM too broken for that is still worth checking."""
    built = jdk.resolve(str(home))
    # The archive does not depend on the CPU, so any that Debian's libraries run on will do.
    emulator = find_qemu().user_mode_command("rv64", jdk.sysroot(built))
    options = ["-Xshare:dump", "-Xmx128m", "-Xms128m", "-XX:+UseG1GC", "-XX:-UsePerfData"]
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as scratch, ui.progress("Writing the CDS archive"):
        finished = process.run([*emulator, built.java, *options], cwd=Path(scratch), timeout=_DUMP_TIMEOUT)
    if finished.status != 0:
        (home / _ARCHIVE).unlink(missing_ok=True)
        ui.notice(f"This JDK has no CDS archive, because java -Xshare:dump {finished.describe()}.")


def _replicate(source: Path, home: Path, copy: Callable[[Path, Path], object], without: Collection[str]) -> None:
    for folder, folders, files in os.walk(source, followlinks=True):
        place = Path(folder).relative_to(source)
        folders[:] = [name for name in folders if str(place / name) not in without]
        (home / place).mkdir(exist_ok=True)
        for name in files:
            # Some of Debian's links lead into packages that are not here, such as the CA certificates.
            if str(place / name) not in without and Path(folder, name).exists():
                copy(Path(folder, name).resolve(), home / place / name)


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError as error:
        swallowed(error)
        shutil.copy(source, target)
