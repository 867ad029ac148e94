"""A normal form for words: an XOR of bits of atoms. Two words with the same form are equal."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from rvjdk.prover.gf2.affine import Diagonals, as_affine, diagonals_of, set_bits, shifted
from rvjdk.terms import TRUE, Op, Term, constant, lookup
from rvjdk.terms.aes import INV_S_BOX, S_BOX
from rvjdk.terms.makers import Table

Form = dict[tuple[int, int], int]
"""From an atom's number and a shift to a mask, which is not 0: the XOR of each `shifted(atom, shift) & mask`."""
ONE = 0
"""The atom of which constants are made."""


class Atom(NamedTuple):
    term: Term
    function: object = None
    """A named function, an S-box or Op.CLMUL. None for a variable, and for arithmetic."""
    operands: Sequence[Form] = ()


def add_to(total: Form, form: Form, shift: int = 0, mask: int = -1) -> None:
    for (atom, own_shift), own_mask in form.items():
        if bits := shifted(own_mask, shift) & mask:
            key = atom, own_shift + shift
            if bits := bits ^ total.get(key, 0):
                total[key] = bits
            else:
                del total[key]


def xor(one: Form, other: Form) -> Form:
    total = dict(one)
    add_to(total, other)
    return total


def used_bits(form: Form) -> int:
    bits = 0
    for mask in form.values():
        bits |= mask
    return bits


class Forms:
    """A named function, such as a step of AES, is uninterpreted: it gives one atom for each form of its arguments.
    With `spells_out`, its definition takes its place if it has one, which is slower but fits any way to write a round.

    Arithmetic has no normal form here. Where a function's arguments differ in form but agree in `sample`, which has a
    value for each term, they are taken to be equal. The forms are then right only if each of `guesses` is zero.
    """

    def __init__(self, sample: Mapping[Term, int], *, spells_out: bool = False) -> None:
        self.atoms = [Atom(TRUE)]
        self.guesses: list[Form] = []
        self._sample, self._spells_out = sample, spells_out
        self._forms: dict[Term, Form] = {}
        self._numbers: dict[Hashable, int] = {}

    def __getitem__(self, word: Term) -> Form:
        return self._forms[word]

    def add(self, terms: Iterable[Term]) -> None:
        """Each must come after its arguments."""
        for term in terms:
            if term.width and term not in self._forms:
                self._forms[term] = self._form_of(term)

    def functions_in(self, form: Form) -> set[object]:
        return {self.atoms[atom].function for atom, _ in form} - {None}

    def as_term(self, form: Form) -> Term:
        width = max(used_bits(form).bit_length(), 1)
        total = constant(0, width)
        for (atom, shift), mask in form.items():
            word = self.atoms[atom].term
            word = word.zext(max(word.width, width))
            total ^= (word << shift if shift >= 0 else word >> -shift).bits(0, width) & mask
        return total

    def _form_of(self, term: Term) -> Form:
        if (affine := as_affine(term)) is not None:
            form = _constant(affine.constant)
            for part, shift, mask in affine.pieces:
                add_to(form, self._forms[part], shift, mask)
            return form
        if term.op is Op.CLMUL:
            return self._carryless_product(term)
        if term.op is Op.LOOKUP and (factors := _through_s_box(term.data)) is not None:
            return self._substitution(term.args[0], *factors)
        if term.op is not Op.APPLY or not all(arg.width for arg in term.args):
            return {(self._new_atom(term), 0): term.maybe}
        atom = self._application(term)
        if self._spells_out and term.data.definition:
            return self._with_new_parts(term.data.definition(*self.atoms[atom].term.args))
        return {(atom, 0): term.maybe}

    def _with_new_parts(self, word: Term) -> Form:
        if word not in self._forms:
            for arg in word.args:
                if arg.width:
                    self._with_new_parts(arg)
            self._forms[word] = self._form_of(word)
        return self._forms[word]

    def _substitution(self, index: Term, s_box: bytes, diagonals: Diagonals, offset: int) -> Form:
        key = s_box, frozenset(self._forms[index].items())
        if key not in self._numbers:
            self._numbers[key] = self._new_atom(lookup(s_box, index, 8), s_box)
        return _constant(offset) | {(self._numbers[key], shift): mask for shift, mask in diagonals}

    def _carryless_product(self, term: Term) -> Form:
        """The atom is the whole product, so that its low and its high half meet."""
        operands = [self._forms[arg] for arg in term.args]
        if not all(operands):
            return {}
        width = sum(used_bits(one).bit_length() for one in operands) - 1
        key = Op.CLMUL, frozenset(frozenset(one.items()) for one in operands)
        if key not in self._numbers:
            one, other = (arg.zext(max(width, term.width)) for arg in term.args)
            self._numbers[key] = self._new_atom(one.clmul(other).bits(0, width), Op.CLMUL, operands)
        return {(self._numbers[key], 0): (1 << min(width, term.width)) - 1}

    def _application(self, term: Term) -> int:
        operands = [self._forms[arg] for arg in term.args]
        key = term.data, *(frozenset(one.items()) for one in operands)
        if key not in self._numbers:
            self._numbers[key] = self._guessed(term, operands) or self._new_atom(term, term.data, operands)
        return self._numbers[key]

    def _guessed(self, term: Term, operands: Sequence[Form]) -> int | None:
        """An earlier atom that this one seems to equal."""
        if not all(arg in self._sample for arg in term.args):
            return None
        atom = self._numbers.setdefault((term.data, *(self._sample[arg] for arg in term.args)), len(self.atoms))
        if atom == len(self.atoms):
            return None
        differences = list(map(xor, operands, self.atoms[atom].operands))
        # Products may be equal by the laws of their field, which z3 could not show.
        if any(self.functions_in(difference) for difference in differences):
            return None
        self.guesses += filter(None, differences)
        return atom

    def _new_atom(self, term: Term, function: object = None, operands: Sequence[Form] = ()) -> int:
        self.atoms.append(Atom(term, function, operands))
        return len(self.atoms) - 1


def _constant(number: int) -> Form:
    return {(ONE, bit): 1 << bit for bit in set_bits(number)}


@functools.cache
def _through_s_box(table: Table) -> tuple[bytes, Diagonals, int] | None:
    """The table as an S-box, then a matrix, then an XOR with a constant. AES's T-tables are such."""
    if len(table.entries) == len(S_BOX):
        for s_box, inverse in ((S_BOX, INV_S_BOX), (INV_S_BOX, S_BOX)):
            entries = [table.entries[index] for index in inverse]
            if (diagonals := diagonals_of(entries)) is not None:
                return s_box, diagonals, entries[0]
    return None
