"""Turns a condition into the values that some words must have, whichever way the code tests for them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rvjdk.prover import smt
from rvjdk.prover.search.budget import Budget
from rvjdk.terms import Op, Term, variables_of

_MOST_TESTING_TERMS = 16


class Target(NamedTuple):
    term: Term
    value: int

    @property
    def condition(self) -> Term:
        return self.term.equals(self.value)


def targets_of(condition: Term, budget: Budget) -> list[Target]:
    """The condition holds if they all do. What cannot be taken apart stays a target of one bit."""
    targets: list[Target] = []
    for target in _parts(Target(condition, 1)):
        tested = _tested_word(target, budget) if target.term.width == 1 else None
        targets += _parts(tested) if tested else [target]
    return list(dict.fromkeys(targets))


def independent_groups(targets: Sequence[Target]) -> list[list[Target]]:
    """No two groups share a variable."""
    groups: dict[frozenset[Term], list[Target]] = {}
    for target in targets:
        own = frozenset(variables_of([target.term]))
        linked = [variables for variables in groups if not own.isdisjoint(variables)]
        members = [member for variables in linked for member in groups.pop(variables)]
        groups[own.union(*linked)] = [*members, target]
    return list(groups.values())


def _parts(whole: Target) -> Iterator[Target]:
    pending = [whole]
    while pending:
        target = pending.pop()
        if (parts := _one_step(*target)) is None:
            yield target
        else:
            pending += [part for part in parts if not part.term.is_constant]


def _one_step(term: Term, value: int) -> list[Target] | None:
    args, ones = term.args, (1 << term.width) - 1
    if term.op is Op.CONCAT:
        parts = []
        for part in args:
            parts.append(Target(part, value % (1 << part.width)))
            value >>= part.width
        return parts
    if term.op is Op.SEXT:
        return [Target(args[0], value % (1 << args[0].width))]
    if (term.op is Op.AND and value == ones) or (term.op is Op.OR and not value):
        return [Target(arg, value) for arg in args]
    if term.op is Op.EQ and value:
        return [Target(args[0], args[1].data) if args[1].is_constant else Target(_difference(*args), 0)]
    if term.op in (Op.XOR, Op.ADD) and term.width and args[1].is_constant:
        return [Target(args[0], value ^ args[1].data if term.op is Op.XOR else value - args[1].data & ones)]
    return None


def _difference(a: Term, b: Term) -> Term:
    return a ^ b if a.width else a - b


def _tested_word(target: Target, budget: Budget) -> Target | None:
    """The deepest word close by through which alone the condition depends on the inputs, with a value that meets it."""
    frontier, word = {target.term}, None
    for _ in range(_MOST_TESTING_TERMS):
        latest = max(frontier, key=lambda term: term.id)
        if not latest.args or latest.op in (Op.APPLY, Op.LOOKUP, Op.MUL, Op.CLMUL):
            break
        frontier = frontier - {latest} | {arg for arg in latest.args if not arg.is_constant}
        # A word that is much wider than the last is what that was cut from, and its other bits may stay free.
        if len(frontier) == 1 and (word is None or word.op is not Op.EXTRACT or word.width < _MOST_TESTING_TERMS):
            (word,) = frontier
    if word is None or word.width == 1:
        return None
    values = budget.solve([target.condition], _MOST_TESTING_TERMS, smt.QUICK, [word])
    return None if values is None else Target(word, values[word])
