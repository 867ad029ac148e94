"""Finds the draws to fix, so that `inputs` makes a case with a given number in an argument or in a buffer."""

from collections.abc import Iterator
from typing import NamedTuple

from rvjdk.base.log import swallowed
from rvjdk.intrinsics.kit import oracle, pool
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.draws import DrawName, Draws, Fixed
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.mistakes import Mistake
from rvjdk.intrinsics.kit.recipe import Recipe

_MOST_TRIES = 300
"""For each field."""
_SHORT_DRAW = 2048
"""In bits. A number in a longer draw is sought only at whole bytes."""
_MOST_MATCHES = 24


class Field(NamedTuple):
    """Bytes of the buffer with this name, or of the first call's argument with this index."""

    owner: str | int
    start: int
    size: int

    def value_in(self, case: Case) -> int | None:
        if isinstance(self.owner, int):
            number = case.calls[0][self.owner]
            content = number.to_bytes(8, "little", signed=True) if isinstance(number, int) else b""
        else:
            content = b"".join(pool.joined(b.pieces, case.seed) for b in case.buffers if b.name == self.owner)
        part = content[self.start : self.start + self.size]
        return int.from_bytes(part, "little") if len(part) == self.size else None


def legal_case(intrinsic: Intrinsic, make: Maker) -> Case | None:
    """None if `inputs` did not reckon with such draws, which chance would never have brought."""
    try:
        case = oracle.case_from(intrinsic, make)
        oracle.require_legal(intrinsic.signature, case)
        oracle.require_legal_contents(intrinsic, case)
    except (ValueError, Mistake) as error:
        swallowed(error)
        return None
    return case


def steer(intrinsic: Intrinsic, recipe: Recipe, seed: int, field: Field, wanted: int) -> Recipe:
    """The recipe with as much of the field as it can have. A number may be made of several draws."""
    make = Maker(recipe._replace(fixed=recipe.fixed or ()), seed)
    case = legal_case(intrinsic, make)
    if case is None or (old := field.value_in(case)) is None or old == wanted:
        return recipe
    assert isinstance(make.random, Draws)
    for _, fixed in zip(range(_MOST_TRIES), _guesses(make.random.made, old, wanted, field.size), strict=False):
        tried = recipe._replace(fixed=(*(recipe.fixed or ()), fixed))
        if (case := legal_case(intrinsic, Maker(tried, seed))) and field.value_in(case) == wanted:
            return tried
    if field.size > 1:
        half = field.size // 2
        high, low = divmod(wanted, 1 << 8 * half)
        recipe = steer(intrinsic, recipe, seed, Field(field.owner, field.start, half), low)
        recipe = steer(intrinsic, recipe, seed, Field(field.owner, field.start + half, field.size - half), high)
    return recipe


def _guesses(made: dict[DrawName, tuple[int, int]], old: int, wanted: int, size: int) -> Iterator[Fixed]:
    swapped = [int.from_bytes(number.to_bytes(size, "little")) for number in (old, wanted)]
    # A limb has fewer bits than its field.
    used = max(old, wanted).bit_length()
    for before, after, bits in dict.fromkeys([(old, wanted, 8 * size), (old, wanted, used), (*swapped, 8 * size)]):
        for name, (value, length) in made.items():
            for shift in _places_of(before, bits, value, length):
                yield Fixed(name, shift, bits, after)
    # The field may be a draw plus something, or a remainder.
    half = 1 << 8 * size - 1
    for difference in dict.fromkeys([(wanted - old + half) % (2 * half) - half, wanted - old]):
        for name, (value, length) in made.items():
            if length <= _SHORT_DRAW and 0 <= value + difference < 1 << length:
                yield Fixed(name, 0, length, value + difference)


def _places_of(part: int, bits: int, value: int, length: int) -> Iterator[int]:
    if length <= _SHORT_DRAW:
        shifts = range(length - part.bit_length() + 1) if part else range(0, length, 8)
        yield from (shift for shift in shifts if value >> shift & (1 << bits) - 1 == part)
    elif bits % 8 == 0:
        content, at = value.to_bytes(-(-length // 8), "little"), -1
        for _ in range(_MOST_MATCHES):
            if (at := content.find(part.to_bytes(bits // 8, "little"), at + 1)) < 0:
                return
            yield 8 * at
