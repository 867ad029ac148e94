"""Runs a cipher or a hash's rounds backwards, from a wanted value to the inputs, a few operations at a time.

It stops only where the live words have no more bits than at any earlier time. There they are the state itself, with
no temporary beside it, so that invertible rounds can reach any value of them.
"""

from collections.abc import Mapping, Sequence

from rvjdk.prover.search.budget import Budget, size_of
from rvjdk.prover.search.solvers import Problem
from rvjdk.prover.search.targets import Target
from rvjdk.terms import Op, Term, Values
from rvjdk.terms.evaluation import rebuilt
from rvjdk.terms.term import node

_WIRING = frozenset({Op.EXTRACT, Op.CONCAT, Op.SEXT, Op.UNSIGNED, Op.SIGNED, Op.WRAP})
_EFFORT, _EFFORT_PER_BIT, _MOST_EXCESS = 100_000, 2000, 32


def rewind(problem: Problem, least: int, budget: Budget) -> Values | None:
    """Each window has at least `least` operations. None also if one window would hold them all."""
    steps = [term for term in reversed(problem.terms) if term.args and term.op not in _WIRING]
    ends = _ends_of_windows(problem.targets, steps, least)
    budget.walk(problem.terms, 6)
    if len(ends) < 2:
        return None
    live, start = _Live(problem.targets), 0
    wanted = [(term, -1, value) for term, value in problem.targets]
    for end in ends:
        for step in steps[start:end]:
            live.undo(step)
        if (values := _solve_window(wanted, live, end - start - least, budget)) is None:
            return None
        wanted, start = [(term, mask, values[term]) for term, mask in live.masks.items()], end
    return {term: value for term, _, value in wanted}


class _Live:
    """The words that later steps read, each with the bits that matter. It looks through mere wiring."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.masks: dict[Term, int] = {}
        self.bits = 0
        for target in targets:
            self._need(target.term, -1)

    def undo(self, step: Term) -> None:
        if not (mask := self.masks.pop(step, 0)):
            return
        self.bits -= mask.bit_count()
        if step.width and step.op in (Op.ADD, Op.SUB, Op.MUL):
            mask = (1 << mask.bit_length()) - 1
        elif step.op not in (Op.AND, Op.OR, Op.XOR):
            mask = -1
        for arg in step.args:
            self._need(arg, mask)

    def _need(self, term: Term, mask: int) -> None:
        mask = mask & term.maybe if term.width else (1 << (term.high - term.low).bit_length()) - 1
        if term.is_constant or not mask:
            return
        if term.op not in _WIRING:
            old = self.masks.get(term, 0)
            self.masks[term] = old | mask
            self.bits += (mask & ~old).bit_count()
        elif term.op is Op.EXTRACT:
            self._need(term.args[0], mask << term.data)
        elif term.op is Op.CONCAT:
            for part in term.args:
                self._need(part, mask)
                mask >>= part.width
        elif term.op is Op.SEXT:
            sign = term.args[0].width - 1
            self._need(term.args[0], mask | bool(mask >> sign) << sign)
        else:
            self._need(term.args[0], -1)


def _ends_of_windows(targets: Sequence[Target], steps: Sequence[Term], least: int) -> list[int]:
    """Each is a number of steps undone. The last is all of them."""
    live, widths = _Live(targets), []
    for step in steps:
        live.undo(step)
        widths.append(live.bits)
    narrowest, stops = live.bits, set()
    for count in range(len(steps), 0, -1):
        if widths[count - 1] <= narrowest:
            narrowest = widths[count - 1]
            stops.add(count)
    ends, size = [], 0
    for count, step in enumerate(steps, 1):
        size += size_of([step])
        if count in stops and (size >= least or count == len(steps)):
            ends.append(count)
            size = 0
    return ends


def _solve_window(wanted: Sequence[tuple[Term, int, int]], live: _Live, excess: int, budget: Budget) -> Values | None:
    """Values for the live words, given a mask and a value for each of some later ones.

    `excess` is by how many operations the window is larger than was asked for.
    """
    cuts = {
        term: node(Op.VARIABLE, term.width, (), f"live {number}", term.low, term.high, term.maybe)
        for number, term in enumerate(live.masks)
    }
    copies, targets = _copies([term for term, _, _ in wanted], cuts), []
    for term, mask, value in wanted:
        targets.append(Target(copies[term] & mask, value & mask) if term.width else Target(copies[term], value))
    problem = Problem(targets, budget)
    values = problem.by_linear_algebra() or problem.byte_by_byte()
    # Many operations on a small state are many rounds, which z3 cannot undo at once.
    if values is None and excess <= _MOST_EXCESS + live.bits // 8:
        values = problem.by_z3(_EFFORT + _EFFORT_PER_BIT * live.bits)
    return None if values is None else {term: values.get(cut, cut.low) for term, cut in cuts.items()}


def _copies(roots: Sequence[Term], cuts: Mapping[Term, Term]) -> dict[Term, Term]:
    """An older word that is not live gives only bits that do not matter, so any of its values will do."""
    copies, pending = dict(cuts), list(roots)
    youngest = max((term.id for term in cuts if term.args), default=-1)
    while pending:
        term = pending[-1]
        if term in copies:
            pending.pop()
        elif not term.args or (term.id < youngest and term.op not in _WIRING):
            copies[term] = term.like(term.low)
        elif missing := [arg for arg in term.args if arg not in copies]:
            pending += missing
        else:
            copies[term] = rebuilt(term, [copies[arg] for arg in term.args])
    return copies
