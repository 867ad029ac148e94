"""Removing the cache's old entries. What a process holds, or a running program names, always stays."""

import logging
import os
import re
import stat
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rvjdk.base import cache, holds, inventory
from rvjdk.base.errors import BadInput
from rvjdk.base.inventory import Entry, Kind
from rvjdk.base.log import ignoring, remove_tree

DAY = 24 * 3600
# Its date is the time of the next ageing.
SCHEDULE = ".next-ageing"
_INTERVAL = 3600
# A bound on size spares what the next command is likely to ask for.
_GRACE = 600
_LOG = logging.getLogger(__name__)


def age_when_due() -> None:
    """For the end of a command. At most once an hour, removes what is old and quick to get back."""
    with ignoring(OSError, BadInput):
        schedule, now = cache.root() / SCHEDULE, time.time()
        # A date that is further off comes from a wrong clock.
        if schedule.exists() and now < schedule.lstat().st_mtime < now + 7 * DAY:
            return
        cache.write_atomically(schedule, "")
        os.utime(schedule, (now, now + _INTERVAL))
        for kind in inventory.KINDS:
            if not kind.cost:
                age(kind)


def age(kind: Kind) -> None:
    for entry in remove(find_old(kind, inventory.list_entries(kind), kind.days)):
        _LOG.debug("removed %s, which was old", entry.path)


def find_old(kind: Kind, entries: Sequence[Entry], days: float) -> list[Entry]:
    """Those that were unused for `days`, or are beyond the bound on size. `entries` has the most recent first."""
    old, total, now = [], 0, time.time()
    for entry in entries:
        total += entry.size
        is_beyond = kind.most_bytes is not None and total > kind.most_bytes and entry is not entries[0]
        if now - entry.used > (min(days * DAY, _GRACE) if is_beyond else days * DAY):
            old.append(entry)
    return old


def newest_first(folders: Iterable[Path]) -> list[Path]:
    """By their last use."""
    dated = [(inventory.last_use(folder, []), folder) for folder in folders if not folder.name.startswith(".")]
    return [folder for _, folder in sorted(dated, reverse=True)]


def keep_newest(folders: Iterable[Path], count: int) -> list[Path]:
    """Remove all but the `count` most recently used. Returns the ones removed."""
    old = [Entry(folder, (folder,), inventory.last_use(folder, []), 0) for folder in newest_first(folders)[count:]]
    return [entry.path for entry in remove(old)]


def remove(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yields each one that it has removed."""
    named = _named_by_programs() if entries else b""
    for entry in entries:
        if os.fsencode(entry.path) not in named and (trash := _take_away(entry)):
            for path in trash:
                _delete(path)
            _remove_if_empty(entry.path.parent)
            yield entry


def _take_away(entry: Entry) -> list[Path]:
    """Its folders are renamed, so that a kill leaves no half of one, and a new user need not wait for their removal."""
    trash = []
    with ignoring(OSError), holds.alone(cache.root(), entry.path) as is_alone:
        # A process may have used it, and ended, since it was listed.
        if is_alone and inventory.last_use(entry.path, entry.files) <= entry.used:
            for file in entry.files:
                trash.append(file.rename(file.with_name(f".{entry.path.name}.removed-{uuid.uuid4().hex}")))
    return trash


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        with ignoring(OSError):
            path.unlink()
        return
    # A tarball may hold folders that their owner cannot write to.
    for name, status in inventory.walk([path]):
        if stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            with ignoring(OSError):
                Path(name).chmod(stat.S_IRWXU)
    remove_tree(path)


def _remove_if_empty(folder: Path) -> None:
    """Such as that of one version's verdicts. A kind's own folder stays, since it may have a mode of its own."""
    if len(folder.relative_to(cache.root()).parts) > 1:
        with ignoring(OSError), holds.alone(cache.root(), folder) as is_alone:
            if is_alone:
                folder.rmdir()


def _named_by_programs() -> bytes:
    """A program that is not rvjdk holds nothing. But it has the paths as arguments, runs from them or works in them."""
    pattern, found = re.compile(re.escape(os.fsencode(cache.root())) + rb"/[^\0\n]*"), set()
    for folder in Path("/proc").glob("[0-9]*"):
        with ignoring(OSError):
            found.update(pattern.findall((folder / "cmdline").read_bytes()))
            found.update(pattern.findall((folder / "maps").read_bytes()))
            found.update(pattern.findall(os.fsencode((folder / "cwd").readlink())))
    return b"\0".join(found)
