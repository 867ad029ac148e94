"""The random draws behind a case, some of which a recipe may fix.

Whatever `inputs` makes of its draws is a legal call, so fixing draws aims a case without knowing the callers' rules.
"""

import random
from collections import Counter
from typing import Any, NamedTuple

DrawName = tuple[str, int]
"""A kind of draw, and how many of that kind came before."""


class Fixed(NamedTuple):
    """The draw has `value` in so many bits from `shift` on."""

    draw: DrawName
    shift: int
    bits: int
    value: int


class Draws(random.Random):
    """It draws what `random.Random` would, but for what is `fixed`."""

    def __init__(self, seed: int, fixed: tuple[Fixed, ...]) -> None:
        super().__init__(seed)
        self._fixed, self._counts, self._is_nested = fixed, Counter[str](), False
        self.made: dict[DrawName, tuple[int, int]] = {}
        """Each draw's value and its number of bits."""

    def getrandbits(self, bits: int, /) -> int:
        value = super().getrandbits(bits)
        return value if self._is_nested else self._draw("bits", value, 1 << bits)

    def randrange(self, *arguments: Any, **options: Any) -> int:
        """One draw, however many attempts it takes."""
        self._is_nested = True
        value = super().randrange(*arguments, **options)
        self._is_nested = False
        if options:
            return value
        values = range(*arguments)
        return values[self._draw("range", values.index(value), values.index(values[-1]) + 1)]

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        """What has weights is not fixed, since a weight may be zero."""
        if weights is not None or cum_weights is not None:
            return super().choices(population, weights, cum_weights=cum_weights, k=k)
        count = len(population)
        return [population[self._draw("choice", index, count)] for index in super().choices(range(count), k=k)]

    def content(self, given: bytes) -> bytes:
        """For random bytes that come from the pool."""
        return self._draw("content", int.from_bytes(given, "little"), 1 << 8 * len(given)).to_bytes(
            len(given), "little"
        )

    def _draw(self, kind: str, value: int, limit: int) -> int:
        name = kind, self._counts[kind]
        self._counts[kind] += 1
        for draw, shift, bits, part in self._fixed:
            if draw == name and (changed := value & ~((1 << bits) - 1 << shift) | part << shift) < limit:
                value = changed
        self.made[name] = value, (limit - 1).bit_length()
        return value
