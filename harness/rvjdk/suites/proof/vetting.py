"""Tries a specification on numbers against the model. One that accepts too much would prove nothing."""

import copy

from rvjdk.intrinsics import Observed, Stub
from rvjdk.intrinsics.kit import mistakes, oracle, validation
from rvjdk.intrinsics.kit.case import Case
from rvjdk.suites.proof import goals
from rvjdk.suites.proof.symbols import SymbolicCall
from rvjdk.terms import TRUE, constant


def require_agreement_with_model(stub: Stub, case: Case) -> None:
    """On the first call: it must accept the model's outcome, and reject each spoiled one that the model does."""
    call = SymbolicCall(stub, case, keeps_data=True)
    if any(condition is not TRUE for condition in goals.assumptions_of(call)):
        raise mistakes.in_member(stub, "precondition", f"it rules out a case that `inputs` makes: {case.label}")
    right = oracle.expected(stub, call.case)
    if label := _first_objection(call, right):
        raise mistakes.in_member(stub, "spec", f"it disagrees with the model about {label}, for {case.label}")
    other_result = [Observed([value ^ 1 for value in right.values], right.memory)] if right.values else []
    for wrong in (*validation.spoiled(right), *other_result):
        # `allow` may hand one outcome's buffers to another.
        found = oracle.difference(stub, call.case, copy.deepcopy(wrong))
        if found and not _first_objection(call, wrong):
            problem = f"it accepts what the model rejects ({found.detail}), for {case.label}"
            raise mistakes.in_member(stub, "spec", problem)


def _first_objection(call: SymbolicCall, outcome: Observed) -> str:
    before, after, returns = call.memory(), call.memory(), call.stub.signature.returns
    for name, content in outcome.memory.items():
        for offset, byte in enumerate(content):
            after.write(call.addresses[name] + offset, constant(byte, 8))
    result = constant(outcome.values[0], returns.bits) if returns else None
    return next((label for label, holds in goals.claims_of_spec(call, before, after, result) if holds is not TRUE), "")
