"""Progress and notices. They go to stderr, so that stdout holds only a command's result."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from rvjdk.base.log import ignoring

_HANDFUL = 5


class _Messages(Console):
    """Drops what cannot be written. A worker or a user's pytest has streams that `streams` does not protect."""

    def print(self, *objects: Any, **options: Any) -> None:
        with ignoring(OSError):
            super().print(*objects, **options)

    def on_broken_pipe(self) -> None:
        # rich would exit with status 1.
        self.quiet = True


# Markup is off everywhere: paths and guest output are text.
messages = _Messages(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def listed(names: Sequence[str], most: int = _HANDFUL) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b and 9 more`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def all_listed(names: Sequence[str]) -> str:
    return listed(names, len(names))


def printable(text: str) -> str:
    """For text that others wrote, such as a commit's subject. A terminal would obey its escape sequences."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in re.sub(r"\s", " ", text))


def notice(text: str) -> None:
    messages.print(text)


@contextmanager
def progress(title: str, total: float | None = None, *, quiet: bool = False) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield a function that takes the amount done so far. A log gets one line instead."""
    if quiet or not messages.is_terminal:
        if not quiet:
            notice(f"{title} ...")
        yield lambda done: None
        return
    # Imported here because it is slow to load, and most commands show no bar.
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    title_column = TextColumn("{task.description}", markup=False)
    columns = (title_column, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=messages, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)
        bar.update(task, total=total or 1, completed=total or 1)
