"""What a specification gets: the arrays as terms, and the proof to which it adds its claims."""

from collections.abc import Iterable, Iterator
from typing import overload

from rvjdk.terms import TRUE, Term, concat, constant
from rvjdk.terms.cells import Cells


class Words:
    """An array argument, whose elements are words. Two that share memory see each other's writes."""

    def __init__(self, cells: Cells, address: int, count: int, width: int, after: Cells | None = None) -> None:
        self._cells, self._after, self.address, self.width = cells, after, address, width
        self._places = range(address, address + count * width // 8, width // 8)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Term]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Term: ...
    @overload
    def __getitem__(self, index: slice) -> list[Term]: ...
    def __getitem__(self, index: int | slice) -> Term | list[Term]:
        if isinstance(index, slice):
            return [self._cells.read(place, self.width // 8) for place in self._places[index]]
        return self._cells.read(self._places[index], self.width // 8)

    def __setitem__(self, index: int | slice, value: Term | int | Iterable[Term | int]) -> None:
        places = self._places[index] if isinstance(index, slice) else [self._places[index]]
        values = [value] if isinstance(value, Term | int) else list(value)
        if len(values) != len(places):
            raise ValueError(f"{len(values)} values do not fit {len(places)} elements")
        for place, one in zip(places, values, strict=True):
            self._cells.write(place, constant(0, self.width).like(one))

    def as_words(self, width: int) -> "Words":
        """The same bytes as little-endian words of another width, as many as fit."""
        return Words(self._cells, self.address, len(self) * self.width // width, width, self._after)

    @property
    def got(self) -> "Words":
        """What the stub left here. Where it is free to choose, copy its choice, and `require` what callers need."""
        if self._after is None:
            raise ValueError("a precondition cannot look at what the stub did")
        return Words(self._after, self.address, len(self), self.width)

    @property
    def numbers(self) -> list[int]:
        """Of an array that is among the intrinsic's `concrete` arguments. They are unsigned."""
        if not all(word.is_constant for word in self):
            raise ValueError("an array has `numbers` only if `concrete` names it")
        return [word.data for word in self]


class Proof:
    """One path through the stub."""

    def __init__(self, result: Term | None = None) -> None:
        self._result = result
        self.requirements: list[tuple[str, Term]] = []

    @property
    def result(self) -> Term:
        """What the stub returned."""
        if self._result is None:
            raise ValueError("the signature has no result")
        return self._result

    @property
    def claimed(self) -> int | None:
        """`result` as a signed number, if it does not depend on the data. A model gets the same as `claimed`."""
        return self._result.signed.data if self._result is not None and self._result.is_constant else None

    def require(self, what: str, condition: Term) -> None:
        """`what` names it in a message, as in `the accumulator's value`."""
        self.requirements.append((what, TRUE.like(condition)))


def big_endian(parts: Iterable[Term]) -> Term:
    """One word of them all, the first being the most significant."""
    return concat(list(parts)[::-1])
