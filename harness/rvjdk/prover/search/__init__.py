"""Looks for a counterexample that random values miss.

`rarities` lists the conditions that no sample meets, `targets` turns each into words with wanted values, and
`inversion` finds inputs that give those. `extremes` makes inputs that aim at nothing. Nothing here proves
anything, and each find is checked on numbers.
"""

from rvjdk.prover.search.budget import QUICK, THOROUGH
from rvjdk.prover.search.hunt import find_counterexample

__all__ = ["QUICK", "THOROUGH", "find_counterexample"]
