"""The cases and expected values of a seed, computed once and kept for a day after their last use."""

import functools
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from rvjdk.base import cache, resources
from rvjdk.base.log import ignoring
from rvjdk.intrinsics import registry

_LIFETIME = 24 * 3600


def entry(seed: int, name: str, build: Callable[[Path], None]) -> Path:
    return cache.build_once(_folder(seed) / name, build, quiet=True)


def of_stub(seed: int, name: str, stub: str, build: Callable[[Path], None]) -> Path:
    """An entry that is made again when the stub's description changes."""
    return entry(seed, f"{name}-{stub}-{registry.key_of(stub)}", build)


@functools.cache
def _folder(seed: int) -> Path:
    folder = cache.root() / "cases" / f"{seed}-{resources.source_key()}"
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    for other in folder.parent.iterdir():
        with ignoring(FileNotFoundError):
            if time.time() - other.stat().st_mtime > _LIFETIME:
                shutil.rmtree(other)
    return folder
