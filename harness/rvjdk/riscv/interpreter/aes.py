"""The instructions for AES and GHASH: Zvkned, Zvkg, Zkne and Zknd."""

import functools
import itertools
from collections.abc import Callable, Mapping

from rvjdk.riscv.interpreter.vector import Vector, VectorHandler, named
from rvjdk.terms import Term, concat
from rvjdk.terms.aes import (
    BLOCK_PRODUCT,
    INV_MIX_COLUMNS,
    INV_SHIFT_ROWS,
    INV_SUB_BYTES,
    MIX_COLUMNS,
    ROUND_CONSTANTS,
    SHIFT_ROWS,
    SUB_BYTES,
)

Binary = Callable[[Term, Term], Term]

# Each gets an element group of vd, and one of vs2.
_ROUNDS: Mapping[str, Binary] = {
    "vaesz": Term.__xor__,
    "vaesef": lambda state, key: SHIFT_ROWS(SUB_BYTES(state)) ^ key,
    "vaesem": lambda state, key: MIX_COLUMNS(SHIFT_ROWS(SUB_BYTES(state))) ^ key,
    "vaesdf": lambda state, key: INV_SUB_BYTES(INV_SHIFT_ROWS(state)) ^ key,
    "vaesdm": lambda state, key: INV_MIX_COLUMNS(INV_SUB_BYTES(INV_SHIFT_ROWS(state)) ^ key),
    "vgmul": BLOCK_PRODUCT,
}


def _groups(vector: Vector, role: str) -> list[Term]:
    count = vector.vl // 4
    if role == "vs2" and vector.instruction.mnemonic.endswith(".vs"):
        return vector.read(role, 1, width=128) * count
    return vector.read(role, count, width=128)


def _round(compute: Binary, vector: Vector) -> None:
    vector.write(list(map(compute, _groups(vector, "vd"), _groups(vector, "vs2"))))


def _hash(vector: Vector) -> None:
    operands = zip(_groups(vector, "vd"), _groups(vector, "vs1"), _groups(vector, "vs2"), strict=True)
    vector.write([BLOCK_PRODUCT(state ^ block, subkey) for state, block, subkey in operands])


def _key_word(word: Term, constant_number: int | None) -> Term:
    """SubWord. With the number of a round constant, also RotWord and that constant."""
    substituted = SUB_BYTES(word.zext(128)).bits(0, 32)
    return substituted if constant_number is None else substituted.rotr(8) ^ ROUND_CONSTANTS[constant_number]


def _next_key(earlier: Term, last: Term, constant_number: int | None) -> Term:
    added = _key_word(last.bits(96, 32), constant_number)
    return concat(list(itertools.accumulate(earlier.split(32), Term.__xor__, initial=added))[1:])


def _round_number(vector: Vector, legal: range) -> int:
    number: int = vector.scalar().data & 15
    return number if number in legal else number ^ 8


def _expand_128(vector: Vector) -> None:
    number = _round_number(vector, range(1, 11))
    vector.write([_next_key(key, key, number - 1) for key in _groups(vector, "vs2")])


def _expand_256(vector: Vector) -> None:
    number = _round_number(vector, range(2, 15))
    _round(lambda earlier, last: _next_key(earlier, last, None if number % 2 else number // 2 - 1), vector)


HANDLERS: Mapping[str, VectorHandler] = {
    **{one: functools.partial(_round, how) for name, how in _ROUNDS.items() for one in named(name)},
    "vaeskf1.vi": _expand_128,
    "vaeskf2.vi": _expand_256,
    "vghsh.vv": _hash,
}

SCALAR_RESULTS: Mapping[str, Binary] = {
    "aes64es": lambda a, b: SHIFT_ROWS(SUB_BYTES(concat([a, b]))).bits(0, 64),
    "aes64esm": lambda a, b: MIX_COLUMNS(SHIFT_ROWS(SUB_BYTES(concat([a, b])))).bits(0, 64),
    "aes64ds": lambda a, b: INV_SUB_BYTES(INV_SHIFT_ROWS(concat([a, b]))).bits(0, 64),
    "aes64dsm": lambda a, b: INV_MIX_COLUMNS(INV_SUB_BYTES(INV_SHIFT_ROWS(concat([a, b])))).bits(0, 64),
    "aes64im": lambda a, _: INV_MIX_COLUMNS(a.zext(128)).bits(0, 64),
    "aes64ks1i": lambda a, number: concat([_key_word(a.bits(32, 32), number.data if number.data < 10 else None)] * 2),
    "aes64ks2": lambda a, b: concat([a.bits(32, 32) ^ b.bits(0, 32), a.bits(32, 32) ^ b.bits(0, 32) ^ b.bits(32, 32)]),
}
