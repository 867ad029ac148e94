"""Chooses the recipes for a routine of the class library: every small length, alignment and place of a difference."""

import itertools
import random
from collections.abc import Iterator

from rvjdk.intrinsics.kit.intrinsic import Intrinsic, Sweep
from rvjdk.intrinsics.kit.recipe import ALIGNED, GUARD_AFTER, GUARD_BEFORE, NOWHERE, PATTERNS, SCATTERED, Recipe

# All in elements, and counted from the shortest length.
_EVERY_LENGTH = range(161)
_EVERY_POSITION = (*range(34), 47, 63, 64, 65, 71, 72, 73, 79, 80, 81, 87, 88, 89, 129)
_EVERY_TAG = (1, 3, 7, 9, 16, 21, 35, 77, 150)
# In bytes. Eight vector registers have up to 1024.
_STRIDES = (*range(192, 1024, 64), *range(1024, 3072 + 1, 256), 4096)
_LARGE = (1 << 16, 1 << 20)
_PLACES = (GUARD_AFTER, GUARD_AFTER, GUARD_BEFORE, SCATTERED)
_MOST_COMBINATIONS = 900


def for_stubs(intrinsic: Intrinsic, sweep: Sweep, chooser: random.Random) -> Iterator[Recipe]:
    lengths = intrinsic.lengths

    def recipe(length: int, position: int | None = None, layout: str = "", pattern: str = "random") -> Recipe:
        count = length // lengths.step
        if position is None:
            position = chooser.choice([NOWHERE, count - 1, chooser.randrange(count or 1)])
        tags = tuple(map(chooser.choice, intrinsic.axes))
        position = position if sweep.has_positions else NOWHERE
        return Recipe(length, layout or chooser.choice(_PLACES), pattern, tags, position=position)

    for length in _nth(lengths, _EVERY_LENGTH):
        yield from (recipe(length, NOWHERE, layout) for layout in (ALIGNED, GUARD_AFTER, GUARD_AFTER, GUARD_BEFORE))
        yield from (recipe(length, pattern=pattern) for pattern in PATTERNS)
    for length in _nth(lengths, _EVERY_POSITION) if sweep.has_positions else ():
        yield from (recipe(length, position) for position in range(length // lengths.step))
    combinations = list(itertools.product(_nth(lengths, _EVERY_TAG), itertools.product(*intrinsic.axes)))
    for length, tags in chooser.sample(combinations, min(len(combinations), _MOST_COMBINATIONS)):
        yield recipe(length)._replace(tags=tags)
    for stride, beside in itertools.product(_STRIDES, (-1, 0, 1, 5)):
        length = intrinsic.nearest_length(stride + beside * lengths.step)
        yield from (recipe(length, NOWHERE, GUARD_AFTER), recipe(length), recipe(length))
    for length in dict.fromkeys(intrinsic.nearest_length(size + 7 * lengths.step) for size in _LARGE):
        yield recipe(length, length // lengths.step - 1, GUARD_AFTER)


def for_audit(intrinsic: Intrinsic, sweep: Sweep, chooser: random.Random) -> list[Recipe]:
    short = [recipe for recipe in for_stubs(intrinsic, sweep, chooser) if recipe.length <= 400]
    return chooser.sample(short, min(len(short), 60))


def _nth(lengths: range, numbers: tuple[int, ...] | range) -> list[int]:
    return [lengths[number] for number in numbers if number < len(lengths)]
