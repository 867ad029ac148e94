"""What lies around the current folder, and decides what a command means there: an OpenJDK tree and rvjdk.toml."""

import itertools
import os
import stat
from pathlib import Path

from rvjdk.base.errors import BadInput
from rvjdk.base.log import swallowed

DEFAULTS_FILE = "rvjdk.toml"
NO_DEFAULTS = "--no-config"
CEILING = "RVJDK_CEILING"
# Also those of trees that rvjdk cannot build: a sparse checkout, JDK 11 and JDK 8.
_SIGNS = (
    "src/hotspot",
    "make/conf/version-numbers.conf",
    "make/autoconf/version-numbers",
    "common/autoconf/version-numbers",
)


def tree_here() -> Path | None:
    """The top of the OpenJDK tree that holds the current folder."""
    return next(filter(_has_signs, _upwards()), None)


def defaults_file() -> Path | None:
    """The nearest rvjdk.toml."""
    return next(filter(os.path.lexists, (folder / DEFAULTS_FILE for folder in _upwards())), None)


def tree_around(path: Path) -> Path | None:
    return next(filter(_has_signs, path.parents), None)


def is_strangers(path: Path) -> bool:
    return path.lstat().st_uid not in (0, os.geteuid())


def require_unplanted(top: Path) -> None:
    """A build runs the tree's makefiles, and anyone can make /tmp look like a tree."""
    if top.stat().st_mode & stat.S_IWOTH:
        for path in (top / name for name in ("configure", "make", "src")):
            if os.path.lexists(path) and is_strangers(path):
                raise BadInput(f"{top} looks like an OpenJDK tree, but {path} is not yours: give --jdk or --source")


def _has_signs(folder: Path) -> bool:
    return any(os.path.lexists(folder / sign) for sign in _SIGNS)


def _upwards() -> list[Path]:
    """The current folder and those above it, as far as they lie below the ceilings."""
    try:
        here = Path.cwd()
    except FileNotFoundError as error:
        swallowed(error)
        return []
    ceilings = {Path(os.path.realpath(name)) for name in os.environ.get(CEILING, "").split(os.pathsep) if name}
    return list(itertools.takewhile(lambda folder: folder not in ceilings, (here, *here.parents)))
