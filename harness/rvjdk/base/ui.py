"""Progress and notices. They go to stderr, so that stdout holds only a command's result."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console

from rvjdk.base.log import ignoring

_HANDFUL = 5
_LONGEST_SILENCE = 20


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


@dataclass
class _Steps:
    """Those of a long command. `said` has the titles that a log has got during the current one."""

    total: int
    number: int = 0
    said: set[str] = field(default_factory=set)
    last_line: float = 0

    def label(self, text: str) -> str:
        return f"[{self.number}/{self.total}] {text}"

    def log(self, text: str) -> None:
        self.last_line = time.monotonic()
        notice(self.label(text))


_counted_steps: list[_Steps] = []


@contextmanager
def counting_steps(total: int) -> Iterator[None]:
    """Meanwhile all progress is shown under the number of the last `step`."""
    _counted_steps.append(_Steps(total))
    try:
        yield
    finally:
        _counted_steps.pop()


def is_counting_steps() -> bool:
    return bool(_counted_steps)


def step(title: str) -> None:
    """Begins the next step."""
    if not _counted_steps:
        notice(title)
        return
    steps = _counted_steps[-1]
    steps.number, steps.said = steps.number + 1, set()
    steps.log(title)


@contextmanager
def progress(
    title: str, total: float | None = None, *, quiet: bool = False, unit: str = ""
) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield a function that takes the amount done so far. Without a total, that counts `unit`s."""

    def describe(done: float) -> str:
        if total:
            return f"{done / total:.0%}"
        return counted(int(done), unit) if unit else ""

    # Bars can lie within each other, but not side by side.
    is_beside_a_bar = threading.current_thread() is not threading.main_thread()
    if quiet:
        yield lambda done: None
    elif messages.is_terminal and not is_beside_a_bar:
        with _bar(title, total, describe) as update:
            yield update
    elif _counted_steps:
        yield _log_within(_counted_steps[-1], title, describe)
    else:
        notice(f"{title} ...")
        yield lambda done: None


def _log_within(steps: _Steps, title: str, describe: Callable[[float], str]) -> Callable[[float], None]:
    """A line at the start, and one whenever the log has been silent for long and there is news."""
    if title not in steps.said:
        steps.said.add(title)
        steps.log(f"  {title} ...")

    def update(done: float) -> None:
        line = f"{title}: {describe(done)}"
        if time.monotonic() - steps.last_line >= _LONGEST_SILENCE and describe(done) and line not in steps.said:
            steps.said.add(line)
            steps.log(f"  {line}")

    return update


@contextmanager
def _bar(title: str, total: float | None, describe: Callable[[float], str]) -> Iterator[Callable[[float], None]]:
    # Imported here because it is slow to load, and most commands show no bar.
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    def label() -> str:
        return _counted_steps[-1].label(f"  {title}") if _counted_steps else title

    texts = (TextColumn(f"{{task.{name}}}", markup=False) for name in ("description", "fields[amount]"))
    columns = (next(texts), BarColumn(), next(texts), TimeElapsedColumn())
    # A step's own line stays, so its bars need not.
    with Progress(*columns, console=messages, redirect_stdout=False, transient=is_counting_steps()) as bar:
        task = bar.add_task(label(), total=total, amount=describe(0))
        yield lambda done: bar.update(task, completed=done, description=label(), amount=describe(done))
        bar.update(task, total=total or 1, completed=total or 1, amount="100%")
