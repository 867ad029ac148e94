"""The record that a cache entry keeps of its own files, and the comparison with it."""

import json
import os
import stat
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rvjdk.base.log import swallowed

RECORD = ".rvjdk-contents.json"
# Up to this size, an entry's files are all read. Above it, only those whose date has changed.
SMALL = 32 << 20
_SECOND = 10**9

# The checksums that this process has computed, by device, inode, size and change time.
_checksums: dict[tuple[int, int, int, int], int] = {}


class Damaged(Exception):
    """Says which file differs from the record, and how."""


class File(NamedTuple):
    size: int
    mtime_ns: int
    crc32: int
    is_executable: bool


@dataclass(frozen=True)
class Contents:
    files: dict[str, File]
    links: dict[str, str]
    folders: list[str]

    @property
    def is_small(self) -> bool:
        return sum(file.size for file in self.files.values()) <= SMALL

    def as_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    def compare(self, folder: Path) -> bool:
        """Raise `Damaged` unless `folder` has all of this; it may have more. False if the dates are out of date."""
        top, name, is_small, dates_hold = f"{folder}/", "", self.is_small, True
        try:
            for name in self.folders:
                if not stat.S_ISDIR(os.lstat(top + name).st_mode):
                    raise Damaged(f"{name} is not a folder")
            for name, target in self.links.items():
                if os.readlink(top + name) != target:  # noqa: PTH115
                    raise Damaged(f"{name} leads elsewhere")
            for name, file in self.files.items():
                status = os.lstat(top + name)
                if status.st_size != file.size:
                    raise Damaged(f"{name} has {status.st_size:,} bytes, not {file.size:,}")
                if not stat.S_ISREG(status.st_mode) or (file.is_executable and not status.st_mode & stat.S_IXUSR):
                    raise Damaged(f"{name} has another mode")
                # Archives and Docker's layers keep whole seconds only.
                is_untouched = status.st_mtime_ns in (file.mtime_ns, file.mtime_ns // _SECOND * _SECOND)
                if (is_small or not is_untouched) and _checksum(top + name, status) != file.crc32:
                    raise Damaged(f"{name} has changed")
                dates_hold = dates_hold and is_untouched
        except OSError as error:
            raise Damaged(f"{name}: {error.strerror}") from error
        return dates_hold or is_small


def recorded(folder: Path) -> Contents | None:
    """None for an entry that was made before rvjdk kept records."""
    try:
        data = json.loads((folder / RECORD).read_bytes())
        files = {name: File(*facts) for name, facts in data["files"].items()}
        return Contents(files, dict(data["links"]), list(data["folders"]))
    except FileNotFoundError as error:
        swallowed(error)
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Damaged("its list of files is unreadable") from error


def scan(folder: Path) -> Contents:
    found = Contents({}, {}, [])
    for name, status in _walk(folder):
        if stat.S_ISDIR(status.st_mode):
            found.folders.append(name)
        elif stat.S_ISLNK(status.st_mode):
            found.links[name] = os.readlink(folder / name)  # noqa: PTH115
        elif stat.S_ISREG(status.st_mode):
            crc32 = _checksum(f"{folder}/{name}", status)
            found.files[name] = File(status.st_size, status.st_mtime_ns, crc32, bool(status.st_mode & stat.S_IXUSR))
    return found


def is_large(folder: Path) -> bool:
    total = 0
    for _, status in _walk(folder):
        total += status.st_size
        if total > SMALL:
            return True
    return False


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder / prefix) as listing:
        # GDB's Python rewrites its bytecode as it likes.
        children = [child for child in listing if child.name != "__pycache__" and RECORD not in child.name]
    for child in children:
        yield prefix + child.name, child.stat(follow_symlinks=False)
        if child.is_dir(follow_symlinks=False):
            yield from _walk(folder, f"{prefix}{child.name}/")


def _checksum(path: str, status: os.stat_result) -> int:
    key = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
    if key in _checksums:
        return _checksums[key]
    # The clock that dates files is coarse: a second write soon after the first may leave the date as it is.
    is_settled = time.time_ns() - status.st_ctime_ns > 2 * _SECOND
    crc32 = 0
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        while block := stream.read(1 << 18):
            crc32 = zlib.crc32(block, crc32)
    if is_settled:
        _checksums[key] = crc32
    return crc32
