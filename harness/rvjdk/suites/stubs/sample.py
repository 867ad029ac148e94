"""Chooses the cases of a standard batch that the address audit takes. The choice does not depend on the JDK."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit.case import Case, Pointer
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.suites.stubs import ranges

_EVERY_LENGTH, _EVERY_TAIL, _EVERY_MAGNITUDE = 272, 4096, 1 << 16
_EACH_TAG, _EACH_TAG_ON_A_BUDGET = 80, 8
_WORD, _BLOCK = 8, 16


def choose_audited(stub: Stub, cases: Sequence[tuple[Recipe | None, Case]]) -> list[int]:
    """The first case with each trait that can decide an address, and some with each value of an axis."""
    if stub.sweep:
        # These are short, and many of their paths depend on the data.
        return [number for number, (_, case) in enumerate(cases) if case.length <= _EVERY_MAGNITUDE]
    chosen, seen = set(), set[Hashable]()
    for number, (recipe, case) in enumerate(cases):
        traits = set(_traits(recipe, case))
        if not recipe or recipe.given or not traits <= seen:
            chosen.add(number)
            seen |= traits
    recipes = {number: recipe for number, (recipe, _) in enumerate(cases) if recipe}
    counts = Counter(tag for number in chosen & recipes.keys() for tag in recipes[number].tags)
    least, each = (stub.budget.audited, _EACH_TAG_ON_A_BUDGET) if stub.budget else (0, _EACH_TAG)
    for number, recipe in recipes.items():
        is_rare = recipe.length <= _EVERY_TAIL and any(counts[tag] < each for tag in recipe.tags)
        if number not in chosen and (is_rare or len(chosen) < least):
            chosen.add(number)
            counts.update(recipe.tags)
    return sorted(chosen)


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
