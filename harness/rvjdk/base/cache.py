"""The cache. An entry is built under a lock in a side folder and renamed into place, so it is whole or absent.

Each entry has a record of its files. One that no longer matches its record is made again.
"""

import hashlib
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvjdk.base import contents, holds, ui
from rvjdk.base.errors import BadInput
from rvjdk.base.log import ignoring, remove_tree, swallowed

FORMAT = 1
# Entries in these folders take the network to make, so the lack of a record is no reason to make them again.
_DOWNLOADS = ("parts", "maven")

Inspection = Callable[[Path], None]
"""Looks over an entry that has no record, and raises `contents.Damaged` if it is unfit."""

# Large entries are compared with their record once in a process.
_compared: set[Path] = set()


def root() -> Path:
    chosen = os.environ.get("RVJDK_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rvjdk")
    try:
        folder = Path(chosen).expanduser().resolve()
    except RuntimeError as error:
        raise BadInput(f"cannot place the cache at {chosen}: set HOME or RVJDK_CACHE") from error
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


def hold(path: Path) -> bool:
    """Mark `path` as just used, and keep pruning from it until this process ends. False if it is not there yet.

    `build_once`, `is_usable` and `locked` do this themselves. A path outside the cache is left alone.
    """
    if path.is_relative_to(top := root()):
        holds.hold(top, path)
    return path.exists()


@contextmanager
def locked(path: Path, *, quiet: bool = False) -> Iterator[None]:
    """Hold the lock that belongs to `path`. The kernel frees it if the process is killed."""
    if path.is_relative_to(root()):
        root().mkdir(parents=True, exist_ok=True)
    hold(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = _lock(path)
    try:
        lock.acquire(timeout=2)
    except Timeout as error:
        swallowed(error)
        if not quiet:
            ui.notice(f"Waiting for another rvjdk that is preparing {path.name} ...")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _lock(path: Path) -> FileLock:
    return FileLock(path.with_name(f".{path.name}.lock"))


def build_once(
    entry: Path, build: Callable[[Path], None], *, quiet: bool = False, inspect: Inspection | None = None
) -> Path:
    """Return the folder `entry`; if it is missing or damaged, `build` first fills an empty folder that becomes it.

    Files may be added to an entry later, but those that `build` wrote must stay as they are.
    """
    if is_usable(entry, inspect):
        return entry
    with locked(entry, quiet=quiet):
        try:
            if _verify(entry, inspect):
                return entry
        except contents.Damaged as damage:
            ui.notice(f"The cache's {entry.parent.name}/{entry.name} is damaged ({damage}): making it again.")
        side = entry.with_name(f".{entry.name}.partial")
        remove_tree(side)
        side.mkdir()
        try:
            build(side)
            _put_in_place(side, entry)
        finally:
            remove_tree(side)
    return entry


def is_usable(entry: Path, inspect: Inspection | None = None) -> bool:
    """Whether `build_once` would take `entry` as it is."""
    hold(entry)
    try:
        return _verify(entry, inspect)
    except contents.Damaged as error:
        swallowed(error)
        return False


def _verify(entry: Path, inspect: Inspection | None) -> bool:
    """False if `entry` is missing, or has no record and is cheap to make. Raises `Damaged`."""
    if not os.path.lexists(entry):
        return False
    if entry in _compared and entry.is_dir():
        return True
    if record := contents.recorded(entry):
        if not record.compare(entry):
            _record_as_it_is(entry)
        if not record.is_small:
            _compared.add(entry)
        return True
    try:
        is_read_only = not os.access(entry.parent, os.W_OK)
        is_kept = is_read_only or entry.parent.name in _DOWNLOADS or contents.is_large(entry)
        if not is_kept or not any(entry.iterdir()):
            return False
    except FileNotFoundError as error:
        swallowed(error)
        # Another process is replacing it.
        return False
    if inspect:
        inspect(entry)
    _record_as_it_is(entry)
    return True


def _record_as_it_is(entry: Path) -> None:
    """The entry is usable either way, so a read-only cache, a full disk or a taken lock does not matter."""
    if os.access(entry, os.W_OK):
        with ignoring(OSError), _lock(entry).acquire(timeout=0):
            write_atomically(entry / contents.RECORD, contents.scan(entry).as_json())


def _put_in_place(side: Path, entry: Path) -> None:
    record = contents.scan(side)
    # On a full disk this fails, even where a tool that `build` ran said nothing of its own cut-off output.
    write_atomically(side / contents.RECORD, record.as_json())
    if os.path.lexists(entry):
        # Other processes may be using the old entry, so it stays if only its record was amiss.
        with ignoring(contents.Damaged, OSError):
            record.compare(entry)
            (side / contents.RECORD).replace(entry / contents.RECORD)
            return
        entry.rename(entry.with_name(f".{entry.name}.damaged-{uuid.uuid4().hex}"))
    side.rename(entry)
    for old in entry.parent.glob(".*.damaged-*"):
        if old.is_dir() and not old.is_symlink():
            remove_tree(old)
        else:
            old.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    side = path.with_name(f".{path.name}.{threading.get_native_id()}")
    try:
        side.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        side.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        side.unlink(missing_ok=True)
