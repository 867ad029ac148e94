"""The source that patches apply to, as a git tree: one commit for the stock source, and one for each patch."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput, HarnessError, unwritable
from rvjdk.base.log import ignoring, remove_tree, swallowed
from rvjdk.tools.build import builder, git, patches, tools, tree
from rvjdk.tools.debian import parts

_UNFINISHED = ".rvjdk-unfinished"
# git removes the file that it could not finish, so a full disk has a little room again.
_NEARLY_FULL = 32 << 20
# These outrank the user's own settings, so that `git diff` gives a -p1 patch of the bytes that are built.
_CONFIG = """\
[core]
\tautocrlf = false
\tquotePath = false
[diff]
\tnoprefix = false
\tmnemonicPrefix = false
\tsrcPrefix = a/
\tdstPrefix = b/
\trelative = false
\tcontext = 3
[format]
\tnoprefix = false
[color]
\tdiff = auto
"""
_ATTRIBUTES = "* -text !eol !filter !ident !working-tree-encoding !diff\n"


def create(folder: Path, request: builder.Request) -> None:
    """Fill `folder`, which must be empty or missing, with the source that `request` builds."""
    git.program()
    applied = request.load_patches()
    with all_or_nothing(folder) as unfinished:
        version = parts.upstream_version(parts.fetch("jdk", builder.RELEASE).version)
        stock = builder.stock_source().root
        stock_repository = tools.area() / f"git-{cache.key_of(version)}"
        series_length = len(applied) - len(request.patches)
        write(unfinished, stock, f"OpenJDK {version}, as Debian ships it", applied, series_length, stock_repository)


def write(
    folder: Path, stock: Path, title: str, applied: Sequence[patches.Patch], series_length: int, cached: Path
) -> None:
    """The first `series_length` patches are the series. The commit of `stock` is made once, and kept in `cached`."""
    commits = []
    for number, (patch, change) in enumerate(zip(applied, patches.changes(stock, applied), strict=True), 1):
        commits.append(git.Commit(patch.description(), change.items(), "series" if number == series_length else None))
    # The source's own date gives everybody the same commit ids.
    date = int((stock / tree.VERSION_FILE).stat().st_mtime)

    def commit_stock(side: Path) -> None:
        with ui.progress("Committing the stock source (only this once)"):
            git.init(side)
            git.add_commits(side, [git.Commit(f"{title}\n", tree.files_under(stock))], date)

    try:
        _check_out(folder, cache.build_once(cached, commit_stock), commits, date)
    except (HarnessError, OSError) as error:
        # git may not say why a write failed, and a failed copy is reported under the name of its source.
        if shutil.disk_usage(folder).free < _NEARLY_FULL:
            raise HarnessError(f"no space is left for {folder.parent}: the source needs about 1.1 GB") from error
        if not _discard_if_damaged(cached):
            raise
        _remove(list(folder.iterdir()))
        _check_out(folder, cache.build_once(cached, commit_stock), commits, date)


def _check_out(folder: Path, stock_repository: Path, commits: Sequence[git.Commit], date: int) -> None:
    with ui.progress("Writing the source"):
        stock_commit = git.run(stock_repository, "rev-parse", "--verify", "HEAD")
        git.init(folder)
        with (folder / ".git/config").open("a") as config:
            config.write(_CONFIG)
        (folder / ".git/info").mkdir()
        (folder / ".git/info/attributes").write_text(_ATTRIBUTES)
        # Copied, not linked, so that the tree and the cache cannot harm each other.
        for file in stock_repository.glob(".git/objects/*/*"):
            copy = folder / file.relative_to(stock_repository)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(file, copy)
        git.run(folder, "update-ref", "refs/tags/stock", stock_commit)
        git.add_commits(folder, commits, date, stock_commit)
        git.run(folder, "read-tree", "--reset", "-u", "HEAD")


def _discard_if_damaged(repository: Path) -> bool:
    with cache.locked(repository):
        if not repository.exists():
            return False
        try:
            git.run(repository, "rev-parse", "--verify", "HEAD")
            git.run(repository, "fsck")
        except HarnessError as error:
            swallowed(error)
            ui.notice("The cache's commit of the stock source is damaged, so it is made again.")
            shutil.rmtree(repository)
            return True
    return False


@contextlib.contextmanager
def all_or_nothing(folder: Path) -> Iterator[Path]:
    """Yield a folder whose contents move to `folder` at the end. After a failure, all is as it was before."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    if folder.is_dir() and (entry := min(folder.iterdir(), default=None)):
        raise BadInput(f"{folder} is not empty (it has {entry.name}): name a new or an empty folder")
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    # Inside `folder`, which may be a mount point or a shell's current folder, and so cannot be replaced.
    unfinished = folder / _UNFINISHED
    made: list[Path] = []
    try:
        try:
            unfinished.mkdir(parents=True)
        except OSError as error:
            raise unwritable(folder, error) from error
        made.append(unfinished)
        yield unfinished
        for entry in list(unfinished.iterdir()):
            made.append(folder / entry.name)
            entry.rename(folder / entry.name)
        unfinished.rmdir()
    except BaseException:
        with process.on_sigint(lambda number, frame: None):
            _remove(made)
            for path in missing:
                with ignoring(OSError):
                    path.rmdir()
        raise


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            remove_tree(path)
        else:
            path.unlink(missing_ok=True)
