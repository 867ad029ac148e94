"""A key of what decides a test's verdict, besides the JDK, the emulator and rvjdk's own code."""

import functools
import os
import re
from dataclasses import astuple
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import ignoring
from rvjdk.suites.jtreg import tree
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest
from rvjdk.tools import toolchain

_LIBRARY_TAG = re.compile(r"@library\s(.*?)(?=\s@[a-z]|\*/|\Z)", re.S)
# Those of TEST.ROOT and TEST.properties that name files.
_SETTINGS = r"lib\.dirs|requires\.extraPropDefns(?:\.libs|\.bootlibs)?"


def key(chosen: ChosenTests, test: JtregTest) -> str:
    """Empty if it cannot be told. A test that no group describes, or a shell script, may use anything."""
    if chosen.root is None or not test.rules:
        return ""
    with ignoring(OSError):
        if files := _key_of_files(chosen, test, chosen.root / test.file):
            # A part's folder is named after its packages' versions.
            return cache.key_of(files, astuple(test), chosen.upstream, toolchain.jtreg_home(), toolchain.host_jdk())
    return ""


def is_packaged(chosen: ChosenTests, test: JtregTest) -> bool:
    """A test outside the root has an absolute path."""
    return bool(chosen.package) and not Path(test.file).is_absolute()


def _key_of_files(chosen: ChosenTests, test: JtregTest, file: Path) -> str:
    source, suite = tree.read(file), tree.suite_root(file)
    if suite is None or file.suffix == ".sh" or re.search(r"@run\s+shell", source):
        return ""
    if is_packaged(chosen, test):
        return chosen.package
    outside = {path for path in _named_paths(file, source, suite) if not path.is_relative_to(suite.resolve())}
    keys = [_key_of_tree(path) for path in (suite, *sorted(outside))]
    return cache.key_of(keys) if all(keys) else ""


def _named_paths(file: Path, source: str, suite: Path) -> set[Path]:
    """The libraries, wherever jtreg could find them, and the code that works out the properties for `@requires`."""
    roots = [suite, *(suite / name for name in _setting(suite / "TEST.ROOT", r"external\.lib\.roots"))]
    named = [(file.parent, word) for tag in _LIBRARY_TAG.findall(source) for word in tag.split() if word != "*"]
    folders = [folder for folder in file.parents if folder.is_relative_to(suite)]
    for settings in (suite / "TEST.ROOT", *(folder / "TEST.properties" for folder in folders)):
        named += [(settings.parent, word.strip("[]")) for word in _setting(settings, _SETTINGS)]
    found = set()
    for folder, word in named:
        places = [root / word.lstrip("/") for root in roots] if word.startswith("/") else [folder / word]
        found.update([place.resolve() for place in places if place.exists()][:1])
    # A Java file there may use those beside it.
    return {path if path.is_dir() else path.parent for path in found}


def _setting(file: Path, names: str) -> list[str]:
    text = tree.read(file).replace("\\\n", " ") if file.is_file() else ""
    return " ".join(re.findall(rf"(?m)^[ \t]*(?:{names})[ \t]*[=:](.*)", text)).split()


@functools.cache
def _key_of_tree(top: Path) -> str:
    """By the files' times of change, since reading a suite takes seconds. Empty if it has a link to a folder."""
    found, folders = [], [str(top)]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if not entry.is_dir():
                    status = entry.stat()
                    found.append((entry.path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                elif entry.is_symlink():
                    return ""
                else:
                    folders.append(entry.path)
    return cache.key_of(sorted(found))
