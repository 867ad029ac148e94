"""Where a congruence that was not proved may fail: at a sum that overflows, or at a value that the code tests for."""

import itertools
import math
import random
from collections.abc import Iterator

from rvjdk.prover import sampling
from rvjdk.prover.residues.translation import Translation
from rvjdk.terms import Op, Term, all_of, any_of, below, simulate

_MOST_OF_A_KIND, _MOST_SUMS, _TRIES = 3, 32, 48


def of_congruence(translation: Translation, claim: Term) -> list[Term]:
    difference = claim.args[0].args[0]
    tests = [term for term in below([difference]) if term.op is Op.EQ]
    open_tests = [test for test in tests if translation.form(test).number is None][:_MOST_OF_A_KIND]
    found = [inputs for test in open_tests for inputs in _inputs_that_pass(translation, test)]
    found += [all_of(open_tests), *open_tests] if open_tests else []
    atoms = {atom for monomial in translation.atoms.residue(translation.form(difference)) for atom in monomial}
    origins = dict.fromkeys(translation.origins[atom] for atom in sorted(atoms))
    conditions = (condition for origin in origins for condition in _conditions_at(origin))
    return list(dict.fromkeys([*found, *itertools.islice(conditions, _MOST_OF_A_KIND)]))


def _conditions_at(origin: Term) -> Iterator[Term]:
    if origin.op is Op.LT or (origin.op is Op.EXTRACT and origin.width == 1):
        yield from (origin, ~origin)
    elif origin.op in (Op.SEXT, Op.SIGNED) and origin.args[0].op in (Op.ADD, Op.SUB):
        yield any_of(itertools.islice(_overflows(origin.args[0]), _MOST_SUMS))


def _overflows(total: Term) -> Iterator[Term]:
    """For this sum and those that it adds up."""
    sums = [total]
    for one in sums:
        first, second = (arg.signed for arg in one.args)
        yield ~one.signed.equals(first + second if one.op is Op.ADD else first - second)
        sums += [arg for arg in one.args if arg.op in (Op.ADD, Op.SUB)]


def _inputs_that_pass(translation: Translation, test: Term) -> Iterator[Term]:
    """A solver cannot work back through the layers of a transform. But the two sides are equal fairly often once they
    are congruent, which is a linear equation in one input when the others are chosen at random."""
    modulus, chooser, terms = translation.atoms.modulus, random.Random(0), below([test])
    variables = [term for term in terms if term.op is Op.VARIABLE]
    first, second = (side.signed if side.width else side for side in test.args)
    residue = translation.atoms.residue(translation.form(first - second))
    linear = [(translation.origins[one[0]], factor) for one, factor in residue.items() if len(one) == 1]
    slopes = [(term, factor) for term, factor in linear if term.op is Op.VARIABLE and not term.width]
    if not slopes:
        return
    samples = [{one: sampling.random_value(one, chooser) for one in variables} for _ in range(_TRIES)]
    for sample, gap in zip(samples, simulate(below([first - second]), samples)[first - second], strict=True):
        variable, slope = chooser.choice(slopes)
        if math.gcd(slope, modulus) == 1:
            root = sample[variable] - gap * pow(slope, -1, modulus)
            if roots := range(variable.low + (root - variable.low) % modulus, variable.high + 1, modulus):
                sample[variable] = chooser.choice(roots)
    for sample in itertools.islice(itertools.compress(samples, simulate(terms, samples)[test]), 1):
        yield all_of(variable.equals(value) for variable, value in sample.items())
