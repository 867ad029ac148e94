"""What `--verbose` shows. Each module logs to its own `logging.getLogger(__name__)`, at the level DEBUG."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
    """For an `except` block that goes on. The log says where the error was raised and where it was caught."""
    _ROOT.debug("going on after %r", error, exc_info=error)


@contextmanager
def ignoring(*kinds: type[BaseException]) -> Iterator[None]:
    """`contextlib.suppress`, with a line in the log."""
    try:
        yield
    except kinds as error:
        swallowed(error)
