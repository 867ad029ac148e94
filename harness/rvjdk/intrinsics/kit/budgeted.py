"""Chooses the recipes for an intrinsic that has a Budget."""

import itertools
import random
from collections.abc import Iterator, Sequence

from rvjdk.intrinsics.kit.intrinsic import Budget, Intrinsic
from rvjdk.intrinsics.kit.recipe import (
    ALIGNED,
    GUARD_AFTER,
    GUARD_BEFORE,
    LAYOUTS,
    LOW_LAYOUTS,
    PATTERNS,
    SCATTERED,
    WHOLE_ARRAY_LAYOUTS,
    Recipe,
)

_MOSTLY_RANDOM = ("random",) * 14 + PATTERNS[1:]


def layouts(intrinsic: Intrinsic) -> list[str]:
    has_offsets = any(array.anywhere for array in intrinsic.signature.arrays)
    return [*(LAYOUTS if has_offsets else WHOLE_ARRAY_LAYOUTS), *intrinsic.shared_layouts]


def for_stubs(intrinsic: Intrinsic, budget: Budget, chooser: random.Random) -> list[Recipe]:
    chosen = list(_needed(intrinsic, budget, chooser))
    places = [GUARD_AFTER, GUARD_BEFORE, *layouts(intrinsic)]
    for tags in _in_turn(intrinsic, budget.cases - len(chosen), chooser):
        length, is_split = _mostly_short(intrinsic.lengths, chooser), intrinsic.streams and chooser.random() < 0.25
        recipe = Recipe(length, chooser.choice(places), chooser.choice(_MOSTLY_RANDOM), tags, is_split)
        chosen.append(_rare_only_if_short(intrinsic, budget, recipe))
    for rare in intrinsic.rare_tags:
        for others in _in_turn(intrinsic, budget.rare, chooser):
            tags = tuple(rare if rare in axis else tag for axis, tag in zip(intrinsic.axes, others, strict=True))
            chosen.append(Recipe(_mostly_short(_short(intrinsic, budget), chooser), ALIGNED, "random", tags))
    return chosen


def _needed(intrinsic: Intrinsic, budget: Budget, chooser: random.Random) -> Iterator[Recipe]:
    """Every length up to the budget's count, every layout, and every combination of the axes with every pattern."""
    lengths, short, plain = intrinsic.lengths, _short(intrinsic, budget), tuple(axis[0] for axis in intrinsic.axes)
    swept = lengths[: budget.cases]
    for length, tags in zip(swept, _in_turn(intrinsic, len(swept), chooser), strict=True):
        yield _rare_only_if_short(intrinsic, budget, Recipe(length, GUARD_AFTER, "random", tags))
    for rare, length in itertools.product(intrinsic.rare_tags, swept[len(short) :]):
        if length.bit_count() == 1:
            yield Recipe(length, ALIGNED, "random", tuple(rare if rare in axis else axis[0] for axis in intrinsic.axes))
    for pattern in ("random", "ones"):
        yield Recipe(lengths[-1], GUARD_AFTER, pattern, plain)
    for layout, length in itertools.product([*layouts(intrinsic), *LOW_LAYOUTS], (short[0], short[-1])):
        yield Recipe(length, layout, "random", plain)
    for tags, pattern in itertools.product(itertools.product(*intrinsic.axes), PATTERNS):
        yield Recipe(chooser.choice(short), chooser.choice(layouts(intrinsic)), pattern, tags)


def _rare_only_if_short(intrinsic: Intrinsic, budget: Budget, recipe: Recipe) -> Recipe:
    if recipe.length in _short(intrinsic, budget):
        return recipe
    pairs = zip(intrinsic.axes, recipe.tags, strict=True)
    return recipe._replace(tags=tuple(axis[0] if tag in intrinsic.rare_tags else tag for axis, tag in pairs))


def for_audit(intrinsic: Intrinsic, budget: Budget, chooser: random.Random) -> Iterator[Recipe]:
    places = [GUARD_AFTER, SCATTERED]
    if any(array.anywhere for array in intrinsic.signature.arrays):
        places = ["offset 1", GUARD_AFTER, "offset 2", "offset 4", "offset 7"]
    for number, (length, tags) in enumerate(_spread(intrinsic, budget, budget.audited, chooser)):
        yield Recipe(length, places[number % len(places)], "random", tags)


def for_java(intrinsic: Intrinsic, budget: Budget, chooser: random.Random) -> Iterator[Recipe]:
    plain = tuple(axis[0] for axis in intrinsic.axes)
    for length, tags in _spread(intrinsic, budget, budget.java - 2, chooser):
        yield Recipe(length, ALIGNED, "random", tags)
    yield Recipe(_short(intrinsic, budget)[-1], ALIGNED, "ones", plain)
    yield Recipe(intrinsic.nearest_length(4 * budget.short), ALIGNED, "random", plain)


def _short(intrinsic: Intrinsic, budget: Budget) -> range:
    return range(intrinsic.lengths.start, intrinsic.nearest_length(budget.short) + 1, intrinsic.lengths.step)


def _mostly_short(lengths: Sequence[int], chooser: random.Random) -> int:
    """Each doubling of the length is as likely as the next."""
    return lengths[min(int((len(lengths) + 1) ** chooser.random()), len(lengths)) - 1]


def _spread(
    intrinsic: Intrinsic, budget: Budget, count: int, chooser: random.Random
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Short lengths from the least to the greatest, each with its tags."""
    short = _short(intrinsic, budget)
    for number, tags in enumerate(_in_turn(intrinsic, count, chooser)):
        yield short[number * (len(short) - 1) // max(count - 1, 1)], tags


def _in_turn(intrinsic: Intrinsic, count: int, chooser: random.Random) -> list[tuple[str, ...]]:
    """Tags for `count` cases. Each axis goes through all its values, in a new order, before it repeats one."""

    def shuffled_for_ever(axis: Sequence[str]) -> Iterator[str]:
        while True:
            yield from chooser.sample(axis, len(axis))

    turns = [shuffled_for_ever(axis) for axis in intrinsic.axes]
    return [tuple(map(next, turns)) for _ in range(count)]
