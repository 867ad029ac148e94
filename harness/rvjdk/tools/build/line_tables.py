"""Line tables for the few files that generate stubs, and a copy of the source that they refer to."""

import re
from pathlib import Path

from rvjdk.base import process
from rvjdk.tools.build.tools import TARGET, Tools
from rvjdk.tools.build.tree import Tree

DEBUG_FILE = "libjvm.debuginfo"
SOURCE = "source"
"""Beside a JDK in the cache. The workspace's copy changes with the next build."""
UNPATCHED = "source-unpatched"
"""Likewise: the files that a user's patches change, as they were before."""
_PORT = "src/hotspot/cpu/riscv/"
_EMITTER = re.compile(rf"{_PORT}(?:.*/)?((?!c1_)\w*(?:[sS]tubGenerator|[aA]ssembler)\w*\.cpp)")
# -O2 would merge like code from different lines. The precompiled header does not fit -g1, so its text is read.
FLAGS = "-O1 -g1 -fdebug-prefix-map=$(TOPDIR)=. -Wno-invalid-pch -I$(TOPDIR)/src/hotspot/share/precompiled"
# A build ID would cover the tables, and so differ wherever a line has moved.
LINKING = "JVM_LDFLAGS += -Wl,--build-id=none"


def make_variables(tree: Tree) -> list[str]:
    """For a release build. A debug build has tables for every file."""
    names = [found[1] for name in tree.hashes if (found := _EMITTER.fullmatch(name))]
    return [LINKING, *(f"BUILD_LIBJVM_{name}_CXXFLAGS += {FLAGS}" for name in sorted(names))]


def set_aside(libjvm: Path, tools: Tools) -> None:
    """Move the tables to a file of their own, so that builds with the same code have the same libjvm.so."""
    objcopy = tools.folder / f"{TARGET}-objcopy"
    process.check([objcopy, "--only-keep-debug", libjvm, libjvm.with_name(DEBUG_FILE)])
    process.check([objcopy, "--strip-debug", libjvm])


def keep_source(tree: Tree, unpatched: Tree, entry: Path) -> None:
    for name in tree.hashes:
        if name.startswith(_PORT):
            _write(entry / SOURCE / name, tree.read(name))
            if unpatched.hashes.get(name) != tree.hashes[name]:
                _write(entry / UNPATCHED / name, unpatched.read(name) if name in unpatched.hashes else b"")


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
