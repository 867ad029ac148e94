"""Gives a failed `assert` or `guarantee` of HotSpot its line, and the generator's line that led there."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base.log import ignoring
from rvjdk.jvm.lines import chains, debuginfo
from rvjdk.jvm.lines.debuginfo import DebugInfo, Frame
from rvjdk.jvm.lines.model import Chain, Line
from rvjdk.report.source import make_blame
from rvjdk.results import Result
from rvjdk.tools.jdk import Jdk

_FAILED = re.compile(r"Internal Error \((?P<path>[^():]+):(?P<number>\d+)\)")
_KIND = re.compile(r"\b(assert|guarantee)\(")
_REPORT = re.compile(r"\bhs_err\w*\.log")
_NATIVE_FRAMES = re.compile(r"(?m)^Native frames:.*\n((?:.+\n)+)")


def add_assertions(jdk: Jdk, results: Sequence[Result]) -> list[Result]:
    return [_with_line(jdk, result) if result.is_fault else result for result in results]


def _with_line(jdk: Jdk, result: Result) -> Result:
    if not (failed := _FAILED.search(result.detail)):
        return result
    chain = _find_generator(jdk, result)
    # A release build names the file without its folder.
    root, top, rest = failed["path"].rpartition("src/hotspot/")
    if top and not chain:
        frame = Frame("", root, top + rest, int(failed["number"]))
        chain = (Line(frame.name, frame.number, "", debuginfo.find_source(jdk, frame) or Path(frame.name)),)
    kind = _KIND.search(result.detail)
    blame = make_blame(kind[1] if kind else "fatal", chain)
    return replace(result, blamed=(blame, *result.blamed)) if chain else result


def _find_generator(jdk: Jdk, result: Result) -> Chain:
    """The assembler makes most checks, such as of an offset's range, but the mistake is its caller's."""
    tables, text = debuginfo.find_tables(jdk), ""
    if name := _REPORT.search(result.detail):
        with ignoring(OSError, StopIteration):
            text = next(Path(result.logs).rglob(name[0])).read_text(errors="replace") if result.logs else ""
    if not tables or not (frames := _NATIVE_FRAMES.search(text)):
        return ()
    # Each is a return address, which may belong to the line after the call.
    places = [int(offset, 16) - 1 for offset in re.findall(r"\[libjvm\.so\+0x([0-9a-f]+)]", frames[1])]
    lines = DebugInfo(jdk, tables).look_up(places)
    stack = [line for place in places for line in lines[place]]
    return chains.find_chain(stack) if any("stubGenerator" in line.name for line in stack) else ()
