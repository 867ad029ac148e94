"""The terms that no operator makes: variables, tables and named functions."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rvjdk.terms.operations import Op
from rvjdk.terms.term import FALSE, TRUE, Term, constant, node


def variable(name: str, width: int, values: range | None = None, bits: int = -1) -> Term:
    """A word. `values` is read as signed if it has negative numbers, and only its ends count."""
    if values is not None and values[0] < 0:
        return integer_variable(name, values).wrap(width)
    low, high = (0, (1 << width) - 1) if values is None else (values[0], values[-1])
    if not low <= high < 1 << width:
        raise ValueError(f"{name} has {width} bits, and cannot take the values from {low} to {high}")
    return node(Op.VARIABLE, width, (), name, low, high, bits)


def integer_variable(name: str, values: range) -> Term:
    if values[0] > values[-1]:
        raise ValueError(f"the values of {name} must rise, which those of {values} do not")
    return node(Op.VARIABLE, 0, (), name, values[0], values[-1])


@dataclass(frozen=True, eq=False)
class Function:
    """A function of words that a proof may treat as a whole, such as an S-box. `definition` spells it out in terms."""

    name: str
    width: int
    compute: Callable[..., int]
    definition: Callable[..., Term] | None = None

    def __call__(self, *args: Term) -> Term:
        if all(arg.op is Op.CONSTANT for arg in args):
            return constant(self.compute(*(arg.data for arg in args)), self.width)
        return node(Op.APPLY, self.width, args, self)

    def __repr__(self) -> str:
        return self.name


class Table:
    """Equal tables are the same object."""

    def __init__(self, entries: tuple[int, ...]) -> None:
        self.entries, self.bounds = entries, (min(entries), max(entries), functools.reduce(int.__or__, entries))

    def __repr__(self) -> str:
        return f"{len(self.entries)} entries"


@functools.cache
def _table(numbers: tuple[int, ...], width: int) -> Table:
    return Table(tuple(number & (1 << width) - 1 for number in numbers))


def lookup(numbers: Sequence[int], index: Term, width: int) -> Term:
    """The word of `width` bits at that place in `numbers`, which has one for each value of the word `index`."""
    if not index.width or len(numbers) != 1 << index.width:
        raise ValueError(f"an index of {index.width} bits needs {1 << index.width} entries, not {len(numbers)}")
    if index.is_constant:
        return constant(numbers[index.data], width)
    table = _table(tuple(numbers), width)
    return node(Op.LOOKUP, width, (index,), table, *table.bounds)


def all_of(conditions: Iterable[Term]) -> Term:
    return functools.reduce(Term.__and__, conditions, TRUE)


def any_of(conditions: Iterable[Term]) -> Term:
    return functools.reduce(Term.__or__, conditions, FALSE)
