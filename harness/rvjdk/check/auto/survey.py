"""Learns from few probes which variant of each stub a JDK generates on every CPU.

exact.py does that wherever the probes show which flags a stub's generator read. For any other stub, this searches.
The probes so far divide the CPUs into regions with one variant each. A region stands once three of its corners
agree: its poorest CPU, and its richest at either end of the settings. Where two probes in a region differ, halving the
difference finds the feature that matters.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping

from rvjdk.check.auto import exact
from rvjdk.check.auto.answers import Answer, Ask, Variant
from rvjdk.check.auto.regions import Gap, Region, deciding_features, region_at
from rvjdk.check.auto.space import SETTINGS, Space, bits
from rvjdk.jvm.probe import DOES_NOT_START
from rvjdk.riscv.profiles import Profile

MOST_VARIANTS = 96
"""A stub with more has code that differs for another reason, such as where it lies."""
_Samples = Mapping[int, Variant | None]


class Survey:
    def __init__(self, space: Space, stubs: Iterable[str], ask: Ask) -> None:
        self.space, self._ask = space, ask
        self.answers: dict[Profile, Answer] = {}
        self.features = dict.fromkeys(stubs, 0)
        """By stub: those that change its code."""
        self.regions: dict[str, list[Region[Variant | None]]] = {}
        """No variant means that the stub is absent."""
        self.searched: list[str] = []
        """The stubs whose variants are not known exactly."""
        self.unstable: list[str] = []
        """The stubs with too many variants, which have no regions."""
        self._points: dict[int, Answer] = {}
        self.learn(space.scattered())

    def learn(self, points: Iterable[int]) -> None:
        """Probe these, and then whatever it takes for all regions to stand again."""
        wanted = list(points)
        while wanted := [point for point in wanted if point not in self._points]:
            profiles = {point: self.space.profile(point) for point in wanted}
            self.answers |= self._ask([p for p in dict.fromkeys(profiles.values()) if p not in self.answers])
            self._points |= {point: self.answers[profile] for point, profile in profiles.items()}
            wanted = self._divide()

    def variant(self, stub: str, point: int) -> Variant | None:
        return region_at(self.regions[stub], point).variant

    def predict(self, stub: str, profile: Profile) -> bool | None:
        """Whether the JDK has the stub on this CPU. None where the survey cannot tell."""
        if stub not in self.regions or profile.detect or "c" not in profile.extensions:
            return None
        found = self.variant(stub, self.space.point(profile))
        has_died = found == Variant(DOES_NOT_START)
        return None if has_died or self.features[stub] & self.space.flagless else found is not None

    def _divide(self) -> list[int]:
        """Makes each stub's regions, and gives the points to probe before they stand."""
        tiler, wanted = exact.Tiler(self.space, self._points), []
        gaps: list[Gap] = []
        corners: set[int] = set()
        for stub in list(self.features):
            samples = {point: answer.get(stub) for point, answer in self._points.items()}
            if len(set(samples.values())) > MOST_VARIANTS:
                self.unstable.append(stub)
                del self.features[stub]
                self.regions.pop(stub, None)
                continue
            tiling = tiler.tile(stub)
            corners |= tiling.corners
            # A gap counts only once the flags are known, since its bounds come from them.
            gaps += [] if tiling.corners else tiling.gaps
            if not tiling.is_sound and stub not in self.searched:
                self.searched.append(stub)
                self.features[stub] = 0
            if stub in self.searched:
                wanted += self._search(stub, samples)
            elif not tiling.gaps:
                self.regions[stub], self.features[stub] = tiling.regions, deciding_features(tiling.regions)
        return [*wanted, *exact.fill_gaps(self.space, gaps, corners)]

    def _search(self, stub: str, samples: _Samples) -> list[int]:
        """The points that must be probed before this stub's regions stand."""
        while pair := _closest_unexplained(samples, self.features[stub]):
            differences = list(bits(pair[0] ^ pair[1]))
            if len(differences) > 1:
                return [pair[0] ^ sum(differences[: len(differences) // 2])]
            self.features[stub] |= differences[0]
        self.regions[stub] = list(_divided(samples, self.features[stub], 0, 0))
        ends = (0, self.space.everything, self.space.everything & ~SETTINGS)
        return [region.on | end & ~region.fixed for region in self.regions[stub] for end in ends]


def _closest_unexplained(samples: _Samples, features: int) -> tuple[int, int] | None:
    """Two points that agree on `features` and have different variants."""
    alike: dict[int, list[int]] = {}
    for point in samples:
        alike.setdefault(point & features, []).append(point)
    mixed = (points for points in alike.values() if len({samples[point] for point in points}) > 1)
    pairs = ((a, b) for points in mixed for a, b in itertools.combinations(points, 2) if samples[a] != samples[b])
    return min(pairs, key=lambda pair: (pair[0] ^ pair[1]).bit_count(), default=None)


def _divided(samples: _Samples, features: int, fixed: int, on: int) -> Iterator[Region[Variant | None]]:
    """Each cut is by the feature that leaves the fewest variants on its two sides."""
    if len(variants := set(samples.values())) == 1:
        yield Region(fixed, on, variants.pop())
        return
    sides = {
        bit: [{point: variant for point, variant in samples.items() if point & bit == side} for side in (0, bit)]
        for bit in sorted(bits(features & ~fixed), key=lambda bit: bit <= SETTINGS)
    }
    bit = min((bit for bit in sides if all(sides[bit])), key=lambda bit: sum(len({*s.values()}) for s in sides[bit]))
    yield from _divided(sides[bit][0], features, fixed | bit, on)
    yield from _divided(sides[bit][1], features, fixed | bit, on | bit)
