"""The files that guest/runner.c reads and writes.

A batch is 32-bit words: the number of audit sites, the sites, the cases, and a zero. A case is its own size, the
poison's place in the pool, the buffer across 2 GiB, its buffers (storage, place, writable, pieces) and its calls
(for each argument, a source and a 64-bit value).
For each case the guest writes four counts, the incidents, the calls' results, the writable buffers and the steps.
"""

import enum
import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from rvjdk.intrinsics import Long, Signature
from rvjdk.intrinsics.kit import pool
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.signature import Convention
from rvjdk.riscv.isa import Access, length

HANG = 255
_INLINE, _NUMBER, _LAST_INT, _LAST_LONG, _NO_BUFFER = -1, -1, -2, -3, -1
_COUNTS, _INCIDENT = struct.Struct("<4I"), struct.Struct("<iiqqqq4Q")
_ARGUMENT = struct.Struct("<iq")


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
    instruction: int
    """A misaligned one, or an illegal one with the vector state that it met. All zero on a CPU without V."""
    vl: int
    vtype: int
    vlenb: int
    vstart: int


class Record(NamedTuple):
    incidents: list[Incident]
    values: tuple[int, ...]
    outputs: bytes
    steps: bytes = b""
    """Of a stepped batch, unless they are the same as in the case before."""


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def convention(registers: Convention) -> str:
    """A line of the list of batches."""
    numbers = map(registers.number, [registers.result, *registers.arguments.split()])
    return f"{sum(1 << number for number in registers.preserved):x} {' '.join(map(str, numbers))}"


def _encode(case: Case, last_result: int) -> bytes:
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
    body += _words(len(case.calls))
    for call in case.calls:
        body += _words(len(call))
        for argument in call:
            if isinstance(argument, Pointer):
                body += _ARGUMENT.pack(numbers[argument.buffer], argument.offset)
            elif isinstance(argument, int):
                body += _ARGUMENT.pack(_NUMBER, argument)
            else:
                body += _ARGUMENT.pack(last_result, 0)
    return _words(len(body) // 4 + 1) + body


def write_batch(
    file: Path, signature: Signature, cases: Iterable[Case], sites: Mapping[int, tuple[int, Access]] | None = None
) -> None:
    """`sites` has the encoding and the access of each instruction to audit, by its offset."""
    with file.open("wb") as stream:
        stream.write(_words(len(sites or ())))
        for offset, (word, a) in (sites or {}).items():
            stream.write(
                _words(offset, length(word), a.addressing, a.width, a.base, a.second, a.displacement, a.masked)
            )
        stream.writelines(_encode(case, _LAST_LONG if signature.returns is Long else _LAST_INT) for case in cases)
        stream.write(_words(0))


def read_records(file: Path) -> Iterator[Record]:
    """The whole records; the guest may have died in the middle of the last."""
    with file.open("rb") as stream:
        while len(head := stream.read(_COUNTS.size)) == _COUNTS.size:
            incident_count, value_count, output_size, steps_size = _COUNTS.unpack(head)
            values_at = incident_count * _INCIDENT.size
            sizes = values_at + 8 * value_count, output_size, steps_size
            numbers, outputs, steps = map(stream.read, sizes)
            if len(numbers) + len(outputs) + len(steps) < sum(sizes):
                return
            incidents = [Incident(*fields) for fields in _INCIDENT.iter_unpack(numbers[:values_at])]
            yield Record(incidents, struct.unpack_from(f"<{value_count}q", numbers, values_at), outputs, steps)
