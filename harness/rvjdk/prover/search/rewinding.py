"""Runs a cipher or a hash's rounds backwards, from a wanted value to the inputs, a few operations at a time.

It stops only where the live words have no more bits than at any earlier time. There they are the state itself, with
no temporary beside it, so that invertible rounds can reach any value of them.
"""

import collections
from collections.abc import Iterator, Mapping, Sequence, Set

from rvjdk.prover.search.budget import Budget, size_of
from rvjdk.prover.search.solvers import Problem
from rvjdk.prover.search.targets import Target
from rvjdk.terms import Op, Term, Values
from rvjdk.terms.evaluation import rebuilt
from rvjdk.terms.operations import WIRING
from rvjdk.terms.term import node

_EFFORT, _EFFORT_PER_BIT, _MOST_EXCESS = 100_000, 2000, 32


def rewind(problem: Problem, least: int, budget: Budget) -> Values | None:
    """Each window has at least `least` operations. None also if one window would hold them all."""
    steps = [term for term in reversed(problem.terms) if term.args and term.op not in WIRING]
    ends = _ends_of_windows(problem.targets, steps, least)
    budget.walk(problem.terms, 10)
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
        self.undone: set[Term] = set()
        self.bits = 0
        self._readers: dict[Term, set[Term]] = collections.defaultdict(set)
        self._need([source for target in targets for source in _sources(target.term, -1)])

    def undo(self, step: Term) -> None:
        """And each word that follows from the other live ones, as one that two rounds have in common."""
        pending = self._undo(step) if step in self.masks else []
        while pending:
            word = pending.pop()
            if word.args and word in self.masks and self._has_all(_reads(word, self.masks[word])):
                pending += self._undo(word)

    def _undo(self, step: Term) -> list[Term]:
        mask = self.masks.pop(step)
        self.bits -= mask.bit_count()
        self.undone.add(step)
        return self._need(_reads(step, mask))

    def _need(self, sources: Sequence[tuple[Term, int]]) -> list[Term]:
        """The words that may now follow from the others."""
        touched = []
        for word, mask in sources:
            old = self.masks.get(word, 0)
            if mask & ~old:
                self.masks[word] = old | mask
                self.bits += (mask & ~old).bit_count()
                touched += [word, *self._readers[word]]
                for source, _ in _reads(word, mask):
                    self._readers[source].add(word)
        return sorted(touched, key=lambda word: word.id)

    def _has_all(self, sources: Sequence[tuple[Term, int]]) -> bool:
        return not any(mask & ~self.masks.get(word, 0) for word, mask in sources)


def _reads(step: Term, mask: int) -> list[tuple[Term, int]]:
    """The bits that these of its own depend on."""
    if step.width and step.op in (Op.ADD, Op.SUB, Op.MUL):
        mask = (1 << mask.bit_length()) - 1
    elif step.op not in (Op.AND, Op.OR, Op.XOR):
        mask = -1
    return [source for arg in step.args for source in _sources(arg, mask)]


def _sources(term: Term, mask: int) -> Iterator[tuple[Term, int]]:
    """Where the wiring takes these bits from."""
    mask = mask & term.maybe if term.width else (1 << (term.high - term.low).bit_length()) - 1
    if term.is_constant or not mask:
        return
    if term.op not in WIRING:
        yield term, mask
    elif term.op is Op.EXTRACT:
        yield from _sources(term.args[0], mask << term.data)
    elif term.op is Op.CONCAT:
        for part in term.args:
            yield from _sources(part, mask)
            mask >>= part.width
    elif term.op is Op.SEXT:
        sign = term.args[0].width - 1
        yield from _sources(term.args[0], mask | bool(mask >> sign) << sign)
    else:
        yield from _sources(term.args[0], -1)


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
    copies, targets = _copies([term for term, _, _ in wanted], cuts, live.undone), []
    for term, mask, value in wanted:
        targets.append(Target(copies[term] & mask, value & mask) if term.width else Target(copies[term], value))
    problem = Problem(targets, budget)
    values = problem.by_linear_algebra() or problem.byte_by_byte()
    # Many operations on a small state are many rounds, which z3 cannot undo at once.
    if values is None and excess <= _MOST_EXCESS + live.bits // 8:
        values = problem.by_z3(_EFFORT + _EFFORT_PER_BIT * live.bits)
    return None if values is None else {term: values.get(cut, cut.low) for term, cut in cuts.items()}


def _copies(roots: Sequence[Term], cuts: Mapping[Term, Term], undone: Set[Term]) -> dict[Term, Term]:
    """A word that is neither live nor undone gives only bits that do not matter, so any of its values will do."""
    copies, pending = dict(cuts), list(roots)
    while pending:
        term = pending[-1]
        if term in copies:
            pending.pop()
        elif term not in undone and term.op not in WIRING:
            copies[term] = term.like(term.low)
        elif missing := [arg for arg in term.args if arg not in copies]:
            pending += missing
        else:
            copies[term] = rebuilt(term, [copies[arg] for arg in term.args])
    return copies
