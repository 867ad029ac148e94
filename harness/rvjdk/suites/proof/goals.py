"""From one call on unknowns to what must be proved on each path through the code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rvjdk.intrinsics import Proof
from rvjdk.intrinsics.kit import mistakes
from rvjdk.intrinsics.kit.case import Case
from rvjdk.prover import feasibility, sampling
from rvjdk.prover.goal import Claim, Goal
from rvjdk.riscv import interpreter
from rvjdk.riscv.interpreter import Machine, Program, Unsupported
from rvjdk.suites.proof.symbols import SymbolicCall
from rvjdk.terms import FALSE, Term, Values
from rvjdk.terms.cells import Cells


class PathGoal(NamedTuple):
    end: Machine
    goal: Goal


def against_spec(call: SymbolicCall, program: Program, cases: Sequence[Case] = ()) -> Iterator[PathGoal]:
    """`cases` are examples of legal inputs. Raises Unsupported."""
    start, base = call.machine(program), _base(call, cases)
    before = start.memory.copy()
    for end in _paths(start, base.assumptions, base.examples):
        claims = list(_faults(end))
        if end.has_returned:
            claims += claims_of_spec(call, before, end.memory, result_of(call, end))
        yield PathGoal(end, _on_path(base, end.conditions, claims))


def claims_of_spec(call: SymbolicCall, before: Cells, after: Cells, result: Term | None) -> list[Claim]:
    stub, proof, right, claims = call.stub, Proof(result), before.copy(), []
    with mistakes.blamed(stub, "spec", call.case.length):
        value = stub.spec(proof, *call.arguments(right, after))
        if result is not None and value is not None:
            claims.append(Claim("the result", result.equals(value)))
        elif result is not None or value is not None:
            raise ValueError(f"it returns {value!r:.40}, but the signature is {stub.signature}")
    return [*claims, *(Claim(*one) for one in proof.requirements), *_same_outputs(call, right, after)]


def assumptions_of(call: SymbolicCall) -> tuple[Term, ...]:
    with mistakes.blamed(call.stub, "precondition", call.case.length):
        return tuple(map(FALSE.like, call.stub.precondition(*call.arguments(call.memory()))))


def against_code(
    call: SymbolicCall, program: Program, other: Program, cases: Sequence[Case] = ()
) -> Iterator[PathGoal]:
    """Both must give the same result and outputs. `end` is that of `program`. Raises Unsupported."""
    base = replace(_base(call, cases), compares_code=True)
    for end in _paths(call.machine(program), base.assumptions, base.examples):
        start = call.machine(other)
        start.decided, start.settled, start.unknowns = dict(end.decided), end.settled, end.unknowns
        for right in _paths(start, base.assumptions, base.examples):
            claims = list(_faults(end))
            if not right.has_returned:
                claims.append(Claim("the other code's return", FALSE))
            elif end.has_returned:
                got, wanted = result_of(call, end), result_of(call, right)
                claims += [Claim("the result", got.equals(wanted))] if got is not None and wanted is not None else []
                claims += _same_outputs(call, right.memory, end.memory)
            yield PathGoal(end, _on_path(base, right.conditions, claims))


def result_of(call: SymbolicCall, end: Machine) -> Term | None:
    """As many bits as Java has. Whether the rest follow the ABI is for tests to say."""
    returns, convention = call.stub.signature.returns, call.stub.convention
    return end.x[convention.number(convention.result)].bits(0, returns.bits) if returns else None


def _base(call: SymbolicCall, cases: Sequence[Case]) -> Goal:
    examples = [values for values in map(call.values_in, (call.case, *cases)) if values is not None]
    assumptions = assumptions_of(call)
    if not sampling.meeting(assumptions, examples):
        raise Unsupported("its precondition rules out every example, and so may allow no call")
    return Goal(assumptions, (), tuple(examples), call.round_keys)


def _paths(start: Machine, assumptions: Sequence[Term], examples: Sequence[Values]) -> Iterator[Machine]:
    return interpreter.run(
        start,
        lambda conditions: feasibility.is_possible([*assumptions, *conditions], examples),
        lambda conditions, word: feasibility.few_solutions([*assumptions, *conditions], word),
    )


def _on_path(base: Goal, conditions: Sequence[Term], claims: Sequence[Claim]) -> Goal:
    return replace(base, assumptions=(*base.assumptions, *conditions), claims=tuple(claims))


def _faults(end: Machine) -> Iterator[Claim]:
    for what, pc, condition in dict.fromkeys(end.faults):
        yield Claim(f"that the instruction at {pc - end.program.pieces[0].address:+#x} never {what}", ~condition)


def _same_outputs(call: SymbolicCall, right: Cells, got: Cells) -> Iterator[Claim]:
    writable = {buffer.name for buffer in call.case.buffers if buffer.writable}
    for label, buffer, offset, word in call.elements:
        if buffer in writable:
            address, size = call.addresses[buffer] + offset, word.width // 8
            yield Claim(label, got.read(address, size).equals(right.read(address, size)))
