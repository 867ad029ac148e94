"""A key for the content of a JDK's classes: lib/modules in an image, or modules/ in an exploded build."""

import os
import time
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import ignoring

# The clock that dates files is coarse: a second write soon after the first may leave the date as it is.
_SETTLED_NS = 2 * 10**9
# make's own notes among the classes, with the build folder's path in them.
_NOTES = "_the."


def content_key(home: Path) -> str:
    """The same on every host. The classes are read only if their dates are new to the cache."""
    files = _files(home)
    statuses = {name: (home / name).stat() for name in files}

    def read() -> str:
        return cache.key_of([(name, cache.key_of_files([home / name])) for name in files])

    if files and all(time.time_ns() - status.st_ctime_ns > _SETTLED_NS for status in statuses.values()):
        stamps = [(name, s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses.items()]
        entry = cache.root() / "probes" / f"classes-{cache.key_of(stamps)}"
        # The cache may be read-only.
        with ignoring(OSError):
            cache.build_once(entry, lambda side: cache.write_atomically(side / "key", read()), quiet=True)
            return (entry / "key").read_text()
    return read()


def compile_markers(home: Path) -> list[str]:
    """In an exploded build, make touches one of these whenever it compiles a module."""
    return [str(marker.relative_to(home)) for marker in home.glob(f"modules/*/{_NOTES}*_batch")]


def _files(home: Path) -> list[str]:
    """The JVM takes the image's file if there is one."""
    if (home / "lib/modules").is_file():
        return ["lib/modules"]
    found = []
    for folder, _, names in os.walk(home / "modules", followlinks=True):
        place = Path(folder).relative_to(home)
        found += [f"{place}/{name}" for name in names if not name.startswith(_NOTES) and Path(folder, name).is_file()]
    return sorted(found)
