"""Decides a question on one variable by a walk over its whole range, a stretch at a time.

On a stretch each term is a straight line or a regular staircase, and each condition is constant. Code that divides and
compares, as a rounding does, has a few hundred stretches although its variable has millions of values.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from rvjdk.terms import Op, Term
from rvjdk.terms.evaluation import function_of

_FIRST_STRETCHES, _MOST_STEPS = 48, 400_000


class _Stairs(NamedTuple):
    """At a distance t from the stretch's start it is `value + rise * ((rate * t + phase) // period)`."""

    value: int
    rise: int = 0
    pace: tuple[int, int, int] = (1, 0, 1)
    """The rate, which is positive, the phase, which is below the period, and the period. The default is a line."""

    def scaled(self, factor: int) -> "_Stairs":
        return _Stairs(self.value * factor, self.rise * factor, self.pace)


def first_value(variable: Term, terms: Sequence[Term], conditions: Sequence[Term]) -> tuple[int] | bool:
    """The lowest for which all hold; False if there is none; True if the stretches are too short.

    `terms` is `below(conditions)`, and has no other variable.
    """
    if variable.width and variable.maybe & variable.maybe + 1:
        return True
    start, count, most = variable.low, 0, _MOST_STEPS // len(terms)
    while start <= variable.high:
        if (count - _FIRST_STRETCHES) * (variable.high - variable.low) > most * (start - variable.low):
            return True
        stretch = _Stretch(start, variable.high + 1 - start)
        if all(stretch.truths(terms, conditions)):
            return (start,)
        start, count = start + stretch.length, count + 1
    return False


class _Stretch:
    """Each step may shorten it, but never to less than one value. A word is its unsigned value."""

    def __init__(self, start: int, length: int) -> None:
        self._start, self.length = start, length

    def truths(self, terms: Sequence[Term], conditions: Sequence[Term]) -> list[int]:
        known: dict[Term, _Stairs] = {}
        for term in terms:
            if term.args:
                known[term] = self._operation(term, [known[arg] for arg in term.args])
            else:
                known[term] = _Stairs(term.low) if term.is_constant else _Stairs(self._start, 1)
        return [self._flat(known[condition]) for condition in conditions]

    def _operation(self, term: Term, args: list[_Stairs]) -> _Stairs:
        exact = self._unwrapped(term, args) if any(arg.rise for arg in args) else None
        if exact is None:
            return _Stairs(function_of(term)(*map(self._flat, args)))
        return self._remainder(exact, 1 << term.width) if term.width else exact

    def _unwrapped(self, term: Term, args: list[_Stairs]) -> _Stairs | None:
        """None for an operation that is only known where its arguments are constant."""
        first, last = args[0], args[-1]
        match term.op:
            case Op.ADD | Op.SUB:
                return self._sum(first, last if term.op is Op.ADD else last.scaled(-1))
            case Op.MUL:
                return last.scaled(first.value) if not first.rise else first.scaled(self._flat(last))
            case Op.EXTRACT:
                return self._quotient(first, 1 << term.data)
            case Op.DIV | Op.MOD if not last.rise and last.value > 0:
                return (self._quotient if term.op is Op.DIV else self._remainder)(first, last.value)
            case Op.SEXT | Op.SIGNED:
                size = 1 << term.args[0].width
                return self._remainder(first, size, -size // 2)
            case Op.UNSIGNED | Op.WRAP:
                return first
            case Op.CONCAT:
                total, place = _Stairs(0), 0
                for part, stairs in zip(term.args, args, strict=True):
                    total, place = self._sum(total, stairs.scaled(1 << place)), place + part.width
                return total
            case Op.XOR if not last.rise and last.value in (0, (1 << term.width) - 1):
                return self._sum(last, first.scaled(-1)) if last.value else first
            case Op.AND if not last.rise and last.value in (0, (1 << term.width) - 1):
                return first if last.value else last
            case Op.ITE:
                return args[1] if self._flat(first) else last
            case Op.LT | Op.EQ:
                sign = self._sign(self._sum(first, last.scaled(-1)))
                return _Stairs(int(sign < 0 if term.op is Op.LT else sign == 0))
        return None

    def _sum(self, first: _Stairs, second: _Stairs) -> _Stairs:
        if first.rise and second.rise and first.pace != second.pace:
            slower, faster = sorted((first, second), key=functools.partial(_distance, steps=1), reverse=True)
            first, second = faster, _Stairs(self._flat(slower))
        return _Stairs(first.value + second.value, first.rise + second.rise, first.pace if first.rise else second.pace)

    def _quotient(self, dividend: _Stairs, divisor: int) -> _Stairs:
        (value, rest), rise = divmod(dividend.value, divisor), dividend.rise
        if not rise % divisor:
            return _Stairs(value, rise // divisor, dividend.pace)
        if dividend.pace == (1, 0, 1):
            phase = rest if rise > 0 else divisor - 1 - rest
            return _Stairs(value, 1 if rise > 0 else -1, (abs(rise), phase, divisor))
        self._keep_within(dividend, value * divisor, (value + 1) * divisor - 1)
        return _Stairs(value)

    def _remainder(self, dividend: _Stairs, divisor: int, low: int = 0) -> _Stairs:
        rise = (dividend.rise + divisor // 2) % divisor - divisor // 2
        rest = _Stairs((dividend.value - low) % divisor + low, rise, dividend.pace)
        self._keep_within(rest, low, low + divisor - 1)
        return rest

    def _sign(self, stairs: _Stairs) -> int:
        if not stairs.value:
            return self._flat(stairs)
        if stairs.value * stairs.rise < 0:
            self._keep_within(stairs, *sorted((stairs.value, 1 if stairs.value > 0 else -1)))
        return 1 if stairs.value > 0 else -1

    def _flat(self, stairs: _Stairs) -> int:
        self._keep_within(stairs, stairs.value, stairs.value)
        return stairs.value

    def _keep_within(self, stairs: _Stairs, low: int, high: int) -> None:
        if stairs.rise:
            room = high - stairs.value if stairs.rise > 0 else stairs.value - low
            self.length = min(self.length, _distance(stairs, room // abs(stairs.rise) + 1))


def _distance(stairs: _Stairs, steps: int) -> int:
    """The first at which it has taken so many steps."""
    rate, phase, period = stairs.pace
    return -((phase - steps * period) // rate)
