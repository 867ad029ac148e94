"""Questions about a few whole numbers and their products, as real numbers. Their limbs are left out."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import z3

from rvjdk.terms import Op, Term

_EFFORT, _MOST_LINES = 300_000, 400
_NAMES = {Op.SUB: "-", Op.MUL: "*", Op.AND: "and", Op.OR: "or", Op.XOR: "xor", Op.LT: "<", Op.EQ: "="}


class Multiple(NamedTuple):
    """`number` is `modulus` times an integer from `least` to `most`."""

    number: Term
    modulus: Term
    least: int
    most: int


def follows(claim: Term, assumptions: Sequence[Term], multiples: Sequence[Multiple]) -> bool:
    """False also if z3 gives up."""
    question = _Question()
    for place, (number, modulus, least, most) in enumerate(multiples):
        question.lines.append(f"(declare-const q{place} Real) (assert (<= {_real(least)} q{place} {_real(most)}))")
        question.state(f"(= {question.name(number)} (* q{place} {question.name(modulus)}))")
    for condition in (*assumptions, ~claim):
        question.state(question.name(condition))
    return len(question.lines) <= _MOST_LINES and _is_impossible("\n".join(question.lines))


class _Question:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Term, str] = {}

    def state(self, fact: str) -> None:
        self.lines.append(f"(assert {fact})")

    def name(self, root: Term) -> str:
        """Of an integer or a condition."""
        pending = [root]
        while pending:
            term = pending[-1]
            if missing := [part for part in _parts(term) if part not in self._names]:
                pending += missing
            elif pending.pop() not in self._names:
                self._names[term] = self._defined(term, [self._names[part] for part in _parts(term)])
        return self._names[root]

    def _defined(self, term: Term, args: Sequence[str]) -> str:
        if term.is_constant:
            return ("false", "true")[term.data] if term.width else _real(term.data)
        name, sort = f"x{len(self._names)}", "Bool" if term.width else "Real"
        if args:
            self.lines.append(f"(define-fun {name} () {sort} ({_NAMES[term.op]} {' '.join(args)}))")
        else:
            self.lines.append(f"(declare-const {name} {sort})")
        if not args and not term.width:
            self.state(f"(<= {_real(term.low)} {name} {_real(term.high)})")
        return name


def _parts(term: Term) -> Sequence[Term]:
    """None for a sum, which is how limbs make a number, and none for what is about words."""
    if not term.width:
        return term.args if term.op in (Op.SUB, Op.MUL) else ()
    if term.op in (Op.LT, Op.EQ):
        return () if term.args[0].width else term.args
    return term.args if term.op in (Op.AND, Op.OR, Op.XOR) else ()


def _real(value: int) -> str:
    return f"{value}.0" if value >= 0 else f"(- {-value}.0)"


@functools.lru_cache(maxsize=256)
def _is_impossible(text: str) -> bool:
    solver = z3.Tactic("qfnra-nlsat").solver()
    solver.set("rlimit", _EFFORT)
    solver.from_string(text)
    return bool(solver.check() == z3.unsat)
