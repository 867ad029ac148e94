"""A refutation names the instruction that is at fault, or none."""

import pytest

from assembler import assemble
from rvjdk.prover import decision, feasibility
from rvjdk.prover.goal import Claim, Counterexample, Goal
from rvjdk.riscv import interpreter
from rvjdk.riscv.demands import Memory
from rvjdk.riscv.interpreter import RETURN_ADDRESS, Machine, Program
from rvjdk.suites.proof import divergence
from rvjdk.suites.proof.goals import PathGoal
from rvjdk.terms import concat, constant, variable

X, Y = variable("x", 64), variable("y", 64)
START = 0x1000


def mixed():
    return (X ^ Y) + Y


def incremented():
    return concat([X, Y]) + 1


def sum_of_three():
    return X.zext(128) + Y.zext(128) + 1


def sum_with_carry():
    return X.zext(128) + Y.zext(128) + (Y >> 63).zext(128)


def named(source, specification, folder):
    """The routine has x and y in a0 and a1, and its result in a0, or in both."""
    code = assemble(f".option norvc\n{source}; ret", folder)
    start = Machine(Program((Memory(START, code),), START))
    start.x[1], start.x[10], start.x[11] = constant(RETURN_ADDRESS, 64), X, Y
    for end in interpreter.run(start, feasibility.is_possible):
        right = specification()
        got = concat(end.x[10:12]).bits(0, right.width)
        goal = Goal(tuple(end.conditions), (Claim("the result", got.equals(right)),))
        if isinstance(found := decision.decide(goal), Counterexample):
            offset = divergence.find_instruction(PathGoal(end, goal), found)
            return None if offset is None else source.split("; ")[offset // 4]
    pytest.fail("it is not refuted")


@pytest.mark.parametrize(
    ("source", "specification", "instruction"),
    [
        ("xor a0,a0,a1; xori t0,a0,77; seqz t0,t0; add a0,a0,a1; xor a0,a0,t0", mixed, "seqz t0,t0"),
        ("bltz a1,1f; nop; 1: xor a0,a0,a1; addi t0,a0,9; seqz t0,t0; add a0,a0,a1; sub a0,a0,t0", mixed, "seqz t0,t0"),
        (
            "xor a0,a0,a1; addi t0,a0,-1; not t1,a0; and t0,t0,t1; srli t0,t0,63; add a0,a0,a1; or a0,a0,t0",
            mixed,
            "srli t0,t0,63",
        ),
        # The path that is proved first has made the same terms.
        ("xor a0,a0,a1; bgez a0,1f; nop; 1: xori t0,a0,7; seqz t0,t0; add a0,a0,a1; xor a0,a0,t0", mixed, "seqz t0,t0"),
        ("srli t0,a1,63; add t1,a0,a1; add a0,t1,t0; sltu a1,a0,a1", sum_with_carry, "sltu a1,a0,a1"),
        ("nop; addi a0,a0,1", incremented, "addi a0,a0,1"),
        ("add t0,a0,a1; sltu a1,t0,a0; addi a0,t0,1", sum_of_three, "addi a0,t0,1"),
    ],
)
def test_the_instruction_at_fault_is_named(source, specification, instruction, tmp_path):
    assert named(source, specification, tmp_path) == instruction


@pytest.mark.parametrize(
    ("source", "specification"),
    [
        ("or a0,a0,a1; add a0,a0,a1", mixed),
        # The rare carry is right. What is done with it is not.
        ("addi t0,a0,1; sltu t1,t0,a0; sub a1,a1,t1; mv a0,t0", incremented),
    ],
)
def test_no_instruction_is_named_without_evidence(source, specification, tmp_path):
    assert named(source, specification, tmp_path) is None
