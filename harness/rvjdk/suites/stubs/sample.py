"""Chooses the cases of a standard batch that the address audit takes. The choice does not depend on the JDK."""

from collections.abc import Hashable, Iterator, Sequence

from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.suites.stubs import ranges

_EVERY_LENGTH, _EVERY_TAIL, _EVERY_MAGNITUDE = 272, 4096, 1 << 16
_WORD, _BLOCK = 8, 16


def choose_audited(stub: Stub, cases: Sequence[tuple[Recipe | None, Case]]) -> list[int]:
    """The first case with each trait that can decide an address, and as many more as a budget asks for."""
    chosen, seen = [], set[Hashable]()
    for number, (recipe, case) in enumerate(cases):
        traits = set(_traits(recipe, case))
        if not recipe or recipe.given or not traits <= seen:
            chosen.append(number)
            seen |= traits
    missing = max(stub.budget.audited - len(chosen), 0) if stub.budget else 0
    return sorted([*chosen, *sorted(set(range(len(cases))) - set(chosen))[:missing]])


def _traits(recipe: Recipe | None, case: Case) -> Iterator[Hashable]:
    length, magnitude = case.length, case.length.bit_length()
    yield "any"
    if length > _EVERY_MAGNITUDE:
        return
    yield "magnitude", magnitude
    if length > _EVERY_TAIL:
        return
    yield ("length", length) if length <= _EVERY_LENGTH else ("tail", magnitude > 10, length % _BLOCK)
    # Too short to get to a word, to a main loop, or to the longest vector loop.
    size = sum(length >= limit for limit in (_BLOCK, 128, 1024))
    buffers = {buffer.name: buffer for buffer in case.buffers}
    pointers = [argument for argument in case.calls[0] if isinstance(argument, Pointer)]
    starts = tuple(ranges.misalignment(buffers[pointer.buffer], pointer.offset) for pointer in pointers)
    yield "starts", starts, size
    if length <= _EVERY_LENGTH:
        yield from (("ends", place, start, length % _WORD, length >= _BLOCK) for place, start in enumerate(starts))
    if recipe:
        yield from ((word, size) for word in (recipe.layout, recipe.pattern, recipe.split, *recipe.tags))
