"""The files that guest/runner.c reads and writes.

A plan is 32-bit words: the number of audit sites, the sites, the cases, and a zero. A case is its own size, the
poison's place in the pool, the buffer across 2 GiB, its buffers (storage, place, writable, pieces) and its calls
(pairs of source and value).
For each case the guest writes three counts, the incidents, the calls' results and the writable buffers.
"""

import enum
import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from rvjdk.riscv.isa import Access, length
from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import Case, Pointer

HANG = 255
_INLINE, _NUMBER, _LAST_RESULT, _NO_BUFFER = -1, -1, -2, -1
_COUNTS, _INCIDENT = struct.Struct("<3I"), struct.Struct("<iiqqq")


class Happening(enum.IntEnum):
    FAULT = 0
    CLOBBERED = 1
    DAMAGED = 2
    MISALIGNED = 3


class Incident(NamedTuple):
    """`code` is a signal or a mask of registers. `where` is relative to the buffer, if there is one (not -1)."""

    happening: int
    buffer: int
    code: int
    pc: int
    where: int


class Record(NamedTuple):
    incidents: list[Incident]
    values: tuple[int, ...]
    outputs: bytes


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _encode(case: Case) -> bytes:
    numbers = {buffer.name: number for number, buffer in enumerate(case.buffers)}
    across = _NO_BUFFER if case.across_2_gib is None else numbers[case.across_2_gib]
    body = bytearray(_words(case.poison, across, len(case.buffers)))
    for buffer in case.buffers:
        body += _words(buffer.storage, buffer.place, buffer.writable, len(buffer.pieces))
        for piece in buffer.pieces:
            if isinstance(piece, pool.Span):
                body += _words(*piece)
            else:
                body += _words(_INLINE, len(piece)) + piece + bytes(-len(piece) % 4)
    words = [len(case.calls)]
    for call in case.calls:
        words.append(len(call))
        for argument in call:
            if isinstance(argument, Pointer):
                words += [numbers[argument.buffer], argument.offset]
            else:
                words += [_NUMBER, argument] if isinstance(argument, int) else [_LAST_RESULT, 0]
    body += _words(*words)
    return _words(len(body) // 4 + 1) + body


def write_plan(file: Path, cases: Iterable[Case], sites: Mapping[int, tuple[int, Access]] | None = None) -> None:
    """`sites` has the encoding and the access of each instruction to audit, by its offset."""
    with file.open("wb") as stream:
        stream.write(_words(len(sites or ())))
        for offset, (word, a) in (sites or {}).items():
            stream.write(
                _words(offset, length(word), a.addressing, a.width, a.base, a.second, a.displacement, a.masked)
            )
        stream.writelines(map(_encode, cases))
        stream.write(_words(0))


def read_records(file: Path) -> Iterator[Record]:
    """The whole records; the guest may have died in the middle of the last."""
    with file.open("rb") as stream:
        while len(head := stream.read(_COUNTS.size)) == _COUNTS.size:
            incident_count, value_count, output_size = _COUNTS.unpack(head)
            values_at = incident_count * _INCIDENT.size
            numbers, outputs = stream.read(values_at + 8 * value_count), stream.read(output_size)
            if len(numbers) + len(outputs) < values_at + 8 * value_count + output_size:
                return
            incidents = [Incident(*fields) for fields in _INCIDENT.iter_unpack(numbers[:values_at])]
            yield Record(incidents, struct.unpack_from(f"<{value_count}q", numbers, values_at), outputs)
