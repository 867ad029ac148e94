"""Tries a description on the host, so that a mistake in it shows before any JDK can be blamed."""

import copy

from rvjdk.intrinsics.kit import mistakes, modelling, selection
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.intrinsic import Intrinsic


def vet(intrinsic: Intrinsic, seed: int) -> None:
    can_fail = False
    for recipe in (*selection.published(intrinsic), *selection.for_java(intrinsic, seed)):
        case = modelling.case_of(intrinsic, recipe, seed)
        if case != modelling.case_of(intrinsic, recipe, seed):
            raise mistakes.in_member(intrinsic, "inputs", "it must take all its randomness from `make`")
        right = modelling.expected(intrinsic, case)
        modelling.require_published_answer(intrinsic, recipe, right)
        if found := modelling.difference(intrinsic, case, right):
            member = "model" if right != modelling.expected(intrinsic, case) else "allow"
            raise mistakes.in_member(intrinsic, member, f"it rejects its own answer ({found.detail}), for {case.label}")
        if intrinsic.has_model and intrinsic.java:
            modelling.require_agreement_with_java(intrinsic, case)
        can_fail = can_fail or _rejects_a_wrong_outcome(intrinsic, case, right)
    if not can_fail:
        raise mistakes.in_member(intrinsic, "allow", "it accepts every outcome, so a pass would prove nothing")


def _rejects_a_wrong_outcome(intrinsic: Intrinsic, case: Case, right: Observed) -> bool:
    wrong = copy.deepcopy(right)
    wrong.values[:] = [value ^ 1 for value in wrong.values]
    for content in filter(None, wrong.memory.values()):
        content[0] ^= 1
    return modelling.difference(intrinsic, case, wrong) is not None
