"""The method for two circuits that compute mostly the same words: a hash and its standard, or code and a change to it.

Simulation suggests which words are equal. Each such pair is proved from the few terms below it, and is then one term.
"""

from rvjdk.prover.sweeping.sweep import for_a_specification, for_two_versions

__all__ = ["for_a_specification", "for_two_versions"]
