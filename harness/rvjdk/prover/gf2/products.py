"""Shows that sums of products are zero in GCM's field, however the code cuts up, reduces and orders its products.

Give each bit of a word a weight in the field, such as x^i for bit i. The weighted sum of a form is then a vector with a
coefficient for each bit of each atom. Each product gives an equation: the weighted sum of its bits is the product of
those of its operands. Gaussian elimination with these equations turns a vector into a polynomial. An operand for which
that fails, such as one half of a block, becomes a variable of the polynomials, and cancels once the other half is in.
"""

import functools
from collections.abc import Sequence
from typing import TypeVar

from rvjdk.base.log import swallowed
from rvjdk.prover.gf2.affine import Diagonals, set_bits, shifted
from rvjdk.prover.gf2.forms import ONE, Atom, Form, add_to, used_bits
from rvjdk.terms import Op
from rvjdk.terms.aes import BLOCK_PRODUCT, GCM_MODULUS, field_product

_BITS, _MOST_MONOMIALS, _KEPT = 128, 4096, 1 << 14
_Key = TypeVar("_Key")
Polynomial = dict[tuple[int, ...], int]
"""From a sorted tuple of variables to its coefficient."""
Vector = dict[int, int]
"""From an atom to the coefficients of its bits, side by side."""


class TooLarge(Exception):
    pass


class Weights:
    """Of the bits of a word, as exponents of x."""

    def __init__(self, exponents: Sequence[int]) -> None:
        self.elements = [_power_of_x(exponent) for exponent in exponents]


_times = functools.lru_cache(maxsize=_KEPT)(field_product)


@functools.cache
def _power_of_x(exponent: int) -> int:
    power = 1
    for _ in range(abs(exponent)):
        if exponent > 0:
            power = power << 1 ^ GCM_MODULUS * (power >> _BITS - 1)
        else:
            power = (power ^ GCM_MODULUS * (power & 1)) >> 1
    return power


@functools.lru_cache(maxsize=_KEPT)
def _inverse(element: int) -> int:
    """By Euclid's algorithm."""
    rest, factor, other_rest, other_factor = element, 1, GCM_MODULUS, 0
    while rest != 1:
        if rest < other_rest:
            rest, factor, other_rest, other_factor = other_rest, other_factor, rest, factor
        if other_rest == 1:
            return other_factor
        shift = rest.bit_length() - other_rest.bit_length()
        rest, factor = rest ^ other_rest << shift, factor ^ other_factor << shift
    return factor


_BLOCK = Weights([bit ^ 7 for bit in range(_BITS)])
# Code may keep a polynomial's constant coefficient in the lowest bit of a register, or in the highest.
_BIT_ORDERS = Weights(range(2 * _BITS)), Weights(range(0, -2 * _BITS, -1))


@functools.lru_cache(maxsize=_KEPT)
def _coefficients(diagonals: Diagonals, weights: Weights) -> int:
    total = 0
    for shift, mask in diagonals:
        for bit in set_bits(mask):
            total ^= weights.elements[bit] << _BITS * (bit - shift)
    return total


@functools.lru_cache(maxsize=_KEPT)
def _scaled(coefficients: int, factor: int) -> int:
    starts = range(0, coefficients.bit_length(), _BITS)
    return sum(_times(factor, coefficients >> start & (1 << _BITS) - 1) << start for start in starts)


def _add(total: dict[_Key, int], key: _Key, value: int) -> None:
    if value := value ^ total.pop(key, 0):
        total[key] = value


def _vector(form: Form, weights: Weights) -> Vector:
    by_atom: dict[int, list[tuple[int, int]]] = {}
    for (atom, shift), mask in form.items():
        by_atom.setdefault(atom, []).append((shift, mask))
    vector = {atom: _coefficients(tuple(diagonals), weights) for atom, diagonals in by_atom.items()}
    return {atom: coefficients for atom, coefficients in vector.items() if coefficients}


def _product(one: Polynomial, other: Polynomial) -> Polynomial:
    if len(one) * len(other) > _MOST_MONOMIALS:
        raise TooLarge
    total: Polynomial = {}
    for variables, coefficient in one.items():
        for more, factor in other.items():
            _add(total, tuple(sorted(variables + more)), _times(coefficient, factor))
    return total


class _Equations:
    """In echelon form. Each says that a vector equals a polynomial, and is filed under the vector's last bit."""

    def __init__(self) -> None:
        self._rows: dict[tuple[int, int], tuple[int, Vector, Polynomial]] = {(ONE, 0): (1, {ONE: 1}, {(): 1})}

    def add_product(self, number: int, atom: Atom, weights: Weights) -> None:
        product = _product(*(self.value_of(_vector(operand, weights)) for operand in atom.operands))
        whole = _vector({(number, 0): (1 << atom.term.width) - 1}, weights)
        self._eliminate(whole, product)
        if whole:
            self._file(whole, product)

    def value_of(self, vector: Vector) -> Polynomial:
        rest, value = dict(vector), Polynomial()
        self._eliminate(rest, value)
        if not rest:
            return value
        variable = (len(self._rows),)
        self._file(rest, {**value, variable: 1})
        return {variable: 1}

    def _eliminate(self, vector: Vector, value: Polynomial) -> None:
        """Adds multiples of equations to both, until the vector is zero or its last bit has no equation."""
        while vector:
            last, coefficient = _last_of(vector)
            if last not in self._rows:
                return
            inverse, known, polynomial = self._rows[last]
            factor = _times(coefficient, inverse)
            for atom, coefficients in known.items():
                _add(vector, atom, coefficients if factor == 1 else _scaled(coefficients, factor))
            for variables, own in polynomial.items():
                _add(value, variables, _times(own, factor))

    def _file(self, vector: Vector, value: Polynomial) -> None:
        last, coefficient = _last_of(vector)
        self._rows[last] = _inverse(coefficient), vector, value


def _last_of(vector: Vector) -> tuple[tuple[int, int], int]:
    """An atom and its bit, and the coefficient of that."""
    atom = max(vector)
    bit = (vector[atom].bit_length() - 1) // _BITS
    return (atom, bit), vector[atom] >> _BITS * bit


def are_zero(parts: Sequence[Form], atoms: Sequence[Atom]) -> bool:
    """`parts` are the pieces of one block, in any order. False also if it cannot tell."""
    if (block := _as_block(parts, atoms)) is None:
        return False
    for weights in _BIT_ORDERS:
        equations = _Equations()
        try:
            # Whole blocks come first, so that they, and not their halves, become the variables.
            for function, own_weights in ((BLOCK_PRODUCT, _BLOCK), (Op.CLMUL, weights)):
                for number, atom in enumerate(atoms):
                    if atom.function is function and atom.term.width <= len(own_weights.elements):
                        equations.add_product(number, atom, own_weights)
        except TooLarge as error:
            swallowed(error)
            continue
        if not equations.value_of(_vector(block, _BLOCK)):
            return True
    return False


def _as_block(parts: Sequence[Form], atoms: Sequence[Atom]) -> Form | None:
    """Each bit goes where it is in the last product. None unless each gets a place of its own."""
    last = max((atom for part in parts for atom, _ in part if atoms[atom].function is BLOCK_PRODUCT), default=None)
    block: Form = {}
    taken = 0
    for part in parts:
        moves = [(shift, mask) for (atom, shift), mask in part.items() if atom == last]
        if used_bits({(ONE, shift): mask for shift, mask in moves}) != used_bits(part):
            return None
        for shift, mask in moves:
            if taken & (places := shifted(mask, -shift)):
                return None
            taken |= places
            add_to(block, part, -shift, places)
    return block
