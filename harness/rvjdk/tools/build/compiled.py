"""Which source files went into a JDK, by the records of its build. rvjdk's builds leave out ZGC, JFR and more."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import swallowed
from rvjdk.tools.build.workspace import Workspace

_FILE = "compiled.json"
_FORMAT = 1
_SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hh", ".hpp", ".m", ".mm", ".S", ".s", ".asm", ".ad", ".java")
_MODULE_INFO = re.compile(r"build/\w+/support/gensrc/([\w.]+)/module-info\.java")


def is_source(name: str) -> bool:
    """Whether a compiler would read the file, and so leave a record of it. Makefiles and data leave none."""
    return name.endswith(_SUFFIXES)


def find_in_hotspot(workspace: Workspace) -> set[str]:
    return _find(workspace, [workspace.output / "hotspot", workspace.output / "buildtools"])


def find_in_class_library(workspace: Workspace) -> set[str]:
    """Not in buildjdk/: that is a JDK for the host, which nothing tests."""
    return _find(workspace, [workspace.output / "jdk", workspace.output / "support"])


def save(entry: Path, names: Collection[str]) -> None:
    """`entry` is the folder that holds the JDK in the cache."""
    cache.write_atomically(entry / _FILE, json.dumps({"format": _FORMAT, "files": sorted(names)}))


def load(entry: Path) -> frozenset[str] | None:
    """None if the JDK has no usable list."""
    try:
        record = json.loads((entry / _FILE).read_bytes())
        return frozenset(record["files"]) if record["format"] == _FORMAT else None
    except (OSError, ValueError, KeyError, TypeError) as error:
        swallowed(error)
        return None


def _find(workspace: Workspace, tops: Iterable[Path]) -> set[str]:
    words: set[bytes] = set()
    for top in tops:
        for folder, _, names in os.walk(top):
            for record in _records(Path(folder), set(names)):
                words.update(record.read_bytes().split())
    paths = (os.path.normpath(os.fsdecode(word).strip('"')) for word in words)
    found = {path.removeprefix(f"{workspace.sources.folder}/") for path in paths}
    # javac gets a copy of a module's declaration, with the platform's additions.
    modules = [match[1] for match in map(_MODULE_INFO.fullmatch, found) if match]
    found.update(f"src/{module}/share/classes/module-info.java" for module in modules)
    return set(filter(is_source, found & workspace.sources.hashes().keys()))


def _records(folder: Path, names: set[str]) -> Iterator[Path]:
    """The files in one folder of the build that name what was compiled."""
    # javac's list of inputs, the .ad files joined with #line marks, and the precompiled header's includes.
    yield from (folder / name for name in names if name.endswith(("_batch.filelist", "all-ad-src.ad", ".gch.d")))
    objects = {name for name in names if name.endswith(".o")}
    # An object stays behind when its source leaves the build. A large library has a list of those that it links.
    if lists := [folder / name for name in names if name.endswith("_objectfilenames.txt")]:
        objects &= {Path(word).name for file in lists for word in file.read_text().split()}
    for name in objects:
        # An assembler file has no list of dependencies, but its command names it.
        yield from (folder / record for record in names & {f"{name.removesuffix('.o')}.d", f"{name}.cmdline"})
