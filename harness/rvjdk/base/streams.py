"""Standard streams that never raise, whether they are closed, full, or in an encoding that lacks a character."""

import codecs
import io
import os
import select
import sys
from typing import Any, TextIO

from rvjdk.base.log import swallowed

_ESCAPE = "rvjdk-escape"


class Sink(io.FileIO):
    """Drops whatever follows a failed write, and keeps the cause."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        while self.failure is None:
            try:
                if (written := super().write(data)) is not None:
                    return written
                # Another program made the shared descriptor non-blocking.
                select.select([], [self], [])
            except OSError as error:
                self.failure = error
        return len(data)


def protect() -> Sink:
    """Replace stdout and stderr for the rest of the process. Returns what lies under stdout."""
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError as error:
            swallowed(error)
            # Otherwise the next file to be opened would take its number. Writing still fails, as it should.
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
    codecs.register_error(_ESCAPE, _escape)
    stdout, stderr = Sink(1, "w", closefd=False), Sink(2, "w", closefd=False)
    sys.stdout = _as_text(stdout, sys.stdout)
    sys.stderr = _as_text(stderr, sys.stderr)
    return stdout


def _as_text(sink: Sink, original: TextIO | None) -> TextIO:
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(sink), encoding, _ESCAPE, line_buffering=True)


def _escape(error: UnicodeError) -> tuple[str | bytes, int]:
    """A path that is not valid text is written as its own bytes, so that a printed command can be pasted."""
    assert isinstance(error, UnicodeEncodeError)
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError as failure:
        swallowed(failure)
        return codecs.backslashreplace_errors(error)
