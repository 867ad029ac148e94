"""Whose rvjdk.toml this is. One that was merely found may be a stranger's, or may have come with a pull request."""

import os
import shutil
import stat
from pathlib import Path

from rvjdk.base import workplace
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.commands.defaults import values
from rvjdk.commands.defaults.settings import Setting
from rvjdk.tools.build import git, mainline
from rvjdk.tools.build.history import History

# They only choose what is tested, and how. An option that is not listed may run code, or disclose or remove something.
_HARMLESS = frozenset(
    (
        *("cpu", "matrix", "api_cpu", "jtreg_cpu", "profiles", "core", "backend", "memory", "bytes", "all"),
        *("suite", "stub", "require", "expect", "strict", "upstream", "seed", "timeout", "count", "carries", "repeat"),
        *("jobs", "shard", "fresh", "verbose", "base", "debug", "equivalents", "json", "symbols", "no_series"),
    )
)


def why_strangers(path: Path) -> str:
    """Empty if only the user or root can have written the file."""
    if workplace.is_strangers(path):
        return "it belongs to another user"
    if not path.exists():
        return ""
    if workplace.is_strangers(path.resolve()):
        return "it leads to another user's file"
    return "anyone may write to it" if path.stat().st_mode & stat.S_IWOTH else ""


def tracking_repository(path: Path) -> Path | None:
    """The git tree that the file came with. Where git cannot tell, it may have."""
    top = next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None)
    if top is None or not shutil.which("git"):
        return top
    listing = git.attempt(top, "ls-files", "--", f":(literal){path.relative_to(top)}")
    return top if listing.status != 0 or listing.output.strip() else None


def is_as_in_base(path: Path, top: Path, revision: str | None) -> bool:
    """Whether the branch under review has left the file alone. The file has no say in which base that is."""
    with ignoring(BadInput, HarnessError):
        history, name = History(top), str(path.relative_to(top))
        base = mainline.given_base(history, revision) if revision else mainline.find_base(history, history.head())
        ours = git.run(top, "hash-object", "--no-filters", "--", name)
        return ours == git.run(top, "rev-parse", f"{base.commit}:{name}")
    return False


def is_harmless(setting: Setting, folder: Path) -> bool:
    """`folder` is that of the file."""
    dest = setting.action.dest
    if dest == "out":
        return bool(setting.value.resolve().is_relative_to(folder))
    if dest in (*values.JDKS, "qemu"):
        return not values.names_own_program(dest, setting.value)
    if dest == "group":
        return not any(name.lower().endswith(".toml") for name in setting.items)
    return dest in _HARMLESS or setting.value is False or setting.value == []
