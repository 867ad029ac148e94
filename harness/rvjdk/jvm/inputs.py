"""The cache entries that a JVM reads. One that is damaged while the JVM runs would make a right stub look wrong."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rvjdk.base import cache, contents
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed


@contextmanager
def guarded(words: Iterable[str | Path]) -> Iterator[None]:
    """Raise unless the guest code and cases whose paths occur in `words` are whole throughout the block."""
    pattern = re.compile(rf"{re.escape(str(cache.root()))}/(?:guest|cases/[^/]+)/[^/:=]+")
    entries = {Path(found) for word in words for found in pattern.findall(str(word))}
    # Another worker may repair an entry meanwhile, so a second look at its record would show nothing.
    before = {entry: _state(entry) for entry in entries}
    _refuse(entry for entry in entries if not cache.is_usable(entry))
    yield
    _refuse(entry for entry in entries if _state(entry) != before[entry])


def _refuse(damaged: Iterator[Path]) -> None:
    if entry := next(damaged, None):
        raise HarnessError(f"the cache's {entry.name} was damaged while rvjdk used it; --resume makes it again")


def _state(entry: Path) -> dict[str, tuple[int, int, int]]:
    try:
        files = {name: os.lstat(entry / name) for name in (contents.recorded(entry) or contents.scan(entry)).files}
    except (OSError, contents.Damaged) as error:
        swallowed(error)
        return {}
    return {name: (status.st_ino, status.st_size, status.st_mtime_ns) for name, status in files.items()}
