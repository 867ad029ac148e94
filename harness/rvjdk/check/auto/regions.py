"""Regions of the space of CPUs, and two ways to divide it: by what samples suggest, and by what they prove."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rvjdk.check.auto.space import bits

_Value = TypeVar("_Value", bound=Hashable)


@dataclass(frozen=True)
class Region(Generic[_Value]):
    """The points that have, of the features `fixed`, just those in `on`. They all have the same `variant`."""

    fixed: int
    on: int
    variant: _Value

    def has(self, point: int) -> bool:
        return point & self.fixed == self.on


Gap = Region[None]


def region_at(regions: Iterable[Region[_Value]], point: int) -> Region[_Value]:
    return next(region for region in regions if point & region.fixed == region.on)


def fit(samples: Mapping[int, _Value]) -> list[Region[_Value]]:
    """A small decision tree that agrees with the samples. Each cut leaves its sides as pure as it can."""
    # A set of samples is an int, with a bit for each.
    having: dict[int, int] = {}
    giving: dict[_Value, int] = {}
    for place, value in enumerate(samples.values()):
        giving[value] = giving.get(value, 0) | 1 << place
    for place, point in enumerate(samples if len(giving) > 1 else ()):
        for bit in bits(point):
            having[bit] = having.get(bit, 0) | 1 << place

    def purity(some: int) -> float:
        return sum((some & own).bit_count() ** 2 for own in giving.values()) / some.bit_count()

    def divide(some: int, fixed: int, on: int) -> list[Region[_Value]]:
        values = [value for value, own in giving.items() if some & own]
        if len(values) == 1:
            return [Region(fixed, on, values[0])]
        cuts = [bit for bit in features if some & having[bit] not in (0, some)]
        bit = max(cuts, key=lambda bit: purity(some & having[bit]) + purity(some & ~having[bit]))
        return divide(some & ~having[bit], fixed | bit, on) + divide(some & having[bit], fixed | bit, on | bit)

    everyone, features = (1 << len(samples)) - 1, sorted(having)
    fitted = divide(everyone, 0, 0)
    # A cut through few samples may be by a feature that only happens to suit them.
    uses = Counter(bit for region in fitted for bit in bits(region.fixed))
    features = sorted(uses)
    for bit in sorted(uses, key=uses.__getitem__):
        mask = sum(features) - bit
        if len({(point & mask, value) for point, value in samples.items()}) == len({point & mask for point in samples}):
            features.remove(bit)
    return divide(everyone, 0, 0)


def tile(known: Sequence[Region[_Value]], fixed: int, on: int, gaps: list[Gap]) -> list[Region[_Value]]:
    """Divides one region among those `known`, which may overlap. What none of them has is added to `gaps`."""
    known = [region for region in known if not (region.on ^ on) & region.fixed & fixed]
    if not known:
        gaps.append(Region(fixed, on, None))
        return []
    if whole := [region for region in known if not region.fixed & ~fixed]:
        return [Region(fixed, on, whole[0].variant)]
    masks = Counter(region.fixed & ~fixed for region in known)
    votes: Counter[int] = Counter()
    for mask, count in masks.items():
        votes.update(dict.fromkeys(bits(mask), count))
    bit = max(sorted(votes, reverse=True), key=votes.__getitem__)
    sides = [tile(known, fixed | bit, on | side, gaps) for side in (0, bit)]
    without, with_it = ([Region(r.fixed & ~bit, r.on & ~bit, r.variant) for r in side] for side in sides)
    return without if without == with_it else [*sides[0], *sides[1]]


def deciding_features(regions: Sequence[Region[_Value]]) -> int:
    """Those that change the variant at some point, if nothing else changes."""
    return sum(set(_lone_differences(regions)))


def _lone_differences(regions: Sequence[Region[_Value]]) -> Iterator[int]:
    for place, one in enumerate(regions):
        for other in regions[:place]:
            difference = (one.on ^ other.on) & one.fixed & other.fixed
            if difference.bit_count() == 1 and one.variant != other.variant:
                yield difference
