"""The files that guest/runner.c reads and writes.

A batch is 32-bit words: the cases, and a zero. A case is its own size, the poison's place in the pool, the buffer
across 2 GiB, its buffers (storage, place, writable, pieces) and its calls (for each argument, a source and a 64-bit
value; then the ranges that the call may touch).
For each case the guest writes four counts, the incidents, the calls' results, the writable buffers and the steps.
An audit has the edges that were new in place of the steps, and one more record with the constants.
"""

import enum
import functools
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rvjdk.intrinsics import Long, Signature
from rvjdk.intrinsics.kit import pool
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.signature import Convention
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs import ranges

HANG = 255
_INLINE, _NUMBER, _LAST_INT, _LAST_LONG, _NO_BUFFER = -1, -1, -2, -3, -1
_COUNTS, _INCIDENT = struct.Struct("<4I"), struct.Struct("<iiqqqq4Q4iq")
_ARGUMENT, _LINE = struct.Struct("<iq"), struct.Struct("<qQQ64s")


class Happening(enum.IntEnum):
    FAULT = 0
    CLOBBERED = 1
    DAMAGED = 2
    MISALIGNED = 3
    STRAY = 4
    TORN = 5
    AT_CALL_SITE = 6


FOUND_BY_AUDIT = (Happening.MISALIGNED, Happening.STRAY, Happening.TORN)


class Place(enum.IntEnum):
    """Where a stray access went."""

    NEAR_ARGUMENT = 0
    BELOW_SP = 1
    ABOVE_FRAME = 2
    IN_OWN_CODE = 3
    ELSEWHERE = 4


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
    is_store: int = 0
    """This and the rest describe an access that the audit found."""
    place: int = 0
    width: int = 0
    unit: int = 0
    exit: int = 0
    """For a callee's access: the offset of the jump by which the stub left."""


class Constant(NamedTuple):
    """Bytes in a row that one load read, outside the arguments and the stack. `site` is the load's offset."""

    site: int
    address: int
    content: bytes


class Record(NamedTuple):
    incidents: list[Incident]
    values: tuple[int, ...]
    outputs: bytes
    steps: bytes = b""
    """Of a stepped batch, unless they are the same as in the case before."""


@functools.cache
def _struct(code: str, count: int) -> struct.Struct:
    return struct.Struct(f"<{count}{code}")


def _words(*values: int) -> bytes:
    return _struct("i", len(values)).pack(*values)


def convention(registers: Convention) -> str:
    """A line of the list of batches."""
    numbers = map(registers.number, [registers.result, *registers.arguments.split()])
    return f"{sum(1 << number for number in registers.preserved):x} {' '.join(map(str, numbers))}"


def mode(number: int, first_moved: int, profile: Profile) -> str:
    """Likewise, with the first case whose arrays are moved, and what the audit must know of the CPU."""
    traps = (int(speed == "trap") for speed in (profile.misaligned_scalar, profile.misaligned_vector))
    return " ".join(map(str, (int(number), first_moved, *traps, profile.cboz_blocksize)))


def _encode(signature: Signature, case: Case) -> bytes:
    last_result = _LAST_LONG if signature.returns is Long else _LAST_INT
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
        allowed = list(ranges.of_call(signature, case, call))
        body += _words(len(allowed))
        for one in allowed:
            body += _words(numbers[one.buffer], *one[1:])
    return _words(len(body) // 4 + 1) + body


def write_batch(file: Path, signature: Signature, cases: Iterable[Case]) -> None:
    with file.open("wb") as stream:
        stream.writelines(_encode(signature, case) for case in cases)
        stream.write(_words(0))


def copy_cases(source: Path, numbers: Sequence[int], target: Path) -> None:
    """Write a batch with these cases of another."""
    content, at, starts = source.read_bytes(), 0, [0]
    words = memoryview(content).cast("i")
    for _ in range(max(numbers, default=-1) + 1):
        at += words[at]
        starts.append(4 * at)
    target.write_bytes(b"".join(content[starts[number] : starts[number + 1]] for number in numbers) + _words(0))


def read_edges(record: Record) -> list[int]:
    return memoryview(record.steps).cast("q").tolist()


def read_constants(record: Record) -> list[Constant]:
    found: list[Constant] = []
    for site, line, mask, content in sorted(_LINE.iter_unpack(record.steps)):
        for ones in re.finditer("1+", f"{mask:b}"[::-1]):
            piece = Constant(site, line + ones.start(), content[ones.start() : ones.end()])
            if found and (found[-1].site, found[-1].address + len(found[-1].content)) == piece[:2]:
                found[-1] = found[-1]._replace(content=found[-1].content + piece.content)
            else:
                found.append(piece)
    return found


def read_records(file: Path) -> Iterator[Record]:
    """The whole records; the guest may have died in the middle of the last."""
    with file.open("rb", buffering=1 << 16) as stream:
        read = stream.read
        while len(head := read(_COUNTS.size)) == _COUNTS.size:
            incident_count, value_count, output_size, steps_size = _COUNTS.unpack(head)
            values_at, values = incident_count * _INCIDENT.size, _struct("q", value_count)
            numbers, outputs, steps = read(values_at + values.size), read(output_size), read(steps_size)
            if len(numbers) + len(outputs) + len(steps) < values_at + values.size + output_size + steps_size:
                return
            incidents = list(map(Incident._make, _INCIDENT.iter_unpack(numbers[:values_at]))) if values_at else []
            yield Record(incidents, values.unpack_from(numbers, values_at), outputs, steps)
