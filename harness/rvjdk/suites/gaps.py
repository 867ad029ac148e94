"""Finds cases that ask so little of a stub that passing them says next to nothing. The answer is a result's `gap`."""

import functools
from collections.abc import Iterable, Set

from rvjdk.base import ui
from rvjdk.intrinsics import LAST_RESULT, Array, Stub
from rvjdk.intrinsics.kit import mistakes, oracle
from rvjdk.intrinsics.kit.case import Case
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import isa
from rvjdk.suites.stubs import batch

# Below this, a vector loop can run all its instructions without ever handling a whole word.
_LEAST_DATA = 8


def reachable_offsets(code: StubCode) -> set[int]:
    """No legal call reaches a failed assertion."""
    return {offset for offset, word in code.flow.instructions.items() if not isa.is_stop(word)}


def find_gap(stub: Stub, seed: int) -> str:
    """In a user's description. coverage.py finds the code that the cases miss."""
    return _gap_in_description(stub, seed) if mistakes.is_users(stub) else ""


def find_gap_in_sample(stub: Stub, seed: int, code: StubCode | None, executed: Set[int], lengths: Iterable[int]) -> str:
    """For a suite that tests call sites with a few short cases, and need not reach all of a stub.

    Missing most of it counts if the description has no longer cases. `executed` has the offsets that ran.
    """
    if (gap := find_gap(stub, seed)) or not mistakes.is_users(stub) or max(lengths, default=0) < stub.lengths[-1]:
        return gap
    reachable = reachable_offsets(code) | executed if code else set()
    if 2 * len(executed) < len(reachable):
        return f"its cases ran only {len(executed):,} of its {len(reachable):,} instructions"
    return ""


@functools.cache
def _gap_in_description(stub: Stub, seed: int) -> str:
    cases, longest = batch.standard(stub.name, seed), 0
    if all(answer == cases.answers[0] for answer in cases.answers):
        return "all its cases have the same answer: vary what `inputs` gives"
    if not any(map(_has_variable_size, stub.signature.arrays)):
        return ""
    for number in range(cases.count):
        longest = max(longest, _most_data(stub, cases.case(number)[1]))
        if longest >= _LEAST_DATA:
            return ""
    return f"no case gives it more than {ui.counted(longest, 'byte')} of data: widen `lengths`"


def _has_variable_size(array: Array) -> bool:
    return any(character.isalpha() for character in str(array.size))


def _most_data(stub: Stub, case: Case) -> int:
    memory, sizes = case.memory(), [0]
    for given in case.calls:
        # What an earlier call returns is not known here.
        call = tuple(0 if argument == LAST_RESULT else argument for argument in given)
        for parameter, view in zip(stub.signature.parameters, oracle.viewed(stub.signature, call, memory), strict=True):
            if isinstance(parameter, Array) and _has_variable_size(parameter):
                sizes.append(view.nbytes)
    return max(sizes)
