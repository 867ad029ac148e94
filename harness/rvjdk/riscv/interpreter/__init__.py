"""Runs machine code on terms. A proof trusts this to say what each instruction does.

Addresses, lengths and vtype are numbers. Data may be any term, and a run forks where the code branches on it. Whatever
the ISA leaves open, such as an agnostic element, is an unknown of its own.
"""

from rvjdk.riscv.interpreter.machine import Machine, Program, Unsupported
from rvjdk.riscv.interpreter.paths import RETURN_ADDRESS, has_semantics, run, step

__all__ = ["RETURN_ADDRESS", "Machine", "Program", "Unsupported", "has_semantics", "run", "step"]
