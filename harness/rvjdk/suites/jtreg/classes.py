"""Keeps the compiled classes of a shortened test, so that javac runs once for all profiles and repeats."""

import os
import shutil
import time
from pathlib import Path

from rvjdk.base import cache
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import inputs, jtr, turns
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.tools import toolchain


def entry_for(context: Context, test: JtregTest) -> Path | None:
    """Only for Debian's tests, which cannot change while they are compiled."""
    jdk = context.target.jdk
    if not inputs.is_packaged(context.jtreg, test) or not (files := inputs.key(context.jtreg, test)):
        return None
    # For an older JDK, javac reads that JDK's own classes.
    library = jdk.fingerprint if jdk.release < toolchain.host_release() else jdk.release
    own_code = cache.key_of_files([*turns.SOURCES, *Path(__file__).parent.glob("*.py")])
    return cache.root() / "guest" / f"jtreg-classes-{cache.key_of(files, library, own_code)}"


def restore(entry: Path, work: Path) -> None:
    """jtreg compiles only a class that is missing, or no newer than its source."""
    if cache.is_usable(entry):
        later = time.time() + 1
        for file in shutil.copytree(entry / "classes", work / "classes").rglob("*.class"):
            os.utime(file, (later, later))


def keep(entry: Path, work: Path) -> None:
    sections = [section for file in work.rglob("*.jtr") for section in jtr.read(file).sections]
    compiled = [section.passed for section in sections if section.action == "compile"]
    if compiled and all(compiled):

        def copy(folder: Path) -> None:
            shutil.copytree(work / "classes", folder / "classes")

        cache.build_once(entry, copy, quiet=True)
