"""Noticing, by `stat` alone, that files were replaced or rewritten, even if they have been put back since."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from rvjdk.base.log import swallowed


class _Stamp(NamedTuple):
    place: tuple[int, int]
    size: int
    mtime_ns: int
    ctime_ns: int
    links: int


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = os.lstat(path)
    except OSError as error:
        swallowed(error)
        return None
    place = status.st_dev, status.st_ino
    return _Stamp(place, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_nlink)


class Stamps:
    """The state of some files below `top`. Those in `shared` may gain and lose hard links at any time.

    A change that was undone shows in the ctime alone, but so does a new hard link. The count of links tells the two
    apart, as does the folder: swapping a file changes its folder's mtime, and linking it elsewhere does not.
    """

    def __init__(self, top: Path, names: Iterable[str], shared: Collection[str], *, may_move: bool) -> None:
        files = {Path(path): name for name in names for path in (top / name, os.path.realpath(top / name))}
        folders = {folder for file in files for folder in file.parents if folder.is_relative_to(top)}
        self._files = {file: _stamp(file) for file in files}
        self._folders = {folder: _stamp(folder) for folder in folders | {file.parent for file in files}}
        self._shared = {file for file, name in files.items() if name in shared}
        self._may_move = may_move

    def hold(self) -> bool:
        if self._may_move and any(map(self._was_moved, self._folders)):
            return False
        return all(map(self._is_same, self._files))

    def _was_moved(self, folder: Path) -> bool:
        """A rename changes a folder's ctime alone; a file that comes or goes in it changes both times."""
        before, now = self._folders[folder], _stamp(folder)
        if before is None or now is None:
            return before != now
        return now.ctime_ns != before.ctime_ns and now.ctime_ns != now.mtime_ns

    def _is_same(self, file: Path) -> bool:
        before, now = self._files[file], _stamp(file)
        if before is None or now is None or before == now:
            return before == now
        if (now.place, now.size, now.mtime_ns) != (before.place, before.size, before.mtime_ns):
            return False
        folder_before, folder_now = self._folders[file.parent], _stamp(file.parent)
        if not folder_before or not folder_now or folder_before.mtime_ns != folder_now.mtime_ns:
            return False
        if now.links == before.links and file not in self._shared:
            return False
        self._files[file] = now
        return True
