"""Proves a condition with z3, from a window of the terms just below it. What lies further down may have any value."""

import random
from collections.abc import Callable, Sequence

from rvjdk.prover import sampling, smt
from rvjdk.terms import Op, Term, all_of, below, simulate
from rvjdk.terms.evaluation import function_of, rebuilt
from rvjdk.terms.operations import WIRING
from rvjdk.terms.term import node

# Each window in turn: how many operations it goes into what both sides share, and its most terms.
_SIZES = ((0, 40), (2, 100), (6, 250))
_EFFORT, _SAMPLES = 600_000, 12
_COST_OF_A_MODEL, _COST_OF_GIVING_UP = 1, 6
_FACT_TERMS, _MOST_FACTS = 24, 12


class Windows:
    """For one goal. A loop asks the same question in each turn, and z3 gets it once."""

    def __init__(self, is_shared: Callable[[Term], bool]) -> None:
        self._is_shared = is_shared
        self._answers: dict[Term, bool | None] = {}
        self._fact_windows: dict[Term, dict[Term, None]] = {}
        self.wasted = 0
        """A measure of what z3 has spent on questions that proved nothing."""

    def prove(self, condition: Term, facts: Sequence[Term]) -> bool:
        """Whether it holds wherever the facts do. False says nothing."""
        for depth, most in _SIZES:
            window = self._window(condition, depth, most)
            near = self._facts_near(window, facts)
            for fact in near:
                window |= self._fact_windows[fact]
            if (~condition).args:
                window[~condition] = None
            wrong, *assumed = _cut_out([~condition, *near], window)
            if (question := all_of([wrong, *assumed])) not in self._answers:
                self._answers[question] = self._is_impossible(question)
            # A larger window may rule a model out, but is no easier for z3.
            if (is_proved := self._answers[question]) is not None:
                return is_proved
        return False

    def _is_impossible(self, question: Term) -> bool | None:
        """None if it has a model, and False if z3 gives up."""
        terms, chooser = below([question]), random.Random(0)
        variables = [term for term in terms if term.op is Op.VARIABLE]
        samples = [{one: sampling.random_value(one, chooser) for one in variables} for _ in range(_SAMPLES)]
        columns = simulate(terms, samples)
        if any(columns[question]):
            return None
        for cuts in dict.fromkeys([_needless(terms, columns, chooser), ()]):
            if (answer := smt.solve([question], _EFFORT, cuts)) is False:
                return True
            self.wasted += _COST_OF_GIVING_UP if answer is True else _COST_OF_A_MODEL
            if answer is True:
                return False
        return None

    def _window(self, root: Term, depth: int, most: int) -> dict[Term, None]:
        """Breadth first."""
        window: dict[Term, None] = {}
        pending = [(root, depth + 1 if self._is_shared(root) else depth)]
        for term, left in pending:
            if len(window) == most:
                break
            is_shared = term.op not in WIRING and self._is_shared(term)
            if term.args and term not in window and not (is_shared and (not left or _is_hard(term))):
                window[term] = None
                pending += [(arg, left - is_shared) for arg in term.args]
        return window

    def _facts_near(self, window: dict[Term, None], facts: Sequence[Term]) -> list[Term]:
        touched = {arg for term in window for arg in term.args if not arg.is_constant}
        near = []
        for fact in reversed(facts):
            if fact not in self._fact_windows:
                self._fact_windows[fact] = self._window(fact, 4, _FACT_TERMS)
            if fact in touched or any(not touched.isdisjoint(term.args) for term in self._fact_windows[fact]):
                near.append(fact)
        return near[:_MOST_FACTS]


def _needless(terms: Sequence[Term], columns: dict[Term, list[int]], chooser: random.Random) -> tuple[Term, ...]:
    """Words whose insides seem not to matter: the last term stays false when they take random values."""
    root, cuts, read = terms[-1], list[Term](), set(terms[-1].args)
    for place in reversed(range(len(terms) - 1)):
        if (term := terms[place]) not in read or not term.args:
            continue
        if term.width > 1 and term.op not in WIRING:
            changed = {term: [sampling.random_value(term, chooser) for _ in range(_SAMPLES)]}
            for above in terms[place + 1 :]:
                if above not in cuts and not changed.keys().isdisjoint(above.args):
                    args = [changed.get(arg, columns[arg]) for arg in above.args]
                    changed[above] = list(map(function_of(above), *args))
            if not any(changed[root]):
                columns = columns | changed
                cuts.append(term)
                continue
        read.update(term.args)
    return tuple(cuts)


def _is_hard(term: Term) -> bool:
    """z3 gains more from its bounds than from its insides."""
    if term.op in (Op.MUL, Op.CLMUL):
        return not term.args[1].is_constant
    return term.op is Op.APPLY or (term.op is Op.LOOKUP and term.args[0].width > 8)


def _cut_out(roots: Sequence[Term], window: dict[Term, None]) -> list[Term]:
    """The roots, with a variable for each term outside the window. Windows of one shape give the same terms."""
    new: dict[Term, Term] = {}
    inside = sorted(window, key=lambda term: term.id)
    for term in (*(arg for one in window for arg in one.args), *roots):
        if term not in window and term not in new:
            bounds = term.low, term.high, term.maybe
            new[term] = term if term.is_constant else node(Op.VARIABLE, term.width, (), f"cut {len(new)}", *bounds)
    for term in inside:
        new[term] = rebuilt(term, [new[arg] for arg in term.args])
    return [new[root] for root in roots]
