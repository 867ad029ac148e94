"""Where the data folders are, in a checkout and in an installed wheel."""

import functools
from pathlib import Path

from rvjdk.base import cache

PACKAGE = Path(__file__).resolve().parent.parent
GUEST = PACKAGE / "jvm/guest"
_SOURCES = (".py", ".c", ".h", ".S", ".java", ".toml", ".security")


def data_folder(name: str) -> Path:
    """One of the repository's top-level data folders, such as `qemu`."""
    installed = PACKAGE / "data" / name
    return installed if installed.is_dir() else PACKAGE.parent.parent / name


@functools.cache
def source_key() -> str:
    """A key for all of rvjdk's own code, wherever in the package it lies, so that no cached answer outlives it."""
    files = [file for file in PACKAGE.rglob("*") if file.suffix in _SOURCES]
    return cache.key_of_files(file for file in files if not file.is_relative_to(PACKAGE / "data"))
