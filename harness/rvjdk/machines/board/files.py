"""Which of the host's files a command on a board gets. A board may be shared, so it gets no more than it needs."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rvjdk.machines import shares

_NOT_FOR_RUNNING = ("demo", "include", "jmods", "legal", "man", "src.zip")
_SYMBOLS = (".debuginfo", ".diz")


def below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Its files, through links too, but for hidden ones. Of the top of a jtreg suite, only those that lie there."""
    real, is_suite = folder.resolve(), (folder / "TEST.ROOT").exists()
    for entry in sorted(folder.iterdir()) if real not in above else ():
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not is_suite:
            yield from below(entry, above | {real})


def of_jdk(home: Path) -> Iterator[Path]:
    for file in below(home):
        parts = file.relative_to(home).parts
        if not {parts[0], parts[-1]}.intersection(_NOT_FOR_RUNNING) and file.suffix not in _SYMBOLS:
            yield file


def named(arguments: Sequence[str], folder: Path) -> dict[str, Path]:
    """By its text in the arguments: each file or folder that they name, but for `folder` and the system's own."""
    pieces = dict.fromkeys(text.rstrip("/") for text in shares.pieces_of(arguments))
    paths = {text: Path(os.path.normpath(folder / text)) for text in pieces if os.path.exists(folder / text)}  # noqa: PTH110
    too_wide = {
        wide for inner in (folder, Path.home(), Path(tempfile.gettempdir())) for wide in (inner, *inner.parents)
    }
    return {text: path for text, path in paths.items() if shares.fits(path) and path not in too_wide}


def for_main_class(arguments: Sequence[str], folder: Path) -> Iterator[Path]:
    """The class files of the current folder, if the arguments name a class in it."""
    packages = [word.split(".") for word in arguments if all(map(str.isidentifier, word.split(".")))]
    for names in (names for names in packages if os.path.exists(f"{folder.joinpath(*names)}.class")):  # noqa: PTH110
        yield from folder.glob("*.class")
        yield from (folder / names[0]).rglob("*.class")
