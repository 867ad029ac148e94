"""What scalar instructions compute, as terms over a few operations on unsigned 64-bit words."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from rvjdk.riscv.decoder import ZERO, Control, File, Instruction, Register

ONES = (1 << 64) - 1
_LOW_WORD = (1 << 32) - 1
T = TypeVar("T")
_by_instruction = functools.lru_cache(maxsize=1 << 14)


@dataclass(frozen=True)
class Term:
    """`operation` is a key of OPERATIONS."""

    operation: str
    left: Value
    right: Value


Value = int | Register | Term


def signed(word: int, bits: int = 64) -> int:
    return (word + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


OPERATIONS: Mapping[str, Callable[[int, int], int]] = {
    "add": lambda a, b: a + b & ONES,
    "sub": lambda a, b: a - b & ONES,
    "mul": lambda a, b: a * b & ONES,
    "mulhu": lambda a, b: a * b >> 64,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "sll": lambda a, b: a << b % 64 & ONES,
    "srl": lambda a, b: a >> b % 64,
    "sra": lambda a, b: signed(a) >> b % 64 & ONES,
    "sltu": lambda a, b: int(a < b),
    "slt": lambda a, b: int(signed(a) < signed(b)),
    "sext": lambda a, bits: signed(a, bits) & ONES,
}


def evaluate(
    value: Value, constant: Callable[[int], T], register: Callable[[int], T], apply: Callable[[str, T, T], T]
) -> T:
    """The value in some domain: numbers, ranges, or a solver's expressions."""
    if isinstance(value, Term):
        left = evaluate(value.left, constant, register, apply)
        return apply(value.operation, left, evaluate(value.right, constant, register, apply))
    return constant(value) if isinstance(value, int) else register(value.number)


def concrete(value: Value, register: Callable[[int], int]) -> int:
    return evaluate(value, int, register, lambda operation, left, right: OPERATIONS[operation](left, right))


def _word(value: Value) -> Term:
    return Term("sext", value, 32)


def _unsigned_word(value: Value) -> Term:
    return Term("and", value, _LOW_WORD)


def _inverse(value: Value) -> Term:
    return Term("xor", value, ONES)


def _amount(value: Value, bits: int) -> Value:
    return value % bits if isinstance(value, int) else Term("and", value, bits - 1)


def _negative(value: Value) -> Value:
    return -value & ONES if isinstance(value, int) else Term("sub", 0, value)


def _bit(place: Value) -> Value:
    return 1 << place if isinstance(place, int) else Term("sll", 1, place)


def _only_if(flag: Value, value: Value) -> Term:
    return Term("and", value, _negative(flag))


def _either(flag: Value, if_set: Value, if_clear: Value) -> Term:
    return Term("xor", if_clear, _only_if(flag, Term("xor", if_set, if_clear)))


def _rotated_right(value: Value, amount: Value, bits: int) -> Term:
    return Term("or", Term("srl", value, _amount(amount, bits)), Term("sll", value, _amount(_negative(amount), bits)))


def _high_signed_by_unsigned(a: Value, b: Value) -> Term:
    return Term("sub", Term("mulhu", a, b), _only_if(Term("slt", a, 0), b))


def _bytes_reversed(value: Value) -> Value:
    moved: list[Value] = [Term("sll", Term("and", Term("srl", value, at), 255), 56 - at) for at in range(0, 64, 8)]
    return functools.reduce(lambda a, b: Term("or", a, b), moved)


def _shifted_sum(amount: int, *, of_word: bool) -> Callable[[Value, Value], Value]:
    return lambda a, b: Term("add", Term("sll", _unsigned_word(a) if of_word else a, amount), b)


_RESULTS: dict[str, Callable[[Value, Value], Value]] = {
    **{name: functools.partial(Term, name) for name in OPERATIONS if name != "sext"},
    **{f"sh{n}add": _shifted_sum(n, of_word=False) for n in (1, 2, 3)},
    **{f"sh{n}add.uw": _shifted_sum(n, of_word=True) for n in (1, 2, 3)},
    "add.uw": _shifted_sum(0, of_word=True),
    "slli.uw": lambda a, b: Term("sll", _unsigned_word(a), b),
    "lui": lambda _, b: b,
    "addw": lambda a, b: _word(Term("add", a, b)),
    "subw": lambda a, b: _word(Term("sub", a, b)),
    "mulw": lambda a, b: _word(Term("mul", a, b)),
    "sllw": lambda a, b: _word(Term("sll", a, _amount(b, 32))),
    "srlw": lambda a, b: _word(Term("srl", _unsigned_word(a), _amount(b, 32))),
    "sraw": lambda a, b: Term("sra", _word(a), _amount(b, 32)),
    "mulhsu": _high_signed_by_unsigned,
    "mulh": lambda a, b: Term("sub", _high_signed_by_unsigned(a, b), _only_if(Term("slt", b, 0), a)),
    "andn": lambda a, b: Term("and", a, _inverse(b)),
    "orn": lambda a, b: Term("or", a, _inverse(b)),
    "xnor": lambda a, b: Term("xor", a, _inverse(b)),
    "not": lambda a, _: _inverse(a),
    "min": lambda a, b: _either(Term("slt", a, b), a, b),
    "max": lambda a, b: _either(Term("slt", a, b), b, a),
    "minu": lambda a, b: _either(Term("sltu", a, b), a, b),
    "maxu": lambda a, b: _either(Term("sltu", a, b), b, a),
    "czero.eqz": lambda a, b: _only_if(Term("sltu", 0, b), a),
    "czero.nez": lambda a, b: _only_if(Term("sltu", b, 1), a),
    "ror": lambda a, b: _rotated_right(a, b, 64),
    "rol": lambda a, b: _rotated_right(a, _negative(b), 64),
    "rorw": lambda a, b: _word(_rotated_right(_unsigned_word(a), b, 32)),
    "rolw": lambda a, b: _word(_rotated_right(_unsigned_word(a), _negative(b), 32)),
    "rev8": lambda a, _: _bytes_reversed(a),
    "sext.b": lambda a, _: Term("sext", a, 8),
    "sext.h": lambda a, _: Term("sext", a, 16),
    "zext.b": lambda a, _: Term("and", a, 0xFF),
    "zext.h": lambda a, _: Term("and", a, 0xFFFF),
    "zext.w": lambda a, _: _unsigned_word(a),
    "bset": lambda a, b: Term("or", a, _bit(b)),
    "binv": lambda a, b: Term("xor", a, _bit(b)),
    "bclr": lambda a, b: Term("and", a, _inverse(_bit(b))),
    "bext": lambda a, b: Term("and", Term("srl", a, b), 1),
}
_WITH_IMMEDIATE = ("add", "and", "or", "xor", "sll", "srl", "sra", "slt", "ror", "bset", "binv", "bclr", "bext")
_SAME_AS = {
    **{f"{name}i": name for name in _WITH_IMMEDIATE},
    **{f"{name}iw": f"{name}w" for name in ("add", "sll", "srl", "sra", "ror")},
    **dict.fromkeys(("li", "mv", "addi4spn", "addi16sp"), "add"),
    "sltiu": "sltu",
    "beqz": "beq",
    "bnez": "bne",
}
_CONDITIONS: dict[str, Callable[[Value, Value], Value]] = {
    "beq": lambda a, b: Term("sltu", Term("xor", a, b), 1),
    "bne": lambda a, b: Term("sltu", 0, Term("xor", a, b)),
    "blt": lambda a, b: Term("slt", a, b),
    "bltu": lambda a, b: Term("sltu", a, b),
    "bge": lambda a, b: Term("xor", Term("slt", a, b), 1),
    "bgeu": lambda a, b: Term("xor", Term("sltu", a, b), 1),
}
_LOADS = {"lb": True, "lh": True, "lw": True, "lwsp": True, "ld": True, "ldsp": True}
_LOADS |= {"lbu": False, "lhu": False, "lwu": False}
_STORES = ("sb", "sh", "sw", "sd", "swsp", "sdsp")


@_by_instruction
def name(instruction: Instruction) -> str:
    """The same for an operation's compressed form and its form with an immediate: `add` for `c.addi`."""
    plain = instruction.mnemonic.removeprefix("c.")
    return _SAME_AS.get(plain, plain)


@_by_instruction
def sources(instruction: Instruction) -> tuple[Value, Value]:
    """Its two inputs. One that is missing, or is the zero register, is 0."""
    read = {operand.role: operand.register for operand in instruction.register_operands if operand.is_read}
    first, second = read.get("rs1", read.get("rd", ZERO)), read.get("rs2", ZERO)
    return 0 if first == ZERO else first, (instruction.immediate() or 0) & ONES if second == ZERO else second


@_by_instruction
def destination(instruction: Instruction) -> int:
    """The integer register that it writes, or 0."""
    written = instruction.register("rd")
    return written.number if written and written.file is File.X else 0


def integer_reads(instruction: Instruction) -> list[int]:
    registers = (operand.register for operand in instruction.register_operands if operand.is_read)
    return [register.number for register in registers if register.file is File.X and register != ZERO]


@_by_instruction
def result(instruction: Instruction) -> Value | None:
    """What it writes to rd. None unless it is plain integer arithmetic."""
    compute = _RESULTS.get(name(instruction))
    return compute(*sources(instruction)) if compute else None


def condition(instruction: Instruction) -> Value:
    """1 if this branch is taken, or else 0."""
    assert instruction.control is Control.BRANCH
    return _CONDITIONS[name(instruction)](*sources(instruction))


@_by_instruction
def address(instruction: Instruction) -> Value:
    """Of a load, a store or an indirect jump. A vector access has only its base here."""
    return Term("add", sources(instruction)[0], (instruction.immediate("offset") or 0) & ONES)


def is_load(instruction: Instruction) -> bool:
    """Whether it is a plain load of an integer register."""
    return name(instruction) in _LOADS


def is_store(instruction: Instruction) -> bool:
    """Whether it is a plain store of an integer register."""
    return name(instruction) in _STORES


def width(instruction: Instruction) -> int:
    """Of a load or a store, in bytes."""
    assert instruction.access is not None
    return instruction.access.width


def extension(load: Instruction) -> tuple[str, int]:
    """The operation, and its second operand, that makes a load's result from the word at its address."""
    bits = 8 * width(load)
    return ("sext", bits) if _LOADS[name(load)] else ("and", (1 << bits) - 1)
