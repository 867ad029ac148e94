"""An output folder that lies in the user's OpenJDK tree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rvjdk.base import workplace
from rvjdk.base.errors import BadInput, unwritable
from rvjdk.base.log import ignoring
from rvjdk.tools.build import tree

_HIDING_FILES = {tree.OUTPUT_MARK: "rvjdk writes to this folder, so its builds leave it out.\n", ".gitignore": "*\n"}


@contextmanager
def hidden(out: Path) -> Iterator[None]:
    """Keeps an output folder in a tree from git, from builds and from reviews. If it ends unused, it goes again."""
    top = workplace.tree_around(out)
    if top is None or os.path.lexists(out / tree.OUTPUT_MARK) or (out.exists() and not out.is_dir()):
        yield
        return
    is_new = not out.exists()
    if not is_new and out.name != tree.USUAL_OUTPUT and any(out.iterdir()):
        if tree.is_built_from(str(out.relative_to(top))):
            raise BadInput(f"--out {out} is a part of the source that rvjdk builds: give a new or empty folder")
        yield
        return
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, text in _HIDING_FILES.items():
            (out / name).write_text(text)
    except OSError as error:
        raise unwritable(f"--out {out}", error) from error
    try:
        yield
    finally:
        with ignoring(OSError):
            if is_unused(out):
                for name in _HIDING_FILES:
                    (out / name).unlink()
                if is_new:
                    out.rmdir()


def is_unused(out: Path) -> bool:
    """Whether the folder is empty, but for what hides it."""
    return {entry.name for entry in out.iterdir()} in (set(), set(_HIDING_FILES))
