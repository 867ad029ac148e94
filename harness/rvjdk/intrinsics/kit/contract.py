"""What a signature promises of every call, in the form that the analysis of code takes."""

import re
from dataclasses import replace

from rvjdk.intrinsics.kit.signature import AesKey, Array, Convention, Int, Signature, round_key_bytes
from rvjdk.riscv.analysis import ranges, semantics
from rvjdk.riscv.analysis.invariants import Contract

_ROUND_KEYS = range(round_key_bytes(16) // 4, round_key_bytes(32) // 4 + 1, 8)
_C_CONVENTION = Convention()
_LENGTH_FIELD = -4
_LEAST_ALIGNMENT = 4
"""Of an array's first element, with compact headers."""


def registers_of(convention: Convention) -> list[int]:
    return [convention.number(name) for name in convention.arguments.split()]


def contract_of(signature: Signature, vlen: int, convention: Convention = _C_CONVENTION) -> Contract:
    numbers, elements = {}, {}
    for register, parameter in zip(registers_of(convention), signature.parameters, strict=False):
        if isinstance(parameter, Int):
            numbers[register] = parameter.values or range(-(1 << parameter.bits - 1), 1 << parameter.bits - 1)
        elif _has_known_elements(parameter):
            for index in range(int(parameter.size)):
                values = ranges.from_range(parameter.values_at(index), parameter.bits_at(index) & semantics.ONES)
                elements[register, index * parameter.width, parameter.width] = values
    return Contract(vlen, signature.returns is not None, numbers, elements)


def contracts_for_reach(signature: Signature, vlen: int, convention: Convention) -> list[Contract]:
    """With what Java's arrays add. There are two, since the analysis knows a pointer's alignment or its contents."""
    plain = contract_of(signature, vlen, convention)
    numbers, keys, pointers = dict(plain.numbers), {}, {}
    for register, parameter in zip(registers_of(convention), signature.parameters, strict=False):
        if isinstance(parameter, Int):
            numbers[register] = legal_values(signature, parameter)
            continue
        if isinstance(parameter, AesKey):
            keys[register, _LENGTH_FIELD, 4] = ranges.from_range(_ROUND_KEYS)
        pointers[register] = range(4096, 1 << 56, alignment_of(parameter))
    with_keys = replace(plain, numbers=numbers, elements={**plain.elements, **keys})
    return [with_keys, replace(plain, numbers=numbers | pointers, elements={})]


def legal_values(signature: Signature, number: Int) -> range:
    """No array has a negative size."""
    is_size = any(re.fullmatch(rf"(\d+ ?\* ?)?{number.name}", str(array.size)) for array in signature.arrays)
    half = 1 << number.bits - 1
    return number.values or range(0 if is_size else -half, half)


def alignment_of(array: Array) -> int:
    return array.width if array.anywhere or array.first else max(array.width, _LEAST_ALIGNMENT)


def _has_known_elements(array: Array) -> bool:
    is_fixed = isinstance(array.size, int) and not (array.first or array.may_be_shorter or isinstance(array, AesKey))
    return is_fixed and array.is_bounded
