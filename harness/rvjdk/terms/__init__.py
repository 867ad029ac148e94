"""Terms: values that depend on unknowns. The interpreter and the specifications make them, and the prover reads them.

A term is a word of some width, or an unbounded integer, whose width is 0. Equal terms are the same object.
"""

from rvjdk.terms.evaluation import Values, below, evaluate, simulate, substitute, variables_of
from rvjdk.terms.makers import Function, all_of, any_of, integer_variable, lookup, variable
from rvjdk.terms.operations import Op
from rvjdk.terms.term import FALSE, TRUE, Term, concat, constant, integer, ite

__all__ = [
    "FALSE",
    "TRUE",
    "Function",
    "Op",
    "Term",
    "Values",
    "all_of",
    "any_of",
    "below",
    "concat",
    "constant",
    "evaluate",
    "integer",
    "integer_variable",
    "ite",
    "lookup",
    "simulate",
    "substitute",
    "variable",
    "variables_of",
]
