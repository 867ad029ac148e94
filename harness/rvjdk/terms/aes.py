"""The steps of AES (FIPS 197) and GCM's product (SP 800-38D), which instructions and specifications share.

A block is a word of 128 bits whose least significant byte is its first, as a load gives it.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from rvjdk.terms.makers import Function, lookup
from rvjdk.terms.operations import carryless_product
from rvjdk.terms.term import Term, concat

GCM_MODULUS = 1 << 128 | 0x87
_Block = TypeVar("_Block", int, Term)
_EACH_COLUMN = sum(1 << 32 * column for column in range(4))
_EACH_BYTE = 0x01010101 * _EACH_COLUMN
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def byte_product(a: int, b: int) -> int:
    """In AES's field."""
    product = carryless_product(a, b)
    while product >> 8:
        product ^= 0x11B << product.bit_length() - 9
    return product


def field_product(a: int, b: int) -> int:
    """In GCM's field. Bit i is the coefficient of x to the i."""
    product = carryless_product(a, b)
    while over := product >> 128:
        product ^= carryless_product(over, GCM_MODULUS)
    return product


def _s_box() -> bytes:
    powers = [1]
    while len(powers) < 255:
        powers.append(byte_product(powers[-1], 3))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = [carryless_product(inverses[byte], 0x1F) for byte in range(256)]
    return bytes((value ^ value >> 8 ^ 0x63) & 0xFF for value in spread)


S_BOX = _s_box()
INV_S_BOX = bytes(map(S_BOX.index, range(256)))
ROUND_CONSTANTS = bytes(byte_product(1 << power, 1) for power in range(10))


def _translated(block: int, table: bytes) -> int:
    return int.from_bytes(block.to_bytes(16).translate(table))


def _bytewise(name: str, table: bytes) -> Function:
    def definition(block: Term) -> Term:
        return concat([lookup(table, byte, 8) for byte in block.split(8)])

    return Function(name, 128, lambda block: _translated(block, table), definition)


def _linear(name: str, step: Callable[..., Any]) -> Function:
    """`step` works on numbers and on terms alike."""
    return Function(name, 128, step, step)


def _shift_rows(block: _Block, direction: int) -> _Block:
    shifted = block & 0xFF * _EACH_COLUMN
    for row in (1, 2, 3):
        count = 32 * (direction * row % 4)
        shifted ^= (block >> count ^ block << 128 - count) & (0xFF << 8 * row) * _EACH_COLUMN
    return shifted


def _rows_up(block: _Block, rows: int) -> _Block:
    """Each column, rotated."""
    staying = (0xFFFFFFFF >> 8 * rows) * _EACH_COLUMN
    return block >> 8 * rows & staying ^ block << 32 - 8 * rows & (0xFF * _EACH_BYTE ^ staying)


def _xtime(block: _Block) -> _Block:
    """Each byte times 2."""
    top = block >> 7 & _EACH_BYTE
    return (block & 0x7F * _EACH_BYTE) << 1 ^ top ^ top << 1 ^ top << 3 ^ top << 4


def _mix_columns(block: _Block) -> _Block:
    below = _rows_up(block, 1)
    return _xtime(block ^ below) ^ below ^ _rows_up(block ^ below, 2)


def _inv_mix_columns(block: _Block) -> _Block:
    """The polynomial {0b 0d 09 0e} is that of MixColumns times {00 04 00 05}."""
    return _mix_columns(block ^ _xtime(_xtime(block ^ _rows_up(block, 2))))


def _block_product(a: int, b: int) -> int:
    """In a block, the top bit of the first byte is the constant coefficient."""
    return _translated(field_product(_translated(a, _MIRRORED), _translated(b, _MIRRORED)), _MIRRORED)


SUB_BYTES = _bytewise("SubBytes", S_BOX)
INV_SUB_BYTES = _bytewise("InvSubBytes", INV_S_BOX)
SHIFT_ROWS = _linear("ShiftRows", lambda block: _shift_rows(block, 1))
INV_SHIFT_ROWS = _linear("InvShiftRows", lambda block: _shift_rows(block, -1))
MIX_COLUMNS = _linear("MixColumns", _mix_columns)
INV_MIX_COLUMNS = _linear("InvMixColumns", _inv_mix_columns)
STEPS = frozenset((SUB_BYTES, INV_SUB_BYTES, SHIFT_ROWS, INV_SHIFT_ROWS, MIX_COLUMNS, INV_MIX_COLUMNS))
BLOCK_PRODUCT = Function("GCM's product", 128, _block_product)
