"""Finds the instruction at which the code parts from its specification on a counterexample."""

import bisect
import random
from collections.abc import Mapping, Sequence

from rvjdk.prover import sampling
from rvjdk.prover.goal import Counterexample
from rvjdk.suites.proof.goals import PathGoal
from rvjdk.terms import Op, Term, below, simulate
from rvjdk.terms.evaluation import function_of

_SAMPLES, _FEWEST_PASSING, _MOST_REPAIRS = 32, 12, 24


def find_instruction(path: PathGoal, found: Counterexample) -> int | None:
    """Its offset in the stub. None unless the evidence points to one instruction."""
    address, stub = _address(path, found), path.end.program.pieces[0]
    if address is None or not 0 <= address - stub.address < len(stub.contents):
        return None
    return address - stub.address


def _address(path: PathGoal, found: Counterexample) -> int | None:
    for fault in path.end.faults:
        if ~fault.condition is found.claim.holds:
            return fault.pc
    terms, trail = below([found.claim.holds]), path.end.trail
    variables = [term for term in terms if term.op is Op.VARIABLE]
    chooser = random.Random(0)
    samples = [{one: sampling.random_value(one, chooser) for one in variables} for _ in range(_SAMPLES)]
    columns = simulate(terms, [*samples, found.values])
    passing = [number for number in range(_SAMPLES) if columns[found.claim.holds][number]]
    if len(passing) < _FEWEST_PASSING or path.end.decided:
        return None
    turned = []
    for term in terms:
        usual = {columns[term][number] for number in passing}
        if trail[0][1] < term.id < trail[-1][1] and len(usual) == 1 and columns[term][-1] not in usual:
            turned.append(term)
    failing = {term: column[-1] for term, column in columns.items()}
    for term in turned[::-1][:_MOST_REPAIRS]:
        if _holds_with(terms, failing, term, columns[term][passing[0]]):
            return trail[bisect.bisect(trail, term.id, key=lambda step: step[1]) - 1][0]
    return None


def _holds_with(terms: Sequence[Term], values: Mapping[Term, int], forced: Term, value: int) -> bool:
    changed = {forced: value}
    for term in terms:
        if any(arg in changed for arg in term.args):
            changed[term] = function_of(term)(*(changed.get(arg, values[arg]) for arg in term.args))
    return bool(changed.get(terms[-1]))
