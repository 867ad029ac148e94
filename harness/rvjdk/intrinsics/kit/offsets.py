"""Cases of the api suite at offsets of every magnitude. guest/java/rvjdk/Far.java has the memory for them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rvjdk.intrinsics.kit import apicase, caller, oracle
from rvjdk.intrinsics.kit.apicase import ApiCase
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.signature import Array, Int

LONGEST_ARRAY = (1 << 31) - 9
# Java's own sums must not overflow.
_HIGHEST = (1 << 31) - (1 << 16) + 4
# With an array's header, 2040 no longer fits an immediate.
OFFSETS = (259, 2040, 4104, (1 << 15) + 16, (1 << 16) + 5, (1 << 20) + 32, (1 << 24) + 9, _HIGHEST)
# More than a block of any digest.
_LENGTHS = range(200, 1 << 14)
_TRIAL_OFFSET = 256
_CIPHERS_ROOM, _MOST_ZEROED = 1 << 10, 1 << 24


def for_streams(intrinsic: Intrinsic, given: Sequence[ApiCase]) -> Iterator[ApiCase]:
    """One of the `given` cases at each offset. Where it has a source and a destination, only one is ever far out."""
    streams = [case for case in given if case.service in apicase.STREAM_SERVICES and case.shape == "arrays"]
    usable = [case for case in streams if 0 < case.length < _LENGTHS.stop and not (case.all_ones or case.exception)]
    if not usable or not any(array.anywhere for array in intrinsic.signature.arrays):
        return
    # An authenticated cipher copies what it decrypts.
    best = min(usable, key=lambda case: (case.length not in _LENGTHS, case.backwards, abs(case.length - _LENGTHS[0])))
    # With padding, doFinal works on copies.
    case = replace(best, updates=(best.length, 0) if "PKCS5" in best.algorithm else (best.length,))
    is_checksum, is_cipher = case.service == "checksum", case.service == "cipher"
    shape = "heap buffer" if case.service == "base64" else "arrays"
    for offset, opposite in zip(OFFSETS, reversed(OFFSETS), strict=True):
        far = replace(case, input_offset=offset, output_offset=opposite if is_cipher else 0)
        yield replace(far, shape=shape, in_every_tier=is_checksum)
        if is_checksum or offset == _HIGHEST:
            yield replace(far, shape="direct buffer", in_every_tier=is_checksum)
    if is_checksum:
        # Here the offset and the header's size overflow together.
        short = min(usable, key=lambda case: case.length)
        yield replace(short, input_offset=LONGEST_ARRAY - short.length, updates=(short.length,))


def for_own_calls(intrinsic: Intrinsic, given: Sequence[ApiCase]) -> Iterator[ApiCase]:
    """The `given` calls of `java` in turn, with each array that has a `first` moved out as far as callers can."""
    indices = dict.fromkeys(array.first for array in intrinsic.signature.arrays if array.first)
    longer_half = sorted(given, key=lambda case: case.length)[len(given) // 2 :]
    for (index, offset), case in zip(itertools.product(indices, OFFSETS), itertools.cycle(longer_half)):
        width = max(array.width for array in intrinsic.signature.arrays if array.first == index)
        # In a wider array, the highest is just far enough for the offset in bytes to overflow.
        elements = (1 << 31) // width + 4 if offset == _HIGHEST and width > 1 else offset // width
        if moved := _moved(intrinsic, case, index, elements, f"{case.label}, {index} {elements:,} higher"):
            yield replace(moved, in_every_tier=False)


def _moved(intrinsic: Intrinsic, case: ApiCase, index: str, offset: int, label: str) -> ApiCase | None:
    """None if that would be no legal call, or one with other outputs."""
    signature = intrinsic.signature
    near = caller.decoded(signature, case.input)
    arrays = [array for array in signature.arrays if array.first == index]
    if offset + case.length > LONGEST_ARRAY:
        return None
    names = {*_moving_with(intrinsic, near, index), *(array.name for array in arrays)}
    trial = _shifted(intrinsic, near, names, _TRIAL_OFFSET)
    if not (oracle.is_legal(intrinsic, trial) and oracle.is_legal(intrinsic, _shifted(intrinsic, near, names, offset))):
        return None
    here, there = oracle.expected(intrinsic, near), oracle.expected(intrinsic, trial)
    factor, rest = divmod(sum(there.values) - sum(here.values), _TRIAL_OFFSET)
    if here.memory != there.memory or rest or abs(factor) > 1:
        return None
    return replace(
        case,
        input_offset=offset,
        moved=tuple(number for number, parameter in enumerate(signature.parameters) if parameter.name in names),
        result_moves=factor,
        own_label=label,
    )


def fit(case: ApiCase) -> bool:
    """Whether the guest can lay out a case that a file has given."""
    smaller, larger = sorted((case.input_offset, case.output_offset))
    size = 2 * case.length + _CIPHERS_ROOM if case.service == "cipher" else case.length
    return (larger if case.shape == "one array" else smaller) <= _MOST_ZEROED and larger + size <= LONGEST_ARRAY


def require_legal_move(intrinsic: Intrinsic, case: ApiCase) -> None:
    """Raise ValueError unless this call of `java` is moved as `for_own_calls` would move it."""
    if case.moved:
        indices = {array.first for array in intrinsic.signature.arrays if array.first}
        if case not in (_moved(intrinsic, case, index, case.input_offset, case.label) for index in indices):
            raise ValueError("no caller passes its arguments at that offset")


def _moving_with(intrinsic: Intrinsic, call: Case, index: str) -> tuple[str, ...]:
    """The index, and the fewest other numbers that must follow it so that every size stays: an `end`, say."""
    signature = intrinsic.signature
    numbers = {p.name: call.number(signature, p.name) for p in signature.parameters if isinstance(p, Int)}
    others = [name for name in numbers if name not in {array.first for array in signature.arrays}]
    for count in range(len(others) + 1):
        for names in itertools.combinations(others, count):
            moved = numbers | {name: numbers[name] + _TRIAL_OFFSET for name in (index, *names)}
            if all(array.bytes_for(moved) == array.bytes_for(numbers) for array in signature.arrays):
                return index, *names
    return (index,)


def _shifted(intrinsic: Intrinsic, call: Case, names: set[str], offset: int) -> Case:
    """The same buffers, as the far ends of longer arrays."""
    arguments = list(call.calls[0])
    for number, (parameter, value) in enumerate(zip(intrinsic.signature.parameters, arguments, strict=True)):
        if parameter.name in names and isinstance(parameter, Array) and isinstance(value, Pointer):
            arguments[number] = value.moved(-offset * parameter.width)
        elif parameter.name in names and isinstance(value, int):
            arguments[number] = value + offset
    return replace(call, calls=[tuple(arguments)])
