"""Vector instructions whose sources are masks."""

import functools
import itertools
from collections.abc import Callable, Mapping

from rvjdk.riscv.interpreter.vector import Vector, VectorHandler
from rvjdk.terms import FALSE, Term, constant

_LOGIC: Mapping[str, Callable[[Term, Term], Term]] = {
    "vmand": Term.__and__,
    "vmor": Term.__or__,
    "vmxor": Term.__xor__,
    "vmandn": lambda a, b: a & ~b,
    "vmorn": lambda a, b: a | ~b,
    "vmnand": lambda a, b: ~(a & b),
    "vmnor": lambda a, b: ~(a | b),
    "vmxnor": lambda a, b: ~(a ^ b),
}
# From whether an earlier bit is set, and this one.
_AROUND_FIRST: Mapping[str, Callable[[Term, Term], Term]] = {
    "vmsbf": lambda earlier, bit: ~(earlier | bit),
    "vmsif": lambda earlier, _: ~earlier,
    "vmsof": lambda earlier, bit: ~earlier & bit,
}


def _logic(compute: Callable[[Term, Term], Term], vector: Vector) -> None:
    vector.write(list(map(compute, vector.read("vs2"), vector.read("vs1"))))


def _around_first(compute: Callable[[Term, Term], Term], vector: Vector) -> None:
    bits = vector.masked_off(vector.read("vs2"))
    vector.write(list(map(compute, itertools.accumulate(bits, Term.__or__, initial=FALSE), bits)))


def _counts(vector: Vector, width: int) -> list[Term]:
    """Of the set bits before each element, and then of all."""
    bits = (bit.zext(width) for bit in vector.masked_off(vector.read("vs2")))
    return list(itertools.accumulate(bits, initial=constant(0, width)))


def _first(vector: Vector) -> None:
    """Code branches on the result, or sets vl by it. A fork on each bit keeps each condition to one element."""
    bits = enumerate(vector.masked_off(vector.read("vs2")))
    vector.set_x(constant(next((number for number, bit in bits if vector.machine.choose(bit)), -1), 64))


HANDLERS: Mapping[str, VectorHandler] = {
    **{f"{name}.mm": functools.partial(_logic, how) for name, how in _LOGIC.items()},
    **{f"{name}.m": functools.partial(_around_first, how) for name, how in _AROUND_FIRST.items()},
    "vcpop.m": lambda vector: vector.set_x(_counts(vector, 64)[-1]),
    "viota.m": lambda vector: vector.write(_counts(vector, vector.sew)[:-1]),
    "vfirst.m": _first,
}
