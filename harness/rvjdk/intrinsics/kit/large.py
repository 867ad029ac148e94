"""Calls that are longer than `lengths`, or lie at large indexes: how far callers go, and what they pass there.

`inputs` cannot make gigabytes. So it makes three short cases, and a long one is extrapolated from those.
"""

import inspect
import itertools
import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from rvjdk.intrinsics.kit import oracle, pool, selection
from rvjdk.intrinsics.kit.case import Call, Case, Pointer, Storage
from rvjdk.intrinsics.kit.intrinsic import LONGEST_ARRAY, Intrinsic
from rvjdk.intrinsics.kit.recipe import ALIGNED, IN_PLACE, Recipe
from rvjdk.intrinsics.kit.signature import Array, Int, Signature

_OPEN_ENDED = 1 << 20
"""`lengths` that get this far end where the harness does, and not where the callers do."""
_TEMPLATE, _FAR_TEMPLATE = 8192, 20_000
_PERIODS = (1, 24, 192)
_FEWEST_POINTS = 8
"""Among fewer lengths, a size that is rounded to blocks may seem to grow in a straight line."""
_SALTS = range(6)
_UNIT, _FAR_INDEX = 16, 1000
_INDEX_BITS = (8, 12, 15, 16, 20, 24, 28, 29, 30, 31)
_MOST_SKIPPED = 32 << 20
_INDEXED_LENGTHS = (100, 1231)
_COUNTED_SPAN, _LAST_BLOCK = 3072, 256
_SLOPES = [Fraction(0), Fraction(3, 4), Fraction(4, 3), *(Fraction(2) ** power for power in range(-7, 4))]
SMALLEST_UNMAPPED = 128 << 10
"""It has a whole page in it on every host."""
_SLOPE_ERROR = Fraction(1, 8)
"""More than a last block can hide. A count that has overflowed is much further off."""


class Run(NamedTuple):
    """`size` bytes, which repeat `unit`."""

    unit: bytes
    size: int


@dataclass(frozen=True)
class SparseBuffer:
    name: str
    storage: Storage
    runs: Sequence[Run]
    writable: bool
    place: int

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)


@dataclass(frozen=True)
class SparseCall:
    """One call, on buffers that may have gigabytes."""

    length: int
    buffers: Sequence[SparseBuffer]
    arguments: Call


@dataclass(frozen=True)
class LargeCase:
    """A call beyond `lengths`. It is saved as its recipe, since its bytes would fill a disk."""

    recipe: Recipe
    seed: int
    is_exact: bool = False
    """Whether the model gives its results. Otherwise only its addresses and a returned count are judged."""
    hole: tuple[str, int, int] | None = None
    """A buffer, and the bytes of it that a right stub gets to. They are not mapped, so the call ends there. Fewer than
    SMALLEST_UNMAPPED lie in an output, and must be written."""

    @property
    def length(self) -> int:
        return self.recipe.length


def _names_in(array: Array) -> set[str]:
    return {*re.findall(r"[A-Za-z_]\w*", str(array.size)), array.first} - {""}


def _sizing(signature: Signature) -> set[str]:
    """The numbers that say where the arrays lie."""
    return {name for array in signature.arrays for name in _names_in(array)}


def is_limit_known(intrinsic: Intrinsic) -> bool:
    """Whether the description says how long its callers' calls get. If not, the signature allows any length."""
    if intrinsic.longest_call is not None or intrinsic.lengths[-1] >= _OPEN_ENDED:
        return True
    sizing = _sizing(intrinsic.signature)
    numbers = [p for p in intrinsic.signature.parameters if isinstance(p, Int) and p.name in sizing]
    return bool(numbers) and all(number.values is not None for number in numbers)


def _indexes(signature: Signature, numbers: dict[str, int]) -> dict[tuple[str, ...], int]:
    """The numbers that say where an array begins, alone or with its end, and by how much each such group can grow."""
    few = {p.name for p in signature.parameters if isinstance(p, Int) and p.values and p.values[-1] < _FAR_INDEX}
    sizing = sorted(_sizing(signature) & numbers.keys() - few)
    sizes, found = [array.bytes_for(numbers) for array in signature.arrays], dict[tuple[str, ...], int]()
    for group in itertools.chain(itertools.combinations(sizing, 1), itertools.combinations(sizing, 2)):
        moved = numbers | {name: numbers[name] + _FAR_INDEX for name in group}
        is_new = not any(set(other) & set(group) for other in found)
        if is_new and [array.bytes_for(moved) for array in signature.arrays] == sizes:
            users = [array for array in signature.arrays if _names_in(array) & set(group)]
            elements = max(array.bytes_for(numbers) // array.width for array in users)
            found[group] = LONGEST_ARRAY - elements - min(numbers[name] for name in group)
    return found


def _are_legal(signature: Signature, numbers: dict[str, int]) -> bool:
    for parameter in (one for one in signature.parameters if isinstance(one, Int)):
        value = numbers[parameter.name]
        if value >> parameter.bits - 1 > 0 or (parameter.values is not None and value not in parameter.values):
            return False
    return min(_indexes(signature, numbers).values(), default=0) >= 0


def at_large_indexes(intrinsic: Intrinsic, seed: int) -> Iterator[Case]:
    """Short cases whose indexes cross each power of two, up to the end of the longest array."""
    signature, plain = intrinsic.signature, selection.plain_tags(intrinsic)
    if intrinsic.own_recipes() or not _sizing(signature):
        return
    for length in dict.fromkeys(map(intrinsic.nearest_length, _INDEXED_LENGTHS)):
        case = oracle.case_of(intrinsic, Recipe(length, ALIGNED, "random", plain), seed)
        numbers = oracle.numbers_of(signature, case.calls[0])
        groups = _indexes(signature, numbers) if len(case.calls) == 1 else {}
        for (group, room), bits in itertools.product(groups.items(), _INDEX_BITS):
            distance = min((1 << bits) - 24, room)
            moved = _with_indexes_moved(signature, case, group, distance)
            is_legal = oracle.is_legal(intrinsic, moved)
            if is_legal and distance > 0 and (intrinsic.has_model or suits_java(signature, moved)):
                yield moved


def suits_java(signature: Signature, case: Case) -> bool:
    """Whether `java` can make its first call. That gets real arrays, with all the elements before an index."""
    numbers = oracle.numbers_of(signature, case.calls[0])
    return all(array.width * numbers.get(array.first, 0) <= _MOST_SKIPPED for array in signature.arrays)


def _with_indexes_moved(signature: Signature, case: Case, group: Sequence[str], distance: int) -> Case:
    call = list(case.calls[0])
    for place, (parameter, value) in enumerate(zip(signature.parameters, case.calls[0], strict=True)):
        if isinstance(value, int) and parameter.name in group:
            call[place] = value + distance
        elif isinstance(value, Pointer) and isinstance(parameter, Array) and parameter.first in group:
            call[place] = value.moved(-parameter.width * distance)
    return replace(
        case,
        calls=[tuple(call)],
        label=f"{case.label}, {group[0]} = {oracle.numbers_of(signature, tuple(call))[group[0]]}",
    )


def _figures(case: Case) -> list[int]:
    """The buffers' sizes, and then the arguments."""
    arguments = [value.offset if isinstance(value, Pointer) else int(value) for value in case.calls[0]]
    return [*(pool.size_of(buffer.pieces) for buffer in case.buffers), *arguments]


@dataclass(frozen=True)
class Shape:
    """The calls of one recipe at all lengths that are `period` apart. `steps` is what that adds to `_figures`."""

    recipe: Recipe
    case: Case
    period: int
    steps: Sequence[int]

    def at(self, length: int) -> SparseCall:
        """The longest of them that is no longer, or else the shortest."""
        count = max(length - self.recipe.length, 0) // self.period
        figures = [first + count * step for first, step in zip(_figures(self.case), self.steps, strict=True)]
        buffers = []
        for buffer, size in zip(self.case.buffers, figures, strict=False):
            runs = _stretched(pool.joined(buffer.pieces, self.case.seed), size)
            buffers.append(SparseBuffer(buffer.name, buffer.storage, runs, buffer.writable, buffer.place))
        pairs = zip(self.case.calls[0], figures[len(buffers) :], strict=True)
        call = tuple(Pointer(old.buffer, new) if isinstance(old, Pointer) else new for old, new in pairs)
        return SparseCall(self.recipe.length + count * self.period, buffers, call)

    def longest(self, intrinsic: Intrinsic) -> int:
        """The length of the longest that callers can make."""
        good, bad = 0, 1 << 36
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._is_legal(intrinsic, middle) else (good, middle)
        return self.recipe.length + good * self.period

    def _is_legal(self, intrinsic: Intrinsic, count: int) -> bool:
        signature, names = intrinsic.signature, [buffer.name for buffer in self.case.buffers]
        figures = [first + count * step for first, step in zip(_figures(self.case), self.steps, strict=True)]
        if intrinsic.longest_call is not None and self.recipe.length + count * self.period > intrinsic.longest_call:
            return False
        numbers, elements = {}, []
        for parameter, value, figure in zip(
            signature.parameters, self.case.calls[0], figures[len(names) :], strict=True
        ):
            if isinstance(parameter, Int):
                numbers[parameter.name] = figure
            elif isinstance(value, Pointer):
                elements.append(figures[names.index(value.buffer)] // parameter.width)
        if intrinsic.longest_call is None and max(elements) > LONGEST_ARRAY:
            return False
        return _are_legal(signature, numbers)


def _stretched(content: bytes, size: int) -> list[Run]:
    """Its two halves, with as much between them as is missing."""
    half = len(content) // (2 * _UNIT) * _UNIT
    unit = content[half : half + _UNIT].ljust(_UNIT, b"\0")
    runs = Run(content[:half], half), Run(unit, size - len(content)), Run(content[half:], len(content) - half)
    return [run for run in runs if run.size]


def _templates(intrinsic: Intrinsic) -> range:
    """The lengths from which calls are extrapolated. `inputs` has to cope with no others than `lengths`."""
    span = min(_FAR_TEMPLATE, (intrinsic.lengths[-1] - intrinsic.lengths.start) // 2)
    start = intrinsic.nearest_length(min(max(_TEMPLATE, intrinsic.lengths.start), intrinsic.lengths[-1] - span))
    return range(start, start + span)


def shape_of(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> Shape | None:
    """The one that has this recipe's length, if it is one call whose buffers grow in a straight line."""
    signature, templates = intrinsic.signature, _templates(intrinsic)
    sizing = _sizing(signature)
    for period in dict.fromkeys(math.lcm(intrinsic.lengths.step, size) for size in _PERIODS):
        lengths = templates[(recipe.length - templates.start) % period :: period]
        if len(lengths) < _FEWEST_POINTS:
            return None
        cases = [oracle.case_of(intrinsic, recipe._replace(length=lengths[n]), seed) for n in (0, 1, -1)]
        if any(len(case.calls) > 1 or _buffer_names(case) != _buffer_names(cases[0]) for case in cases):
            return None
        figures = list(zip(*map(_figures, cases), strict=True))
        is_straight = [a <= b and c - a == (len(lengths) - 1) * (b - a) for a, b, c in figures]
        # Data, such as a checksum to start from, may be anything.
        is_data = [isinstance(p, Int) and p.name not in sizing for p in signature.parameters]
        buffers = len(cases[0].buffers)
        if all(map(operator.or_, is_straight, [False] * buffers + is_data)):
            steps = [(b - a) * counts for (a, b, _), counts in zip(figures, is_straight, strict=True)]
            return Shape(recipe._replace(length=lengths[0]), cases[0], period, steps) if any(steps[:buffers]) else None
    return None


def _buffer_names(case: Case) -> list[str]:
    return [*(buffer.name for buffer in case.buffers), *(a.buffer for a in case.calls[0] if isinstance(a, Pointer))]


def shapes(intrinsic: Intrinsic, seed: int) -> list[Shape]:
    """The plain one, and one for each other choice. None unless callers go beyond `lengths`."""
    plain, found = selection.plain_tags(intrinsic), []
    if len(intrinsic.lengths) < 3 or intrinsic.own_recipes():
        return []
    first = Recipe(_templates(intrinsic).start, ALIGNED, "zeros", plain)
    recipes = [first]
    if any(array.anywhere for array in intrinsic.signature.arrays) and not intrinsic.sweep:
        recipes += [first._replace(layout=layout) for layout in ("offset 1", *{IN_PLACE} & {*intrinsic.shared_layouts})]
    for place, axis in enumerate(intrinsic.axes):
        recipes += [first._replace(tags=(*plain[:place], tag, *plain[place + 1 :])) for tag in axis[1:]]
    for recipe in recipes:
        shape = next(filter(None, (shape_of(intrinsic, recipe._replace(salt=salt), seed) for salt in _SALTS)), None)
        if shape and shape.longest(intrinsic) > intrinsic.lengths[-1] + shape.period:
            found.append(shape)
        elif recipe == first and (shape or len(oracle.case_of(intrinsic, first, seed).calls) > 1):
            return []
    return found


class Count(NamedTuple):
    """A result that is linear in the length, such as the number of bytes done or the index after them."""

    length: int
    value: int
    slope: Fraction

    def at(self, length: int) -> int:
        return self.value + int(self.slope * (length - self.length))

    def is_near(self, length: int, value: int) -> bool:
        # Even a count that does not grow may be the stub's choice, as that of the words left to its caller is.
        return abs(value - self.at(length)) <= 4 * _LAST_BLOCK + _SLOPE_ERROR * self.slope * abs(length - self.length)


def _filled(case: Case, call: SparseCall) -> Case:
    buffers = [
        replace(buffer, pieces=[(run.unit * (run.size // len(run.unit) + 1))[: run.size] for run in sparse.runs])
        for buffer, sparse in zip(case.buffers, call.buffers, strict=True)
    ]
    return replace(case, length=call.length, buffers=buffers, calls=[call.arguments])


def returned_count(intrinsic: Intrinsic, shape: Shape) -> Count | None:
    """By the model. None if the stub returns nothing, or something else."""
    if intrinsic.signature.returns is None:
        return None
    start, templates = shape.recipe.length, _templates(intrinsic)
    span = math.ceil(_COUNTED_SPAN / shape.period) * shape.period
    # A stretched call may be one that the model cannot take, as a digest's is.
    cases = [
        oracle.case_of(intrinsic, shape.recipe._replace(length=length), shape.case.seed)
        if start + 2 * span in templates
        else _filled(shape.case, shape.at(length))
        for length in (start, start + span, start + 2 * span)
    ]
    a, b, c = (oracle.expected(intrinsic, case).values[0] for case in cases)
    slope = min(_SLOPES, key=lambda one: abs(c - a - 2 * span * one))
    if max(abs(b - a - slope * span), abs(c - a - 2 * slope * span)) <= _LAST_BLOCK * slope:
        return Count(start, a, slope)
    return None


def may_leave_work(intrinsic: Intrinsic) -> bool:
    return "claimed" in inspect.signature(intrinsic.model).parameters


def share_done(intrinsic: Intrinsic, count: Count | None, length: int, value: int | None) -> float | None:
    """How much of its buffers a stub says that it has done, by returning this. None if no right stub returns it."""
    if not may_leave_work(intrinsic):
        return 1.0 if count is None or value is None or count.is_near(length, value) else None
    if count is None or value is None:
        return 0.0
    if count.slope and (count.is_near(length, value) or 0 <= value < count.at(length)):
        return min(value / count.at(length), 1.0) * float(1 - _SLOPE_ERROR)
    return 1.0 if count.is_near(length, value) else None
