"""Learns a stub's variants from the flags that its generator read.

A generator gives the same code wherever the flags that it reads have the same values. So each probe proves its variant
for a whole region, and the survey is done when those regions leave no gap.

Which CPUs get which value of a flag, and which have a stub at all, is VM_Version's choice. That is fitted to all
probes, and tried in the corner of each region where it is most likely to change.
"""

import functools
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from rvjdk.check.auto import regions
from rvjdk.check.auto.answers import Answer, Variant, flag_key
from rvjdk.check.auto.regions import Gap, Region
from rvjdk.check.auto.space import Space

_MOST_REGIONS, _MOST_PROVED = 48, 512
"""For a flag, and for a stub. With more, the probes would take too long, or never end."""
_Proved = Region[Variant | None]
_Pattern = tuple[int, ...]
"""A number for each probe, equal where the values are. Many flags and stubs have the same pattern."""


@dataclass
class Tiling:
    regions: list[_Proved] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    corners: set[int] = field(default_factory=set)
    """The points at which the fits that it rests on are still to be tried."""
    is_sound: bool = True
    """False if a probe did not see the generator's reads, or if they do not explain its code."""


@dataclass(frozen=True)
class _Fit:
    regions: list[Region[int]]
    fixed: dict[int, int]
    """By point: the features that decide the value there."""
    corners: set[int]


class Tiler:
    """For one set of probes."""

    def __init__(self, space: Space, points: Mapping[int, Answer]) -> None:
        self._space, self._points = space, points
        self._fit = functools.cache(self._fit_pattern)
        self._pattern_of = functools.cache(lambda flag: _pattern(one.get(flag_key(flag)) for one in points.values()))

    def tile(self, stub: str) -> Tiling:
        found = {point: answer[stub] for point, answer in self._points.items() if stub in answer}
        seen = {point: variant for point, variant in found.items() if variant.reads is not None}
        where = _pattern(point in found for point in self._points)
        # Its own switch is on wherever it exists.
        flags = {flag for variant in seen.values() for flag in variant.reads or () if self._pattern_of(flag) != where}
        fits = {flag: fit for flag in flags if (fit := self._fit(self._pattern_of(flag)))}
        if (found and not seen) or len(fits) < len(flags) or not (presence := self._fit(where)):
            return Tiling(is_sound=False)
        known = list(dict.fromkeys(_proved_by(point, variant, fits) for point, variant in seen.items()))
        if len(known) > _MOST_PROVED:
            return Tiling(is_sound=False)
        corners = presence.corners.union(*(fit.corners for fit in fits.values()))
        tiling = Tiling(corners=corners, is_sound=len(seen) == len(found) and _agree(known, found))
        for region in presence.regions:
            if any(map(region.has, found)):
                tiling.regions += regions.tile(known, region.fixed, region.on, tiling.gaps)
            else:
                tiling.regions.append(Region(region.fixed, region.on, None))
        return tiling

    def _fit_pattern(self, pattern: _Pattern) -> _Fit | None:
        """None if the values follow no simple rule."""
        space, values = self._space, dict(zip(self._points, pattern, strict=True))
        fitted = regions.fit(values)
        if len(fitted) > _MOST_REGIONS:
            return None
        of_poorest, of_richest = (values.get(end(0, 0)) for end in (space.poorest, space.richest))
        corners = set()
        for region in fitted:
            if region.variant != of_richest or of_poorest == of_richest:
                corners.add(space.richest(region.fixed, region.on))
            if region.variant != of_poorest or of_poorest == of_richest:
                corners.add(space.poorest(region.fixed, region.on))
        fixed = {point: regions.region_at(fitted, point).fixed for point in values}
        return _Fit(fitted, fixed, corners.difference(values))


def _pattern(values: Iterable[Hashable]) -> _Pattern:
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


def _proved_by(point: int, variant: Variant, fits: Mapping[str, _Fit]) -> _Proved:
    fixed = 0
    for flag in variant.reads or ():
        if flag in fits:
            fixed |= fits[flag].fixed[point]
    return Region(fixed, point & fixed, variant)


def _agree(known: Iterable[_Proved], found: Mapping[int, Variant]) -> bool:
    by_mask: dict[int, dict[int, Variant | None]] = {}
    for region in known:
        if by_mask.setdefault(region.fixed, {}).setdefault(region.on, region.variant) != region.variant:
            return False
    return all(own.get(point & mask, it) == it for mask, own in by_mask.items() for point, it in found.items())


def fill_gaps(space: Space, gaps: Iterable[Gap], chosen: Iterable[int]) -> list[int]:
    """Adds a point in each gap that has none. It is the poorest, which is likely to be tested as well."""
    points = sorted(chosen)
    for gap in sorted(set(gaps), key=lambda gap: (-gap.fixed.bit_count(), gap.fixed, gap.on)):
        if not any(map(gap.has, points)):
            points.append(space.poorest(gap.fixed, gap.on))
    return points
