"""Chooses the recipes for an intrinsic: rotating layouts and keys over the lengths rather than crossing them all."""

import itertools
import random
from collections.abc import Iterable, Iterator

from rvjdk.intrinsics.kit import budgeted, swept
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.recipe import (
    ALIGNED,
    GUARD_AFTER,
    GUARD_BEFORE,
    LAYOUTS,
    LOW_LAYOUTS,
    PATTERNS,
    Recipe,
)

EVERY_LENGTH_UP_TO = 4096
_ALL_GUARDS_UP_TO = 320
_RARE_CASES = 3000
_VETTED = 100
# Where loops change their stride: powers of two, and the limits of Adler-32's deferred modulo.
_EDGES = [16, 32, 64, 128, 256, 384, 512, 640, 1024, 2048, 4096, 5552, 8192, 11104, 16384, 65521]
_LARGE = [((1 << 20) + 77, "random"), (4 << 20, "ones")]
_SPREAD = [1, 7, 16, 31, 48, 67, 100, 143, 200, 271, 415, 799, 1231, 2319, 5699]
_TIMED = [0, 7, 16, 31, 48, 67, 100, 143, 271, 415, 799]
_AUDITED_STARTS = range(448, 512, 7)


def _allowed(intrinsic: Intrinsic, lengths: Iterable[int]) -> list[int]:
    """The nearest lengths that the intrinsic allows."""
    return sorted(set(map(intrinsic.nearest_length, lengths)))


def _layouts(intrinsic: Intrinsic) -> list[str]:
    return [*LAYOUTS, *intrinsic.shared_layouts]


def plain_tags(intrinsic: Intrinsic) -> tuple[str, ...]:
    return tuple(axis[0] for axis in intrinsic.axes)


def recipes(intrinsic: Intrinsic, seed: int) -> list[Recipe]:
    chooser = random.Random(seed)
    if own := intrinsic.own_recipes():
        return _salted(own)
    if intrinsic.sweep:
        return _salted(swept.for_stubs(intrinsic, intrinsic.sweep, chooser))
    if intrinsic.budget:
        return _salted([*budgeted.for_stubs(intrinsic, intrinsic.budget, chooser), *published(intrinsic)])
    chosen = itertools.chain(
        _every_length(intrinsic, chooser),
        _edges(intrinsic, chooser),
        published(intrinsic),
        _rare(intrinsic, chooser),
        _low(intrinsic, chooser),
        intrinsic.table_recipes(),
    )
    return _salted(chosen)


def _salted(chosen: Iterable[Recipe]) -> list[Recipe]:
    return [recipe._replace(salt=salt) for salt, recipe in enumerate(chosen)]


def _tags(intrinsic: Intrinsic, chooser: random.Random) -> tuple[str, ...]:
    """Mostly random keys and valid input, since extreme ones can hide a fault: a zero key zeroes GHASH."""
    return tuple(
        axis[0] if axis[0].startswith(("random key", "valid")) else chooser.choice(axis) for axis in intrinsic.axes
    )


def _every_length(intrinsic: Intrinsic, chooser: random.Random) -> Iterator[Recipe]:
    lengths = _allowed(intrinsic, range(EVERY_LENGTH_UP_TO + 1))
    others = [layout for layout in _layouts(intrinsic) if layout != GUARD_AFTER]
    for index, length in enumerate(lengths):
        # Over-reads come from tails, so every third length ends at a guard page.
        layouts = [GUARD_AFTER if index % 3 == 0 else chooser.choice(others)]
        if len(lengths) == 1:
            layouts = _layouts(intrinsic) * 6
        elif length <= _ALL_GUARDS_UP_TO or len(lengths) <= _ALL_GUARDS_UP_TO:
            layouts = [GUARD_AFTER, GUARD_BEFORE, others[index % len(others)]]
        for layout in layouts:
            yield Recipe(length, layout, "random", _tags(intrinsic, chooser))


def _edges(intrinsic: Intrinsic, chooser: random.Random) -> Iterator[Recipe]:
    layouts = _layouts(intrinsic)
    around = _allowed(intrinsic, (edge + n * intrinsic.lengths.step for edge in _EDGES for n in (-1, 0, 1)))
    short = [length for length in around if length <= 1100] or around
    for length, pattern in itertools.product(around, PATTERNS):
        if length < 20_000 or pattern != "zeros":
            yield Recipe(length, chooser.choice([GUARD_AFTER, *layouts]), pattern, _tags(intrinsic, chooser))
    for length, layout in itertools.product(_allowed(intrinsic, [77, 333, 1199]), layouts):
        yield Recipe(length, layout, "random", _tags(intrinsic, chooser))
    for tags in itertools.product(*intrinsic.axes):
        for pattern, layout in itertools.product(PATTERNS, (GUARD_AFTER, chooser.choice(layouts))):
            yield Recipe(chooser.choice(short), layout, pattern, tags)
    # Each value of each axis meets many lengths, which matters for input that is wrong in one place.
    for place, axis in enumerate(intrinsic.axes):
        for tag, _ in itertools.product(axis[1:], range(40)):
            tags = _tags(intrinsic, chooser)
            length = _allowed(intrinsic, [chooser.randrange(2200)])[0]
            yield Recipe(length, GUARD_AFTER, "random", (*tags[:place], tag, *tags[place + 1 :]))
    for length in (
        _allowed(intrinsic, (chooser.randrange(size) for size in [64, 300, 3000] * 100)) if intrinsic.streams else ()
    ):
        yield Recipe(length, chooser.choice(layouts), "random", _tags(intrinsic, chooser), split=True)
    for length, pattern in _LARGE:
        yield Recipe(_allowed(intrinsic, [length])[0], GUARD_AFTER, pattern, _tags(intrinsic, chooser))


def _rare(intrinsic: Intrinsic, chooser: random.Random) -> Iterator[Recipe]:
    for tag, _ in itertools.product(intrinsic.rare_tags, range(_RARE_CASES)):
        tags = tuple(tag if tag in axis else axis[0] for axis in intrinsic.axes)
        yield Recipe(
            intrinsic.nearest_length(intrinsic.lengths.step * chooser.choice([1, 1, 1, 2])), ALIGNED, "random", tags
        )


def _low(intrinsic: Intrinsic, chooser: random.Random) -> Iterator[Recipe]:
    for layout, length, _ in itertools.product(LOW_LAYOUTS, _allowed(intrinsic, _SPREAD), range(2)):
        yield Recipe(length, layout, "random", _tags(intrinsic, chooser))


def published(intrinsic: Intrinsic) -> Iterator[Recipe]:
    for vector, layout in itertools.product(intrinsic.vectors, (ALIGNED, GUARD_AFTER)):
        yield Recipe(len(vector.fields.get("data", b"")), layout, "random", plain_tags(intrinsic), given=vector)


def few_recipes(intrinsic: Intrinsic, seed: int) -> list[Recipe]:
    """Short ones of every kind, for a debugger or a quick look."""
    chooser = random.Random(seed)
    if own := intrinsic.own_recipes():
        return _salted(own[:1])
    if intrinsic.sweep:
        return _salted(swept.for_audit(intrinsic, intrinsic.sweep, chooser))
    if intrinsic.budget:
        return _salted(budgeted.for_audit(intrinsic, intrinsic.budget, chooser))
    odd = [
        "offset 1",
        "offset 2",
        "offset 4",
        "offset 7",
        "input at offset 1",
        "output at offset 1",
        GUARD_AFTER,
    ]
    lengths = _allowed(intrinsic, _SPREAD)
    chosen = [
        Recipe(length, layout, "random", _tags(intrinsic, chooser))
        for length in lengths
        for layout in (odd * (4 if len(lengths) == 1 else 1) if length < 450 else ["offset 1", "offset 4"])
    ]
    for place, axis in enumerate(intrinsic.axes):
        for tag, length in itertools.product(axis, _allowed(intrinsic, [100, 415])):
            tags = _tags(intrinsic, chooser)
            chosen.append(Recipe(length, "offset 1", "random", (*tags[:place], tag, *tags[place + 1 :])))
    # Input that ends at a guard page starts anywhere, which tries the code that aligns it for the main loop.
    for length in _allowed(intrinsic, _AUDITED_STARTS):
        chosen.append(Recipe(length, GUARD_AFTER, "random", _tags(intrinsic, chooser)))
    return _salted(chosen)


def for_timing(intrinsic: Intrinsic, seed: int) -> list[Recipe]:
    """The public side of the timing suite's cases: few and short, but enough to reach every path."""
    chooser = random.Random(seed)
    layouts = [ALIGNED, "offset 1"] if any(array.anywhere for array in intrinsic.signature.arrays) else [ALIGNED]
    lengths = _allowed(intrinsic, _TIMED)
    if intrinsic.budget:
        longest = intrinsic.budget.short * (4 if intrinsic.streams else 1)
        lengths = _allowed(intrinsic, [*intrinsic.lengths[:4], *(min(length, longest) for length in _TIMED)])
    plain = plain_tags(intrinsic)
    chosen = [Recipe(length, layout, "random", plain) for length, layout in itertools.product(lengths, layouts)]
    for place, axis in enumerate(intrinsic.axes):
        for tag, length in itertools.product(axis[1:], _allowed(intrinsic, [lengths[len(lengths) // 2], lengths[-1]])):
            chosen.append(Recipe(length, chooser.choice(layouts), "random", (*plain[:place], tag, *plain[place + 1 :])))
    # A stream may have less input than is left of its last block.
    if intrinsic.streams and lengths[0] == 1:
        chosen.append(Recipe(1, ALIGNED, "random", tuple(axis[-1] for axis in intrinsic.axes)))
    return _salted(chosen)


def for_java(intrinsic: Intrinsic, seed: int) -> list[Recipe]:
    """Few and short, because an emulated interpreter runs them too."""
    chooser = random.Random(seed)
    if intrinsic.budget:
        return _salted(budgeted.for_java(intrinsic, intrinsic.budget, chooser))
    lengths = _allowed(intrinsic, _SPREAD)
    chosen = [Recipe(length, ALIGNED, "random", _tags(intrinsic, chooser)) for length in lengths * (30 // len(lengths))]
    for place, axis in enumerate(intrinsic.axes):
        for tag, pattern in itertools.product(axis, PATTERNS):
            tags = _tags(intrinsic, chooser)
            chosen.append(
                Recipe(chooser.choice(lengths[:12]), ALIGNED, pattern, (*tags[:place], tag, *tags[place + 1 :]))
            )
    chosen += [
        Recipe(intrinsic.nearest_length(272), ALIGNED, pattern, plain_tags(intrinsic)) for pattern in PATTERNS[1:]
    ]
    return _salted(chosen)


def for_vetting(intrinsic: Intrinsic, seed: int) -> list[Recipe]:
    """Those on which the model meets `java` on the host. A budget leaves too few in `for_java` for that."""
    chosen = [*published(intrinsic), *for_java(intrinsic, seed)]
    if intrinsic.budget:
        others = recipes(intrinsic, seed)
        chosen += random.Random(seed).sample(others, min(len(others), _VETTED))
    return chosen


def simpler(intrinsic: Intrinsic, recipe: Recipe) -> list[Recipe]:
    """Recipes like this one but shorter or plainer, among which a failure can shrink."""
    if recipe.given:
        return []
    length, step = recipe.length, intrinsic.lengths.step
    count = 64 if length <= 1 << 16 else 8
    spread = [length * n // count for n in range(count)]
    near = [length - (step << n) for n in range((length // step).bit_length())]
    shorter = [recipe._replace(length=n) for n in _allowed(intrinsic, spread + near) if n < length]
    plainer = [
        recipe._replace(layout=ALIGNED),
        recipe._replace(split=False),
        recipe._replace(pattern="random"),
    ]
    for place, tag in enumerate(plain_tags(intrinsic)):
        plainer.append(recipe._replace(tags=(*recipe.tags[:place], tag, *recipe.tags[place + 1 :])))
    plainest = Recipe(length, ALIGNED, "random", plain_tags(intrinsic), salt=recipe.salt, position=recipe.position)
    return shorter + [other for other in (*plainer, plainest) if other != recipe]


def complexity(intrinsic: Intrinsic, recipe: Recipe) -> tuple[int, int]:
    oddities = [recipe.layout != ALIGNED, recipe.split, recipe.pattern != "random"]
    return recipe.length, sum(oddities) + len(set(recipe.tags) - set(plain_tags(intrinsic)))


def is_simpler(intrinsic: Intrinsic, recipe: Recipe, other: Recipe) -> bool:
    return recipe.length <= other.length and complexity(intrinsic, recipe) < complexity(intrinsic, other)
