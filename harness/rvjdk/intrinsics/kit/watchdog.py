"""Ends a user's code that does not return. It needs a signal, so it guards only the main thread."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

BASE_SECONDS = 30
# A model in pure Python that works bit by bit takes about a fifth of this.
_BYTES_PER_SECOND = 10_000


class Overrun(BaseException):
    """It is no Exception, so that a loop around `except Exception` ends too."""


@contextmanager
def time_limit(size: int = 0) -> Iterator[None]:
    """For work on `size` bytes. Inside another limit, or another program's timer, it does nothing."""
    if threading.current_thread() is not threading.main_thread() or any(signal.getitimer(signal.ITIMER_REAL)):
        yield
        return
    limit, seconds = BASE_SECONDS + size // _BYTES_PER_SECOND, 0

    # Ticks are counted, because a clock would also run while the process is suspended.
    def count_second(*_: object) -> None:
        nonlocal seconds
        seconds += 1
        if seconds >= limit:
            raise Overrun(f"it is still running after {limit} seconds")

    before = signal.signal(signal.SIGALRM, count_second)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
