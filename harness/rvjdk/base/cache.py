"""The cache. An entry is built under a lock in a side folder and renamed into place, so it is whole or absent."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.base import ui
from rvjdk.base.errors import BadInput

FORMAT = 1


def root() -> Path:
    xdg = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("RVJDK_CACHE") or Path(xdg) / "rvjdk").expanduser().resolve()
    for character in ':="':
        if character in str(folder):
            raise BadInput(f"the cache's path cannot hold {character!r}: set RVJDK_CACHE (it is {folder})")
    return folder / f"v{FORMAT}"


def key_of(*parts: object) -> str:
    """A short key for values with a stable `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def key_of_files(files: Iterable[Path]) -> str:
    """A short key for the names and contents of files."""
    hashes = []
    for file in sorted(files):
        with file.open("rb") as stream:
            hashes.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return key_of(hashes)


@contextmanager
def locked(path: Path, *, quiet: bool = False) -> Iterator[None]:
    """Hold the lock that belongs to `path`. The kernel frees it if the process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        if not quiet:
            ui.notice(f"Waiting for another rvjdk that is preparing {path.name} ...")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def build_once(entry: Path, build: Callable[[Path], None], *, quiet: bool = False) -> Path:
    """Return the folder `entry`; if it is missing, `build` first fills an empty folder that becomes it."""
    if entry.is_dir():
        return entry
    with locked(entry, quiet=quiet):
        if not entry.is_dir():
            side = entry.with_name(f".{entry.name}.partial")
            shutil.rmtree(side, ignore_errors=True)
            side.mkdir()
            try:
                build(side)
                side.rename(entry)
            finally:
                shutil.rmtree(side, ignore_errors=True)
    return entry


def write_atomically(path: Path, content: str | bytes) -> None:
    side = path.with_name(f".{path.name}.{threading.get_native_id()}")
    try:
        side.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        side.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        side.unlink(missing_ok=True)
