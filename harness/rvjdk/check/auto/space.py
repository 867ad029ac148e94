"""The CPUs among which `auto` chooses. A point is an int with one bit for each feature that is on."""

import functools
import random
from collections.abc import Collection, Iterator

from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.profile import VLENS

ENCODINGS = frozenset({"c", "zcb"})
"""These shorten the instructions of nearly every stub, and choose between no algorithms."""
_ORDERINGS = frozenset({"zalasr", "ztso"})
"""These order memory accesses, which no test with one thread can see."""
_SETTINGS = ("VLEN", "VLEN", "misaligned scalar access", "misaligned vector access")
_SCALAR_TRAPS, _VECTOR_TRAPS = 1 << 2, 1 << 3
_TRAPS = _SCALAR_TRAPS | _VECTOR_TRAPS
SETTINGS = (1 << len(_SETTINGS)) - 1
"""The bits that are no extensions. The two lowest give the VLEN."""
_SCATTERED_PAIRS = 14


def bits(point: int) -> Iterator[int]:
    return (1 << place for place in range(point.bit_length()) if point >> place & 1)


class Space:
    def __init__(self, known_flags: Collection[str]) -> None:
        """Each extension that the JDK has a flag for is a feature. One more stands for all the others."""
        fixed = ENCODINGS | _ORDERINGS
        flagged = [name for name in table.GROUPS if table.jvm_flag(name) in known_flags and name not in fixed]
        groups = {table.title(name): frozenset(table.GROUPS[name]) for name in dict.fromkeys(["v", *flagged])}
        others = frozenset(table.EXTENSIONS).difference(fixed, *map(table.with_implied, groups.values()))
        groups["extensions that have no flag"] = others
        self._titles = [*_SETTINGS, *groups]
        self._extensions = {1 << place: group for place, group in enumerate(groups.values(), len(_SETTINGS))}
        self.vlen = SETTINGS & ~_TRAPS
        self.trap_changes = (_SCALAR_TRAPS, _VECTOR_TRAPS, _TRAPS)
        self.vector = 1 << len(_SETTINGS)
        self.everything = (1 << len(self._titles)) - 1
        self.flagless = 1 << len(self._titles) - 1
        self.profile = functools.cache(self._profile)

    def _profile(self, point: int) -> Profile:
        names = frozenset({"c"}).union(*(self._extensions[bit] for bit in bits(point & ~SETTINGS)))
        return Profile(
            extensions=names if point & self.vector else table.without(names, "v"),
            vlen=VLENS[point & 3],
            misaligned_scalar="trap" if point & _SCALAR_TRAPS else "fast",
            misaligned_vector="trap" if point & _VECTOR_TRAPS else "fast",
        ).normalised()

    def point(self, profile: Profile) -> int:
        """With the features that the CPU has in full. Slow misaligned access gives the JVM the flags of a trap."""
        extensions = sum(bit for bit, group in self._extensions.items() if group <= profile.extensions)
        scalar = _SCALAR_TRAPS if profile.misaligned_scalar != "fast" else 0
        vector = _VECTOR_TRAPS if profile.misaligned_vector != "fast" else 0
        return extensions | scalar | vector | VLENS.index(profile.vlen)

    def poorest(self, fixed: int, on: int) -> int:
        """Of the points that have, of the features `fixed`, just those in `on`. A trap counts as a lack."""
        return on | _TRAPS & ~fixed

    def richest(self, fixed: int, on: int) -> int:
        return on | self.everything & ~_TRAPS & ~fixed

    def titles(self, features: int) -> list[str]:
        """The extensions first."""
        ordered = [*bits(features & ~SETTINGS), *bits(features & SETTINGS)]
        return list(dict.fromkeys(self._titles[bit.bit_length() - 1] for bit in ordered))

    def scattered(self) -> list[int]:
        """Points that are the same in every run. They find code that needs one feature and the lack of another."""
        chooser, points = random.Random(1), [self.poorest(0, 0), self.richest(0, 0)]
        points += [self.richest(self.vector, 0), self.poorest(self.vector, self.vector)]
        for number in range(_SCATTERED_PAIRS):
            point = chooser.getrandbits(self.everything.bit_length())
            # Most features need V.
            points += [point | self.vector, self.everything & ~point | (self.vector if number % 2 else 0)]
        return points
