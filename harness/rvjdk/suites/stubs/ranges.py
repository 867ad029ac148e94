"""The parts of a case's buffers that one call may read and write, as its signature gives them."""

from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.intrinsics import Array, Signature
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import AT_END, AT_START, Buffer, Call, Case, Pointer, Storage

_WORD = 8


class Range(NamedTuple):
    """In bytes from the buffer's first element. Each access must be made of whole `unit`s."""

    buffer: str
    start: int
    end: int
    is_for_stores: bool
    unit: int


def of_call(signature: Signature, case: Case, call: Call) -> Iterator[Range]:
    pairs = list(zip(signature.parameters, call, strict=True))
    numbers = oracle.numbers_of(signature, call)
    arrays = [(array, pointer) for array, pointer in pairs if isinstance(array, Array) and isinstance(pointer, Pointer)]
    buffers = {buffer.name: buffer for buffer in case.buffers}
    outputs = {pointer.buffer for array, pointer in arrays if array.output}
    for array, pointer in arrays:
        buffer = buffers[pointer.buffer]
        start, size = pointer.offset + array.width * numbers.get(array.first, 0), pool.size_of(buffer.pieces)
        end = min(start + array.bytes_for(numbers), size)
        unit = array.atomic if isinstance(array.atomic, int) else _common_alignment(arrays, buffers, end - start)
        yield Range(buffer.name, start, end, False, unit)
        if written := array.written_bytes(numbers):
            yield Range(buffer.name, start + written[0], min(start + written[1], end), True, unit)
        # An input whose own buffer is writable has room for the stub's use, and `allow` says what may change.
        elif array.output or (buffer.writable and buffer.name not in outputs):
            yield Range(buffer.name, start, end, True, unit)


def misalignment(buffer: Buffer, offset: int) -> int:
    """The remainder by 8 of that byte's address. A whole array counts as aligned, whatever its header."""
    if buffer.storage != Storage.BYTES or buffer.place == AT_START:
        return offset % _WORD
    return (offset + (-pool.size_of(buffer.pieces) if buffer.place == AT_END else buffer.place)) % _WORD


def _common_alignment(arrays: list[tuple[Array, Pointer]], buffers: dict[str, Buffer], size: int) -> int:
    bits = _WORD | size
    for _, pointer in arrays:
        buffer = buffers[pointer.buffer]
        bits |= misalignment(buffer, pointer.offset) | (0 if buffer.storage in (Storage.BYTES, Storage.LONGS) else 4)
    return bits & -bits
