"""Vector instructions that round as vxrm says, or that saturate and then set vxsat."""

import functools
from collections.abc import Callable, Mapping

from rvjdk.riscv.interpreter import words
from rvjdk.riscv.interpreter.machine import select
from rvjdk.riscv.interpreter.vector import Vector, VectorHandler, named
from rvjdk.terms import FALSE, Term, any_of, concat, ite

Exact = Callable[[Term, Term, Term], Term]
"""From both sources, extended so that nothing is lost, and from vxrm."""


def _rounded(vxrm: Term, word: Term, count: int) -> Term:
    """The signed `word`, shifted right."""
    if not count:
        return word
    last, half = word.bits(count), word.bits(count - 1)
    rest = ~word.bits(0, count - 1).equals(0) if count > 1 else FALSE
    increment = select([half, half & (rest | last), FALSE, ~last & (half | rest)], vxrm)
    return word.sra(count) + increment.zext(word.width)


def _scaled(a: Term, b: Term, vxrm: Term) -> Term:
    """Shifted right. The bits that go out are kept below the point until they are rounded."""
    moved = words.shift_right_signed(concat([a.like(0), a]), b & a.width // 2 - 1)
    return _rounded(vxrm, moved, a.width).bits(0, a.width)


def _fraction_product(a: Term, b: Term, vxrm: Term) -> Term:
    return _rounded(vxrm, a * b, a.width // 2 - 1)


def _halved_sum(a: Term, b: Term, vxrm: Term) -> Term:
    return _rounded(vxrm, a + b, 1)


def _halved_difference(a: Term, b: Term, vxrm: Term) -> Term:
    return _rounded(vxrm, a - b, 1)


# The exact result, whether the sources are signed, and whether it saturates.
_OPERATIONS: Mapping[str, tuple[Exact, bool, bool]] = {
    "vsaddu": (lambda a, b, _: a + b, False, True),
    "vsadd": (lambda a, b, _: a + b, True, True),
    "vssubu": (lambda a, b, _: a - b, False, True),
    "vssub": (lambda a, b, _: a - b, True, True),
    "vaaddu": (_halved_sum, False, False),
    "vaadd": (_halved_sum, True, False),
    "vasubu": (_halved_difference, False, False),
    "vasub": (_halved_difference, True, False),
    "vsmul": (_fraction_product, True, True),
    "vssrl": (_scaled, False, False),
    "vssra": (_scaled, True, False),
    "vnclipu": (_scaled, False, True),
    "vnclip": (_scaled, True, True),
}


def _compute(how: tuple[Exact, bool, bool], vector: Vector) -> None:
    (exact, is_signed, saturates), machine, sew = how, vector.machine, vector.sew
    extend, wide = Term.sext if is_signed else Term.zext, 2 * vector.places["vs2"].eew
    results, overflows = [], []
    for a, b in zip(vector.read("vs2"), vector.second(), strict=True):
        value = exact(extend(a, wide), extend(b, wide), machine.vxrm)
        result, overflow = value.bits(0, sew), FALSE
        if saturates:
            overflow = ~extend(result, wide).equals(value)
            limit = (~value.bits(wide - 1)).sext(sew) ^ is_signed << sew - 1
            result = ite(overflow, limit, result)
        results.append(result)
        overflows.append(overflow)
    machine.vxsat |= any_of(vector.masked_off(overflows))
    vector.write(results)


HANDLERS: Mapping[str, VectorHandler] = {
    one: functools.partial(_compute, how) for name, how in _OPERATIONS.items() for one in named(name)
}
