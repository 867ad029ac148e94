"""DWARF 4 for generated code: a stub is a function, and the generator's helpers are inlined in it.

This module does not need GDB.
"""

from __future__ import annotations

import functools
import itertools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rvjdk_gdb import decoder, unwinding
from rvjdk_gdb.linetable import Chain, Line, LineTable
from rvjdk_gdb.samecode import Code

_UNIT, _CALLS_UNIT, _FUNCTION, _INLINED, _HELPER, _BLOCK, _TYPEDEF = (bytes([number]) for number in range(1, 8))
_NAME, _LINES, _LANGUAGE, _RANGES = b"\x03\x08", b"\x10\x17", b"\x13\x0b", b"\x55\x17"
_EXTENT, _EXTERNAL, _INLINE = b"\x11\x01\x12\x01", b"\x3f\x19", b"\x20\x0b"
_ORIGIN, _CALL_SITE = b"\x31\x13", b"\x58\x0f\x59\x0f"
# Each has its tag, whether it has children, and its attributes with their forms.
_ABBREVIATIONS = (
    _UNIT + b"\x11\1" + _NAME + _LANGUAGE + _LINES + b"\x11\x01" + _RANGES,
    _CALLS_UNIT + b"\x11\1" + _NAME + _LANGUAGE + _LINES + _EXTENT,
    _FUNCTION + b"\x2e\1" + _NAME + _EXTERNAL + _EXTENT,
    _INLINED + b"\x1d\1" + _ORIGIN + _EXTENT + _CALL_SITE,
    _HELPER + b"\x2e\0" + _NAME + _INLINE,
    _BLOCK + b"\x0b\1" + _EXTENT,
    _TYPEDEF + b"\x16\0" + _NAME,
)
_END, _C99, _WAS_INLINED = b"\0", b"\x0c", b"\1"
# GDB drops a block or a unit that declares nothing.
_DECLARATION = _TYPEDEF + b"rvjdk_nothing\0"
# It reads no lines of a unit without an extent.
_NOWHERE = (2, 4)
_UNIT_HEADER = struct.pack("<HIB", 4, 0, 8)
_LINE_PARAMETERS = bytes([1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])
_COPY, _ADVANCE_LINE, _SET_FILE, _PROLOGUE_END = b"\1", b"\3", b"\4", b"\x0a"
_SET_ADDRESS, _END_SEQUENCE = b"\0\x09\2", b"\0\1\1"
_DEFINE_CFA, _SAVED_AT, _SAME_VALUE, _UNDEFINED, _ADVANCE = b"\x12", b"\x11", b"\x08", b"\x07", b"\x04"
_COMMON_FRAME = b"\xff\xff\xff\xff\1\0\1\1\1"


class _Run(NamedTuple):
    """Instructions in a row with the same lines. `calls` is their chain from the outermost."""

    start: int
    end: int
    calls: Chain


@dataclass(frozen=True)
class PlacedStub:
    """A stub where the debugged JVM has it. `chains` are by offset."""

    name: str
    start: int
    code: Code
    chains: dict[int, Chain]

    @property
    def end(self) -> int:
        return self.start + len(self.code.content)

    @functools.cached_property
    def runs(self) -> list[_Run]:
        runs: list[_Run] = []
        for offset, chain in self.chains.items():
            start, calls = self.start + offset, chain[::-1]
            end = min(start + decoder.length(self.code.content[offset]), self.end)
            if runs and runs[-1].calls == calls and offset != self.code.entry:
                start = runs.pop().start
            elif runs:
                runs[-1] = runs[-1]._replace(end=start)
            runs.append(_Run(start, end, calls))
        return runs

    @functools.cached_property
    def frame_rules(self) -> bytes:
        rules, place, before = [], 0, None
        for offset, frame in [(0, unwinding.Frame()), *sorted(unwinding.find_frames(self.code).items())]:
            if frame != before:
                rules += [_ADVANCE, struct.pack("<I", offset - place), _describe_frame(frame)]
                place, before = offset, frame
        return _sized(struct.pack("<IQQ", 0, self.start, self.end - self.start) + b"".join(rules), multiple=4)


def write_sections(table: LineTable, stubs: Sequence[PlacedStub]) -> dict[str, bytes]:
    """The lines that only lead to an instruction get a unit of their own, which covers no code.

    A breakpoint finds them there. In the first unit GDB would drop each whose next row is in another file.
    """
    writer = _Writer(table, stubs)
    own_lines = writer.line_program(b"".join(map(writer.own_rows, stubs))) if stubs else b""
    calls = writer.line_program(b"".join(map(writer.call_rows, stubs)))
    calls_unit = _CALLS_UNIT + b"generator\0" + _C99 + struct.pack("<IQQ", len(own_lines), *_NOWHERE)
    return {
        ".debug_abbrev": b"".join(entry + b"\0\0" for entry in _ABBREVIATIONS) + _END,
        ".debug_info": (writer.code_unit() if stubs else b"") + _sized(_UNIT_HEADER + calls_unit + _DECLARATION + _END),
        ".debug_line": own_lines + calls,
        ".debug_ranges": b"".join(struct.pack("<QQ", stub.start, stub.end) for stub in stubs) + bytes(16),
        ".debug_frame": _sized(_COMMON_FRAME, multiple=4) + b"".join(stub.frame_rules for stub in stubs),
    }


class _Writer:
    def __init__(self, table: LineTable, stubs: Sequence[PlacedStub]) -> None:
        self._table, self._stubs = table, stubs
        self._files = {file: _number(index) for index, file in enumerate(table.stops, 1)}
        self._helpers: dict[str, int] = {}
        self._leading: dict[tuple[str, int], list[int]] = {}
        for file, stops in table.stops.items():
            for number, stop in stops.items():
                self._leading.setdefault((file, stop), []).append(number)

    def code_unit(self) -> bytes:
        head = _UNIT_HEADER + _UNIT + b"stubs\0" + _C99 + struct.pack("<IQI", 0, 0, 0)
        for name in sorted({line.function for stub in self._stubs for run in stub.runs for line in run.calls[1:]}):
            self._helpers[name] = 4 + len(head)
            # The name of a stub must go on meaning the stub.
            head += _HELPER + _text(f"{name}.helper" if name in self._table.stubs else name) + _WAS_INLINED
        functions = [
            _FUNCTION + _text(stub.name) + struct.pack("<QQ", stub.start, stub.end) + self._scope(stub.runs, 0)
            for stub in self._stubs
        ]
        return _sized(head + b"".join(functions) + _END)

    def _scope(self, runs: Sequence[_Run], depth: int) -> bytes:
        """GDB sets one breakpoint for a line in each block, so each further copy of a line gets a block."""
        entries, seen = [], set()
        for line, function, own in _group(runs, depth):
            extent = struct.pack("<QQ", own[0].start, own[-1].end)
            if function is not None:
                site = self._files[line.file] + _number(line.number)
                entries += [_INLINED, struct.pack("<I", self._helpers[function]), extent, site]
                entries.append(self._scope(own, depth + 1))
            elif line in seen:
                entries += [_BLOCK, extent, _DECLARATION, _END]
            seen.add(line)
        return b"".join(entries) + _END

    def own_rows(self, stub: PlacedStub) -> bytes:
        rows, number = [], 1
        for start, _, calls in stub.runs:
            flag = _PROLOGUE_END if start == stub.start + stub.code.entry else b""
            rows += [flag, self._row(start, calls[-1].file, calls[-1].number - number)]
            number = calls[-1].number
        return b"".join(rows) + _end_of_rows(stub.runs[-1].end)

    def call_rows(self, stub: PlacedStub) -> bytes:
        return b"".join(self._call_rows(stub.runs, 0))

    def _call_rows(self, runs: Sequence[_Run], depth: int) -> Iterator[bytes]:
        for line, same_line in itertools.groupby(runs, lambda run: run.calls[depth]):
            own = list(same_line)
            for number in self._leading[line.file, line.number]:
                if number != line.number or len(own[0].calls) > depth + 1:
                    yield self._row(own[0].start, line.file, number - 1) + _end_of_rows(own[0].start + 1)
            for _, function, inner in _group(own, depth):
                if function is not None:
                    yield from self._call_rows(inner, depth + 1)

    def _row(self, address: int, file: str, line_step: int) -> bytes:
        place = _SET_ADDRESS + struct.pack("<Q", address)
        return place + _SET_FILE + self._files[file] + _ADVANCE_LINE + _number(line_step) + _COPY

    def line_program(self, rows: bytes) -> bytes:
        header = _LINE_PARAMETERS + _END + b"".join(_text(file) + bytes(3) for file in self._files) + _END
        return _sized(struct.pack("<H", 4) + _sized(header) + rows)


def _group(runs: Sequence[_Run], depth: int) -> Iterator[tuple[Line, str | None, list[_Run]]]:
    """By their line at this depth, and the helper that it calls, if any."""

    def key(run: _Run) -> tuple[Line, str | None]:
        return run.calls[depth], run.calls[depth + 1].function if len(run.calls) > depth + 1 else None

    for (line, function), own in itertools.groupby(runs, key):
        yield line, function, list(own)


def _describe_frame(frame: unwinding.Frame) -> bytes:
    base, distance = (decoder.SP, frame.sp) if frame.fp is None else (unwinding.FP, frame.fp)
    rules = _DEFINE_CFA + _number(base.number) + _number(-(distance or 0))
    if distance is None:
        return rules + _UNDEFINED + _number(unwinding.RA.number)
    for register, place in ((unwinding.RA, frame.saved_ra), (unwinding.FP, frame.saved_fp)):
        is_on_stack = place is not None and (frame.sp is None or frame.sp <= place)
        name = _number(register.number)
        rules += _SAVED_AT + name + _number(place or 0) if is_on_stack else _SAME_VALUE + name
    return rules


def _end_of_rows(address: int) -> bytes:
    return _SET_ADDRESS + struct.pack("<Q", address) + _END_SEQUENCE


def _sized(content: bytes, multiple: int = 1) -> bytes:
    content += bytes(-len(content) % multiple)
    return struct.pack("<I", len(content)) + content


def _text(text: str) -> bytes:
    return text.encode(errors="surrogateescape") + b"\0"


@functools.cache
def _number(value: int) -> bytes:
    """Signed LEB128. For a number that is not negative, that is valid unsigned LEB128 too."""
    return bytes([value & 0x7F]) if -64 <= value < 64 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)
