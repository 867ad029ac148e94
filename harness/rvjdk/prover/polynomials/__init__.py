"""The method of integer polynomials, for multiplications, carry chains and sums modulo a number.

`translation` gives each word as a small polynomial over the atoms of an `algebra`, which knows their bounds and their
definitions. An equation holds if nothing is left once the definitions are put in. `linear` asks z3 for the bounds that
intervals miss.

A method with lemmas of its own makes a `Translation`, tells its algebra what it has shown, and calls `prove_claims`.
"""

from rvjdk.prover.polynomials.claims import by_polynomials
from rvjdk.prover.polynomials.reduction import by_division, rules_out_last

__all__ = ["by_division", "by_polynomials", "rules_out_last"]
