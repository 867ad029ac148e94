"""Which line of HotSpot's source emitted each instruction of a stub."""

from rvjdk.jvm.lines.debuginfo import fetch_debians
from rvjdk.jvm.lines.finder import find_lines, find_lines_on, is_same_code, lines_of, why_none
from rvjdk.jvm.lines.model import Chain, Line, StubLines

__all__ = [
    "Chain",
    "Line",
    "StubLines",
    "fetch_debians",
    "find_lines",
    "find_lines_on",
    "is_same_code",
    "lines_of",
    "why_none",
]
