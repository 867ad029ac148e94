"""Keeping the cache's folders while they are in use, and removing the old ones."""

import fcntl
import os
from collections.abc import Iterable
from pathlib import Path

from rvjdk.base.log import ignoring, remove_tree, swallowed

_held: dict[Path, int] = {}


def hold(folder: Path) -> bool:
    """Mark `folder` as just used, and keep it until this process ends. False if there is no such folder."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError as error:
        swallowed(error)
        return False
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    if folder in _held:
        os.close(_held[folder])
    _held[folder] = descriptor
    with ignoring(OSError):
        os.utime(folder)
    return folder.is_dir()


def newest_first(folders: Iterable[Path]) -> list[Path]:
    dated = []
    for folder in folders:
        with ignoring(FileNotFoundError):
            dated.append((folder.stat().st_mtime_ns, folder))
    return [folder for _, folder in sorted(dated, reverse=True) if not folder.name.startswith(".")]


def prune(folders: Iterable[Path], keep: int) -> list[Path]:
    """Remove all but the `keep` most recently used, except those in use. Returns the ones removed."""
    old = newest_first(folders)[keep:]
    commands = _command_lines() if old else b""
    return [folder for folder in old if os.fsencode(folder) not in commands and _remove(folder)]


def _remove(folder: Path) -> bool:
    # Renamed first, so that a kill cannot leave half a folder under the real name.
    trash = folder.with_name(".removed")
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove_tree(trash)
            folder.rename(trash)
        finally:
            os.close(descriptor)
    except OSError as error:
        swallowed(error)
        return False
    remove_tree(trash)
    return True


def _command_lines() -> bytes:
    """A program that was handed a JDK's folder holds no lock on it, but names it here."""
    lines = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with ignoring(OSError):
            lines.append(file.read_bytes())
    return b"\0".join(lines)
