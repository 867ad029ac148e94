"""What `--verbose` shows. Each module logs to its own `logging.getLogger(__name__)`, at the level DEBUG."""

import logging
import os
import shutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_ROOT = logging.getLogger("rvjdk")


def show_everything(stream: TextIO | None = None) -> None:
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(name)s: %(message)s", "%H:%M:%S"))
    _ROOT.handlers, _ROOT.propagate = [handler], False
    _ROOT.setLevel(logging.DEBUG)


def is_verbose() -> bool:
    return _ROOT.isEnabledFor(logging.DEBUG)


def swallowed(error: BaseException) -> None:
    """For an `except` block that goes on. The log says where the error was caught and where it was raised."""
    if is_verbose():
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        ends = dict.fromkeys(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[:1] + frames[-1:])
        _ROOT.debug("going on after %s: %s (%s)", type(error).__name__, error, ", from ".join(ends))


def remove_tree(folder: Path) -> None:
    """As much of it as can be removed, if it is there."""
    if os.path.lexists(folder):
        shutil.rmtree(folder, onerror=lambda function, path, failure: swallowed(failure[1]))


@contextmanager
def ignoring(*kinds: type[BaseException]) -> Iterator[None]:
    """`contextlib.suppress`, with a line in the log."""
    try:
        yield
    except kinds as error:
        swallowed(error)
