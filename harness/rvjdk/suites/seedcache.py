"""The cases and expected values of a seed, computed once and kept for a day after their last use."""

import contextlib
import functools
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.resources import PACKAGE

_LIFETIME = 24 * 3600


def entry(seed: int, name: str, build: Callable[[Path], None]) -> Path:
    return cache.build_once(_folder(seed) / name, build, quiet=True)


@functools.cache
def _folder(seed: int) -> Path:
    patterns = ("suites/**/*.py", "intrinsics/*.*")
    sources = [file for pattern in patterns for file in PACKAGE.glob(pattern)]
    folder = cache.root() / "cases" / f"{seed}-{cache.key_of_files(sources)}"
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    for other in folder.parent.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > _LIFETIME:
                shutil.rmtree(other)
    return folder
