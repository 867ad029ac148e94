"""Keeps what a process uses in the cache from being removed, by any process, until that one ends.

Each path has one byte in a lock file. Its users share a lock on that byte, and whoever removes it needs the lock alone.
So a path can be held before it exists, and one descriptor serves any number of paths.
"""

import fcntl
import hashlib
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rvjdk.base.log import ignoring, swallowed

FILE = ".holds.lock"

_descriptors: dict[Path, int] = {}
_held: set[Path] = set()
_mutex = threading.Lock()


def hold(root: Path, path: Path) -> None:
    """Hold `path` and the folders above it, and date them as just used. Waits for a removal that has begun."""
    names = path.relative_to(root).parts
    with _mutex:
        for count in range(1, len(names) + 1):
            place = root.joinpath(*names[:count])
            if place in _held and place != path:
                continue
            # The cache may be read-only, or not there yet. Then nobody removes anything from it either.
            with ignoring(OSError):
                _lock(_shared_descriptor(root), fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, place.relative_to(root))
                _held.add(place)
            if os.path.lexists(place):
                with ignoring(OSError):
                    os.utime(place, follow_symlinks=False)


@contextmanager
def alone(root: Path, path: Path) -> Iterator[bool]:
    """True if no process holds `path`, not even this one. Then none can until the block ends."""
    descriptor = _open(root, os.O_RDWR)
    try:
        try:
            _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_WRLCK, path.relative_to(root))
        except BlockingIOError as error:
            swallowed(error)
            yield False
        else:
            yield True
    finally:
        os.close(descriptor)


def _shared_descriptor(root: Path) -> int:
    if root not in _descriptors:
        _descriptors[root] = _open(root, os.O_RDONLY)
    return _descriptors[root]


def _open(root: Path, mode: int) -> int:
    return os.open(root / FILE, mode | os.O_CREAT | os.O_NOFOLLOW, 0o666)


def _lock(descriptor: int, command: int, kind: int, name: Path) -> None:
    """The lock belongs to the open file. A process's own locks (`lockf`) would all end with any `close`."""
    offset = int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:7])
    fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, offset, 1, 0))
