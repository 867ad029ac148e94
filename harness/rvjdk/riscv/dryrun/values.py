"""The values of a dry run. A word that is known is itself, and one that is at most `n`, unsigned, is `~n`."""

import functools
import operator
from collections.abc import Callable

from rvjdk.riscv.analysis import semantics
from rvjdk.riscv.analysis.semantics import ONES, signed
from rvjdk.riscv.decoder import Instruction
from rvjdk.riscv.interpreter.scalar import result_on_numbers

UNKNOWN = ~ONES
# A narrower mask picks a field out of data. It does not cut a sum short.
_NARROWEST_SUM = 0xFFFF
_SIGN = 1 << 63
Computation = Callable[[int, int], tuple[int, bool]]
"""From the values of an instruction's two sources: its result, and whether something did not fit into it."""


def most(value: int) -> int:
    return value if value >= 0 else ~value


def apply(operation: str, a: int, b: int) -> tuple[int, bool]:
    """One of `semantics.OPERATIONS`, as a `Computation`."""
    if a >= 0 and b >= 0:
        result = semantics.OPERATIONS[operation](a, b)
        return result, _has_lost_bits(operation, a, b, result)
    if operation in ("slt", "sltu"):
        return ~1, False
    if operation == "and":
        mask, other = max(a, b), min(a, b)
        is_cut = other != UNKNOWN and _is_width(mask) and mask < most(other)
        return ~min(most(a), most(b)), is_cut
    if operation == "srl":
        return ~(most(a) >> (b % 64 if b >= 0 else 0)), False
    if UNKNOWN in (a, b) or max(a, b) >= _SIGN:
        return UNKNOWN, False
    return _apply_to_bounds(operation, most(a), b)


def _is_width(mask: int) -> bool:
    return mask >= _NARROWEST_SUM and mask & mask + 1 == 0


def _has_lost_bits(operation: str, a: int, b: int, result: int) -> bool:
    if operation == "sll":
        return signed(result) >> b % 64 != signed(a)
    if operation == "and":
        return _is_width(b) and b < a < _SIGN
    return operation == "sext" and result != a


def _apply_to_bounds(operation: str, first: int, b: int) -> tuple[int, bool]:
    if operation in ("or", "xor"):
        return ~((1 << (first | most(b)).bit_length()) - 1), False
    if operation in ("add", "mul"):
        return fitted(getattr(operator, operation)(first, most(b)), 64)
    if b < 0:
        return UNKNOWN, False
    if operation == "sll":
        return fitted(first << b % 64, 64)
    if operation == "sra":
        return fitted(first >> b % 64, 63 - b % 64)
    return fitted(first, b - 1) if operation == "sext" else (UNKNOWN, False)


def fitted(bound: int, bits: int) -> tuple[int, bool]:
    return (UNKNOWN, True) if bound >> bits else (~bound, False)


def computation(instruction: Instruction) -> Computation | None:
    """None unless it is integer arithmetic. The sources are those of `semantics.sources`."""
    name = semantics.name(instruction)
    bits = 32 if name.endswith("w") else 64
    if name.startswith(("div", "rem")):
        return functools.partial(_divide, name, bits)
    if name.removesuffix("w") in ("clz", "ctz", "cpop"):
        return lambda a, _: (result_on_numbers(name, a, 0) if a >= 0 else ~bits, False)
    if (term := semantics.result(instruction)) is None:
        return None
    first = semantics.sources(instruction)[0]
    first_number = None if isinstance(first, int | semantics.Term) else first.number

    def compute(a: int, b: int) -> tuple[int, bool]:
        overflows = []

        def noting(operation: str, left: int, right: int) -> int:
            value, does_overflow = apply(operation, left, right)
            overflows.append(does_overflow)
            return value

        return semantics.evaluate(term, int, lambda number: a if number == first_number else b, noting), any(overflows)

    return compute


def _divide(name: str, bits: int, a: int, b: int) -> tuple[int, bool]:
    is_signed, is_remainder = "u" not in name, name.startswith("rem")
    if b < 0 or b % (1 << bits) == 0:
        return UNKNOWN, False
    if a < 0:
        is_cut = most(a) >> bits - is_signed > 0
        if is_signed and is_cut:
            return UNKNOWN, a != UNKNOWN
        bound = b - 1 if is_remainder else most(a) // b
        # The divisor may be negative, or a word's result may be extended with ones.
        has_sign = max(b, bound) >> bits - 1 > 0
        return UNKNOWN if has_sign else ~bound, is_cut and a != UNKNOWN
    return result_on_numbers(name, a, b), False
