"""What the cache holds: its kinds of entries, how long each kind is kept, and the entries that are there now."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.log import ignoring

_GB = 10**9
_KEY = "[0-9a-f]" * 16
# What lies beside the entry NAME and goes with it.
_COMPANION = re.compile(r"\.(.+)\.(?:lock|partial|damaged-\w+|removed-\w+)")


@dataclass(frozen=True)
class Kind:
    name: str
    patterns: tuple[str, ...]
    """Of its entries, below the cache's root."""
    days: int
    """An entry is old once nothing has used it for so long."""
    most_bytes: int | None = None
    """Beyond this total, the entries that were used least recently are old too."""
    cost: str = ""
    """What it takes to get an entry back, if that is long. Such an entry never goes by itself."""


TARBALLS = Kind("unpacked tarballs", ("tarballs/*",), 7, 2 * _GB)
KINDS = (
    Kind("downloads", ("parts/*", "maven/*"), 30, cost="a download"),
    Kind("unpacked sources", ("tests/*", "build/stock-*", f"build/git-{_KEY}"), 30, cost="a download or unpacking"),
    Kind("built JDKs", ("build/jdks/*/*",), 30, cost="a build"),
    Kind("build folders", ("build/work/*", "build/tools-*", "build/ccache"), 30, cost="a full build"),
    Kind("strict QEMUs", (f"build/qemu-{_KEY}",), 30, cost="a build"),
    TARBALLS,
    Kind("probes", ("probes/*",), 14, _GB),
    Kind("cases", ("cases/*",), 7, _GB),
    Kind("verdicts", ("verdicts/*/*",), 14, _GB // 2),
    Kind("instruction counts", ("counts/*",), 14, _GB // 2),
    Kind("guest code", ("guest/*", "homes/*"), 14, _GB // 2),
    Kind("guest images", ("images/*",), 14, _GB),
    Kind("package lists", ("apt/*",), 2, _GB),
    Kind("leftovers", ("consoles/*", "failed-builds/*", "build/qemu-failed-*", ".debug-*", ".profile-*", ".code-*"), 7),
)


@dataclass(frozen=True)
class Entry:
    path: Path
    """It may be missing, with only a lock or the half-made folder of a killed run left of it."""
    files: tuple[Path, ...]
    """All that goes with it."""
    used: float
    size: int


def list_entries(kind: Kind) -> list[Entry]:
    """Most recently used first. A file with several hard links counts for the first entry that has it."""
    groups = [group for pattern in kind.patterns for group in _find(pattern).items()]
    dated = sorted(((last_use(path, files), path, files) for path, files in groups), reverse=True)
    seen: set[int] = set()
    return [Entry(path, tuple(files), used, size_of(files, seen)) for used, path, files in dated]


def last_use(path: Path, files: Iterable[Path]) -> float:
    dates = [0.0]
    for file in [path] if os.path.lexists(path) else files:
        with ignoring(FileNotFoundError):
            dates.append(file.lstat().st_mtime)
    return max(dates)


def size_of(paths: Iterable[Path], seen: set[int]) -> int:
    """The space on disk. It leaves out the inodes in `seen`, and adds to them."""
    total = 0
    for _, status in walk(paths):
        if status.st_ino not in seen:
            total += status.st_blocks * 512
        if status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode):
            seen.add(status.st_ino)
    return total


def walk(paths: Iterable[Path]) -> Iterator[tuple[str, os.stat_result]]:
    """The paths and all below them, each folder before it is listed. It follows no link, and skips what vanishes."""
    pending = list(map(str, paths))
    while pending:
        with ignoring(OSError):
            status = os.lstat(path := pending.pop())
            yield path, status
            if stat.S_ISDIR(status.st_mode):
                pending += [f"{path}/{name}" for name in os.listdir(path)]  # noqa: PTH208


def _find(pattern: str) -> dict[Path, list[Path]]:
    *above, last = pattern.split("/")
    folders = [cache.root()]
    for step in above:
        folders = [child for folder in folders for child in _children(folder) if fnmatchcase(child.name, step)]
    found = defaultdict(list)
    for file in (child for folder in folders for child in _children(folder)):
        companion = _COMPANION.fullmatch(file.name)
        name = companion[1] if companion else file.name
        if fnmatchcase(name, last) and name not in (".", ".."):
            found[file.with_name(name)].append(file)
    return found


def _children(folder: Path) -> list[Path]:
    """None of a link: what it leads to is not the cache's."""
    with ignoring(OSError):
        return [] if folder.is_symlink() else list(folder.iterdir())
    return []
