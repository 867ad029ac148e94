"""The cases that show which entries a stub reads: samples, fresh ones, and copies with one byte changed."""

import bisect
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rvjdk.base.log import swallowed
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.mistakes import Mistake
from rvjdk.intrinsics.kit.recipe import NOWHERE, PATTERNS, Recipe
from rvjdk.suites.stubs.tables import sites

# Paths for short input, and tails, read few entries in a case. So each class of lengths gets an equal share.
_CLASSES = (16, 128, 1024, 8192, 1 << 17)
_COST_OF_A_CALL = 16
_FRESH_CASES, _FRESH_BYTES = 4000, 8 << 20
_BYTES_AT_EACH_END = 96
_NUDGES = (0x01, 0x14, 0xEA)


class Byte(NamedTuple):
    """Of the buffer with this name, or of the first call's number in this place."""

    owner: str | int
    offset: int


def sample(recipes: Sequence[Recipe], size: int) -> list[int]:
    """The numbers of the short cases that are made for tables, and of about `size` bytes of others in each class."""
    chosen = {(recipe.tags, recipe.length, recipe.entry): n for n, recipe in enumerate(recipes) if _is_brief(recipe)}
    numbers, room = list(chosen.values()), [size] * len(_CLASSES)
    longest = min(4 * size, _CLASSES[-1])
    others = [n for n, recipe in enumerate(recipes) if recipe.entry == NOWHERE and recipe.length <= longest]
    random.Random(0).shuffle(others)
    for number in sorted(others, key=lambda n: recipes[n].pattern != "random"):
        kind = bisect.bisect_left(_CLASSES, recipes[number].length)
        if room[kind] > 0:
            room[kind] -= recipes[number].length + _COST_OF_A_CALL
            numbers.append(number)
    return sorted(numbers)


def fresh(stub: Stub, recipes: Sequence[Recipe], seed: int) -> list[Recipe]:
    """Like those, with other data, and half of them with other lengths too."""
    models = [recipe for recipe in recipes if not recipe.given and recipe.entry == NOWHERE]
    # There the salt says which case it is.
    if stub.own_recipes() or not (models := [recipe for recipe in models if recipe.length <= _CLASSES[-1]]):
        return []
    chooser, found, room = random.Random(seed), list[Recipe](), _FRESH_BYTES
    while room > 0 and len(found) < _FRESH_CASES:
        recipe = chooser.choice(models)._replace(salt=len(recipes) + len(found))
        if chooser.randrange(2):
            length = stub.nearest_length(chooser.randrange(chooser.choice(_CLASSES[:-1])))
            recipe = recipe._replace(length=length, pattern=chooser.choice(PATTERNS))
        found.append(recipe)
        room -= recipe.length
    return found


def _is_brief(recipe: Recipe) -> bool:
    return recipe.entry != NOWHERE and recipe.length <= _CLASSES[0]


def nudged(stub: Stub, case: Case) -> Iterator[tuple[Byte, Case]]:
    """A few other values for each byte of data, but those in the middle of long arrays."""
    call = case.calls[0]
    tables = [pointer.buffer for n in sites.constant_arrays(stub, case.seed) if isinstance(pointer := call[n], Pointer)]
    owners: list[str | int] = [buffer.name for buffer in case.buffers if buffer.name not in tables]
    for owner in [*owners, *sites.numbers_that_are_data(stub)]:
        content = _content(stub, case, owner)
        offsets = range(len(content))
        for offset in sorted({*offsets[:_BYTES_AT_EACH_END], *offsets[-_BYTES_AT_EACH_END:]}):
            byte, values = Byte(owner, offset), [content[offset] ^ nudge for nudge in _NUDGES]
            yield from ((byte, other) for other in with_values(stub, case, byte, values))


def with_values(stub: Stub, case: Case, byte: Byte, values: Iterable[int]) -> Iterator[Case]:
    """A copy of the case for each of these values that callers can pass in that byte."""
    content = bytearray(_content(stub, case, byte.owner))
    name = byte.owner if isinstance(byte.owner, str) else stub.signature.parameters[byte.owner].name
    for value in values:
        content[byte.offset] = value
        other = _with_content(case, byte.owner, bytes(content))
        other.label += f", but with {value:#04x} in byte {byte.offset} of {name}"
        if _is_legal(stub, other):
            yield other


def _content(stub: Stub, case: Case, owner: str | int) -> bytes:
    if isinstance(owner, str):
        return next(pool.joined(buffer.pieces, case.seed) for buffer in case.buffers if buffer.name == owner)
    number = sites.numbers_that_are_data(stub)[owner]
    return case.number(stub.signature, number.name).to_bytes(number.bits // 8, "little", signed=True)


def _with_content(case: Case, owner: str | int, content: bytes) -> Case:
    if isinstance(owner, str):
        buffers = [replace(buffer, pieces=[content]) if buffer.name == owner else buffer for buffer in case.buffers]
        return replace(case, buffers=buffers)
    first = list(case.calls[0])
    first[owner] = int.from_bytes(content, "little", signed=True)
    return replace(case, calls=[tuple(first), *case.calls[1:]])


def _is_legal(stub: Stub, case: Case) -> bool:
    """A model that refuses a call says that it is none, as `is_legal` would."""
    try:
        oracle.require_legal(stub.signature, case)
        oracle.require_legal_contents(stub, case)
        oracle.expected(stub, case)
    except (ValueError, Mistake) as error:
        swallowed(error)
        return False
    return True
