"""Inputs with runs of extreme values, such as words of all ones, along which a carry passes far."""

import random
from collections.abc import Sequence

from rvjdk.prover import sampling
from rvjdk.terms import Term, Values

_KEPT, _LOWEST, _HIGHEST = range(3)
_CHANCES_OF_A_NEW_RUN, _CHANCE_OF_A_STEP = (0.1, 0.25, 0.5), 0.1


def with_runs(start: Values, variables: Sequence[Term], chooser: random.Random) -> Values:
    """`variables` are in the order of memory, so that a run can fill a word that has several."""
    values, kind, chance = dict(start), _HIGHEST, chooser.choice(_CHANCES_OF_A_NEW_RUN)
    for variable in variables:
        if chooser.random() < chance:
            kind = chooser.choice((_KEPT, _LOWEST, _HIGHEST, _HIGHEST))
        step = chooser.random() < _CHANCE_OF_A_STEP
        value = variable.low + step if kind == _LOWEST else variable.high - step
        if kind != _KEPT and sampling.allows(variable, value):
            values[variable] = value
    return values
