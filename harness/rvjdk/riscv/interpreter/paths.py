"""Follows the code along each path that its data allows."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rvjdk.riscv.decoder import Instruction
from rvjdk.riscv.interpreter import (
    aes,
    scalar,
    shangmi,
    vector_arithmetic,
    vector_fixed_point,
    vector_masks,
    vector_memory,
    vector_moves,
    vector_sha,
)
from rvjdk.riscv.interpreter.machine import Fault, Fork, Machine, Unsupported
from rvjdk.riscv.interpreter.vector import Vector, VectorHandler, why_refused
from rvjdk.terms import Term, Values
from rvjdk.terms.term import next_id

RETURN_ADDRESS = 0x7E57_0000_0000
"""A path ends when it gets here."""
_MOST_STEPS, _MOST_PATHS, _MOST_DOUBTS = 2_000_000, 1000, 3
_VECTOR_HANDLERS: Mapping[str, VectorHandler] = {
    **aes.HANDLERS,
    **shangmi.HANDLERS,
    **vector_arithmetic.HANDLERS,
    **vector_fixed_point.HANDLERS,
    **vector_masks.HANDLERS,
    **vector_moves.HANDLERS,
    **vector_sha.HANDLERS,
}


def run(
    start: Machine,
    is_possible: Callable[[Sequence[Term]], bool | None],
    few_solutions: Callable[[Sequence[Term], Term], Sequence[Values] | None] = lambda conditions, word: None,
) -> Iterator[Machine]:
    """The end of each path: it has returned, or its last fault stopped it. Raises Unsupported.

    `is_possible` gets a path's conditions, and may say False only if they cannot all hold. None is for a doubt.
    `few_solutions` may list all the values that those conditions leave to the variables of a word.
    """
    pending, paths, steps = [start], 1, 0
    while pending:
        machine = pending.pop()
        try:
            if machine.doubts.count(machine.pc) > _MOST_DOUBTS:
                raise Unsupported("it loops on data, and no bound shows that the loop ends")
            while machine.pc != RETURN_ADDRESS and step(machine):
                if (steps := steps + 1) > _MOST_STEPS:
                    raise Unsupported(f"the code runs more than {_MOST_STEPS:,} instructions")
        except Fork as fork:
            solutions = None if fork.word is None else few_solutions(machine.conditions, fork.word)
            if solutions is None:
                branches = _branches(machine, fork.condition, is_possible)
            else:
                branches = [_settled(machine, values) for values in solutions]
            pending += branches
            if (paths := paths + len(branches) - 1) > _MOST_PATHS or len(machine.decided) > _MOST_PATHS:
                error = Unsupported(f"its branches on data make more than {_MOST_PATHS:,} paths")
                error.pc = machine.pc
                raise error from fork
        except Unsupported as error:
            error.pc = machine.pc
            raise
        else:
            machine.has_returned = machine.pc == RETURN_ADDRESS
            machine.trail.append((0, next_id()))
            yield machine


def _branches(machine: Machine, condition: Term, is_possible: Callable[[Sequence[Term]], bool | None]) -> list[Machine]:
    """Each is about to run the instruction again."""
    known = machine.conditions
    answers = {truth: is_possible([*known, condition.equals(truth)]) for truth in (False, True)}
    branches = []
    for truth, answer in answers.items():
        if answer is not False:
            branch = machine.copy() if answers[not truth] is not False else machine
            branch.decided[condition] = truth
            if answer is None and answers[not truth] is not False:
                branch.doubts = (*branch.doubts, machine.pc)
            branches.append(branch)
    return branches


def _settled(machine: Machine, values: Values) -> Machine:
    branch = machine.copy()
    branch.settle(values)
    return branch


def step(machine: Machine) -> bool:
    """Runs one instruction. False if it traps. Raises Fork and Unsupported."""
    pc = machine.pc
    if (instruction := machine.program.instruction_at(pc)) is None:
        raise Unsupported("it goes to code that rvjdk does not have, or cannot decode")
    machine.trail.append((pc, next_id()))
    if not has_semantics(instruction):
        raise Unsupported(f"the semantics has no {instruction.mnemonic}")
    if not instruction.form.is_vector:
        return scalar.handler_of(instruction)(machine)
    if reason := why_refused(instruction.word, machine.vl, machine.vtype.raw, machine.program.vlen):
        machine.faults.append(Fault(f"is illegal: {reason}", pc))
        return False
    handler = vector_memory.access if instruction.access else _VECTOR_HANDLERS[instruction.mnemonic]
    handler(Vector(machine, instruction))
    machine.pc += 4
    return True


def has_semantics(instruction: Instruction) -> bool:
    if not instruction.form.is_vector:
        return scalar.has_handler(instruction)
    return instruction.access is not None or instruction.mnemonic in _VECTOR_HANDLERS
