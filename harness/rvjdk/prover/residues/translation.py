"""From terms to forms. An integer's form is its value, and a word's is congruent to it modulo 2 to its width."""

import operator

from rvjdk.prover.residues.atoms import Atoms
from rvjdk.prover.residues.forms import ONE, ZERO, Form, form_of
from rvjdk.terms import Op, Term, Values
from rvjdk.terms.operations import as_signed

_LONGEST_SUM, _LONGEST_FORM, _HIGHEST_DEGREE = 6, 40, 6


class Translation:
    """`assumed` gives some terms a number. That suits a search, and no proof."""

    def __init__(self, modulus: int, assumed: Values | None = None) -> None:
        self.atoms = Atoms(modulus)
        self.origins: list[Term] = []
        """For each atom, the term that first needed it."""
        self._forms = {term: form_of(number) for term, number in (assumed or {}).items()}

    def form(self, root: Term) -> Form:
        forms, new, pending = self._forms, set(), [root]
        while pending:
            if (term := pending.pop()) not in forms and term not in new:
                new.add(term)
                pending += term.args
        for term in sorted(new, key=operator.attrgetter("id")):
            form = self._operation(term)
            forms[term] = self.atoms.named(form) if self._deserves_name(term, form) else form
            self.origins += [term] * (self.atoms.count - len(self.origins))
        return forms[root]

    def always_holds(self, condition: Term) -> bool:
        self.form(condition)
        return self.atoms.range_of(self._value(condition)) == (1, 1)

    def _value(self, term: Term, *, is_signed: bool = False) -> Form:
        form = self._forms[term]
        return self.atoms.wrapped(form, term.width, is_signed=is_signed) if term.width else form

    def _operation(self, term: Term) -> Form:
        forms, args = self._forms, term.args
        match term.op:
            case Op.MUL:
                return self._product(forms[args[0]], forms[args[1]])
            case Op.ADD | Op.SUB:
                return forms[args[0]].plus(forms[args[1]], 1 if term.op is Op.ADD else -1)
            case Op.SEXT | Op.SIGNED | Op.UNSIGNED:
                return self._value(args[0], is_signed=term.op is not Op.UNSIGNED)
            case Op.EXTRACT:
                return (self.atoms.bit if term.width == 1 else self.atoms.shifted_right)(forms[args[0]], term.data)
            case Op.CONSTANT:
                return form_of(as_signed(term.data, term.width) if term.width > 1 else term.data)
            case Op.WRAP:
                return forms[args[0]]
            case Op.CONCAT:
                return self._joined(args)
            case Op.ITE:
                then, otherwise = forms[args[1]], forms[args[2]]
                return otherwise.plus(self._product(then.plus(otherwise, -1), self._value(args[0])))
            case Op.LT | Op.EQ:
                return self._comparison(term)
            case Op.AND | Op.OR | Op.XOR:
                return self._logic(term)
            case Op.DIV | Op.MOD if args[1].is_constant and args[1].data > 0:
                return self._division(term)
        return self._unknown(term)

    def _unknown(self, term: Term) -> Form:
        if term.width > 1 and term.high - term.low == (1 << term.width) - 1:
            return self.atoms.unknown(-(1 << term.width - 1), (1 << term.width - 1) - 1)
        return self.atoms.unknown(term.low, term.high)

    def _product(self, first: Form, second: Form) -> Form:
        form = first.times(second)
        if second.number is None and max(map(len, form.numerator), default=0) > _HIGHEST_DEGREE:
            return self.atoms.named(first).times(self.atoms.named(second))
        return form

    def _joined(self, parts: tuple[Term, ...]) -> Form:
        total, place = ZERO, 0
        for part in parts[:-1]:
            total, place = total.plus(self._value(part), 1 << place), place + part.width
        return total.plus(self._forms[parts[-1]], 1 << place)

    def _comparison(self, term: Term) -> Form:
        difference = self._value(term.args[0]).plus(self._value(term.args[1]), -1)
        is_less = self.atoms.is_negative(difference)
        return is_less if term.op is Op.LT else self.atoms.is_negative(difference.offset(-1)).plus(is_less, -1)

    def _logic(self, term: Term) -> Form:
        first, second = term.args
        if term.op is Op.XOR and second.is_constant and second.data == (1 << term.width) - 1:
            return (ONE if term.width == 1 else form_of(-1)).plus(self._forms[first], -1)
        for zero, other in (term.args, reversed(term.args)):
            if not self._forms[zero].numerator:
                return ZERO if term.op is Op.AND else self._forms[other]
        if term.width > 1:
            return self._masked(term) if term.op is Op.AND else self._unknown(term)
        a, b = self._value(first), self._value(second)
        both = self._product(a, b)
        return both if term.op is Op.AND else a.plus(b).plus(both, -1 if term.op is Op.OR else -2)

    def _masked(self, term: Term) -> Form:
        for mask, other in (term.args, reversed(term.args)):
            if self.atoms.range_of(self._forms[mask]) == (-1, 0):
                return self._product(self._forms[other], self._forms[mask].scaled(-1))
        return self._unknown(term)

    def _division(self, term: Term) -> Form:
        dividend, divisor = self._forms[term.args[0]], term.args[1].data
        if divisor.bit_count() == 1:
            quotient = self.atoms.shifted_right(dividend, divisor.bit_length() - 1)
            return quotient if term.op is Op.DIV else dividend.plus(quotient, -divisor)
        if term.op is Op.DIV or divisor != self.atoms.modulus:
            return self._unknown(term)
        residue = self.atoms.residue(dividend)
        number = Form(residue).number
        return self.atoms.unknown(0, divisor - 1, residue) if number is None else form_of(number)

    def _deserves_name(self, term: Term, form: Form) -> bool:
        """Names keep forms short. One in the middle of a reduction would be sound, but would hide what cancels."""
        atoms, size = self.atoms, len(form.numerator)
        if size > _LONGEST_FORM:
            return True
        if size < 2 or term.width == 1 or not (form.shift or size > _LONGEST_SUM or atoms.signs):
            return False
        has_multiples = has_rest = has_signs = False
        for monomial, coefficient in form.numerator.items():
            is_sign = not atoms.signs.keys().isdisjoint(monomial)
            if not is_sign and atoms.remainders.keys().isdisjoint(monomial):
                has_rest = has_rest or bool(monomial and coefficient % atoms.modulus)
            elif coefficient % atoms.modulus:
                return False
            else:
                has_multiples, has_signs = True, has_signs or is_sign
        if not has_multiples:
            return size > _LONGEST_SUM
        if not has_rest or not (form.shift or has_signs):
            return False
        low, high = atoms.range_of(form)
        return not term.width or not high - low >> term.width
