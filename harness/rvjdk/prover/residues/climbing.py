"""Finds inputs that give some lanes their wanted values. A solver cannot work back through the levels of a transform.

Random changes of one input at a time bring the lanes near. Modulo q they are linear in a few inputs while the others
stay, so a small system of equations makes them congruent, and then they are fairly often equal.
"""

import math
import random
from collections.abc import Sequence

from rvjdk.prover import sampling
from rvjdk.prover.residues.aims import Aim
from rvjdk.terms import Op, Term, Values, below, simulate

_CHANGES, _CORRECTIONS, _MOST_ROUNDS, _PATIENCE, _SHARE_OF_ENDS = 24, 6, 80, 12, 0.2


class Climb:
    """`steps` counts the operations that it has simulated."""

    def __init__(self, aim: Aim, modulus: int, chooser: random.Random) -> None:
        self._aim, self._modulus, self._chooser, self.steps = aim, modulus, chooser, 0
        self._terms = below([aim.condition, *aim.targets])
        self._inputs = [_inputs_by_distance(target) for target in aim.targets]

    def run(self, starts: Sequence[Values]) -> Values | None:
        """Values for the variables of the aim's condition, under which it holds."""
        variables = [term for term in self._terms if term.op is Op.VARIABLE]
        samples = [{variable: start[variable] for variable in variables} for start in starts]
        best, least, last_gain = samples[0], math.inf, 0
        for number in range(_MOST_ROUNDS):
            parent, bar, gains = best, least, dict[Term, int]()
            for sample, (is_met, *gaps) in zip(samples, self._outcomes(samples), strict=True):
                if is_met:
                    return sample
                if (distance := sum(map(abs, gaps))) < bar:
                    gains.update(item for item in sample.items() if item[1] != parent[item[0]])
                if distance < least:
                    best, least, last_gain = sample, distance, number
            if number - last_gain == _PATIENCE:
                break
            # A sum of many inputs needs all the changes that helped, and not only the best.
            samples = [{**best, **gains}, *(self._changed(best) for _ in range(_CHANGES))]
            samples += self._corrected([best, *samples[: _CORRECTIONS - 1]])
        return None

    def _outcomes(self, samples: Sequence[Values]) -> list[tuple[int, ...]]:
        """For each sample: whether the condition holds, and how far each lane is from its target."""
        self.steps += len(self._terms) * len(samples)
        columns = simulate(self._terms, samples)
        gaps = [[value - wanted for value in columns[lane]] for lane, wanted in self._aim.targets.items()]
        return list(zip(columns[self._aim.condition], *gaps, strict=True))

    def _pick(self, inputs: Sequence[Term]) -> Term:
        """A near one goes through few products, and so upsets few."""
        return inputs[int((len(inputs) + 1) ** self._chooser.random()) - 1]

    def _changed(self, values: Values) -> dict[Term, int]:
        chooser, inputs = self._chooser, self._chooser.choice(self._inputs)
        variable = self._pick(inputs) if chooser.getrandbits(1) else chooser.choice(inputs)
        if chooser.random() < _SHARE_OF_ENDS:
            return {**values, variable: chooser.choice([variable.low, variable.high])}
        return {**values, variable: sampling.random_value(variable, chooser)}

    def _corrected(self, samples: Sequence[Values]) -> list[dict[Term, int]]:
        """Each with new values for one input of each lane, such that the lanes are congruent to their targets."""
        choices, probes = [[self._pick(inputs) for inputs in self._inputs] for _ in samples], []
        for sample, free in zip(samples, choices, strict=True):
            base = {**sample, **{variable: variable.low for variable in free}}
            probes += [base, *({**base, variable: variable.low + 1} for variable in free)]
        outcomes, corrected = iter(self._outcomes(probes)), []
        for sample, free in zip(samples, choices, strict=True):
            gaps, *moved = [outcome[1:] for _, outcome in zip([None, *free], outcomes, strict=False)]
            rows = [[*(other[at] - gap for other in moved), -gap] for at, gap in enumerate(gaps)]
            if (offsets := _solution(rows, self._modulus)) is not None:
                roots = {v: range(v.low + by, v.high + 1, self._modulus) for v, by in zip(free, offsets, strict=True)}
                if all(roots.values()):
                    chosen = {v: self._chooser.randrange(own.start, own.stop, own.step) for v, own in roots.items()}
                    corrected.append({**sample, **chosen})
        return corrected


def _inputs_by_distance(root: Term) -> list[Term]:
    found, seen = [root], {root}
    for term in found:
        found += [arg for arg in dict.fromkeys(term.args) if arg not in seen]
        seen.update(term.args)
    return [term for term in found if term.op is Op.VARIABLE]


def _solution(rows: list[list[int]], modulus: int) -> list[int] | None:
    """Gaussian elimination. Each row has its factors, and then what their sum must be congruent to."""
    for at in range(len(rows)):
        found = next((row for row in range(at, len(rows)) if math.gcd(rows[row][at], modulus) == 1), None)
        if found is None:
            return None
        rows[at], rows[found] = rows[found], rows[at]
        inverse = pow(rows[at][at], -1, modulus)
        pivot = [value * inverse % modulus for value in rows[at]]
        rows = [[(a - row[at] * b) % modulus for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]
