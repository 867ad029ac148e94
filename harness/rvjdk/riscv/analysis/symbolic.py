"""The terms of semantics.py as bit-vectors for z3, and a path through a stub with its registers as such."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import z3

from rvjdk.riscv.analysis import invariants, ranges, semantics
from rvjdk.riscv.analysis.invariants import Facts
from rvjdk.riscv.analysis.ranges import Range
from rvjdk.riscv.decoder import Instruction

Word = Any
Formula = Any
"""z3 has no types."""
_WORD = z3.BitVecSort(64)
# ra, sp and tp. Linux maps nothing in the first page, and Sv57 gives users the most addresses.
_HOLD_ADDRESSES, _USER_ADDRESS = (1, 2, 4), Range(4096, 1 << 56)
_LOW, _HIGH, _GRANTED = (z3.Function(name, _WORD, _WORD, _WORD) for name in ("low", "high", "granted"))


def word(number: int) -> Word:
    return z3.BitVecVal(number, _WORD)


def unknown() -> Word:
    return z3.FreshConst(_WORD)


def product(a: Word, b: Word) -> Word:
    """All 128 bits."""
    return z3.ZeroExt(64, a) * z3.ZeroExt(64, b)


OPERATIONS: Mapping[str, Callable[[Word, Word], Word]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "mulhu": lambda a, b: z3.Extract(127, 64, product(a, b)),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "sll": lambda a, b: a << (b & 63),
    "srl": lambda a, b: z3.LShR(a, b & 63),
    "sra": lambda a, b: a >> (b & 63),
    "sltu": lambda a, b: z3.If(z3.ULT(a, b), word(1), word(0)),
    "slt": lambda a, b: z3.If(a < b, word(1), word(0)),
    "sext": lambda a, bits: z3.SignExt(64 - bits.as_long(), z3.Extract(bits.as_long() - 1, 0, a)),
}


def solver(formulas: Iterable[Formula], effort: int) -> Any:
    """`effort` is in z3's own steps, so that the answer does not depend on the host's speed or load."""
    made = z3.Solver()
    made.set("rlimit", effort)
    made.add(*formulas)
    return made


def is_impossible(formulas: Iterable[Formula], effort: int) -> bool:
    """False also if the solver gives up."""
    return bool(solver(formulas, effort).check() == z3.unsat)


def is_in(value: Word, values: Range) -> Formula:
    """Leaves out the range's base."""
    if values.low == values.high:
        return value == values.low
    return z3.And(value >= values.low, value <= values.high, value & (1 << values.zeros) - 1 == 0)


def _at_entry(register: int) -> Word:
    return z3.BitVec(f"x{register} at the entry", _WORD) if register else word(0)


class State:
    """The integer registers, vl and vtype on a path. `known` is all that is known about their values.

    A product is an unknown function of its factors, of which only its bounds are known.
    """

    def __init__(self, facts: Facts, vlen: int) -> None:
        self.registers = [word(0), *(unknown() for _ in range(31))]
        self.vl, self.vtype, self._vlen = unknown(), unknown(), vlen
        self.known: list[Formula] = [is_in(_at_entry(number), _USER_ADDRESS) for number in _HOLD_ADDRESSES]
        self.assume(facts, range(1, 32))

    def copy(self) -> "State":
        """It shares `known`."""
        other = State.__new__(State)
        vars(other).update(vars(self), registers=list(self.registers))
        return other

    def assume(self, facts: Facts, registers: Iterable[int]) -> None:
        for number in registers:
            values = facts.registers[number]
            if (values.low, values.high) != (ranges.LOWEST, ranges.HIGHEST):
                self.known.append(is_in(self.registers[number] - _at_entry(values.base), values))
        if facts.vl is not None:
            self.vl = word(facts.vl)
        if facts.vtype is not None:
            self.vtype = word(facts.vtype.raw)

    def value(self, term: semantics.Value, largest_product: int = semantics.ONES**2) -> Word:
        def apply(operation: str, a: Word, b: Word) -> Word:
            if operation not in ("mul", "mulhu"):
                return OPERATIONS[operation](a, b)
            low, high = _LOW(a, b), _HIGH(a, b)
            self.known += [z3.ULE(z3.Concat(high, low), largest_product), low == _LOW(b, a), high == _HIGH(b, a)]
            self.known.append(z3.Implies(z3.Or(a == 0, b == 0), z3.And(low == 0, high == 0)))
            return low if operation == "mul" else high

        return semantics.evaluate(term, word, self.registers.__getitem__, apply)

    def run(self, instruction: Instruction, outside: Word, facts: Facts | None = None) -> None:
        """`outside` is the word that it loads, or its result if that has no term. `facts` hold before it."""
        result = outside
        if (term := semantics.result(instruction)) is not None:
            a, b = (facts.range_of(source) if facts else Range() for source in semantics.sources(instruction))
            result = self.value(term, a.unsigned_high * b.unsigned_high)
        elif semantics.is_load(instruction):
            operation, operand = semantics.extension(instruction)
            result = OPERATIONS[operation](outside, word(operand))
        elif instruction.sets_vtype:
            result = self._set_vtype(instruction)
        elif instruction.form.is_fault_only_first:
            self.vl = outside
        if written := semantics.destination(instruction):
            self.registers[written] = result

    def _set_vtype(self, setter: Instruction) -> Word:
        vtype, wanted = invariants.legal_vtype(setter), invariants.wanted_length(setter)
        self.vtype = word(vtype.raw) if vtype else unknown()
        if vtype is None:
            self.vl = unknown()
        elif wanted is not None:
            asked, most = self.value(wanted), word(vtype.vlmax(self._vlen))
            # Between VLMAX and twice that a CPU may choose, but it must choose the same each time.
            self.vl = z3.If(z3.ULE(asked, most), asked, z3.If(z3.UGE(asked, 2 * most), most, _GRANTED(asked, most)))
        return self.vl
