"""What guest/callsite.c saw when it repeated a call of inlined code."""

import re
from collections.abc import Iterator

from rvjdk.intrinsics.kit import inlined
from rvjdk.intrinsics.kit.pressure import Lost
from rvjdk.results import Kind, Result

_OTHER_OUTCOME, _FAR_SHIFT = 16, 8
_OTHER_CALLER = re.compile(rf"\bc2 {re.escape(inlined.PACKAGE)}\.\w+\.call\w+\(")


def kind_of_death(death: Result) -> Kind:
    """If hs_err's frame is a repetition, the same call has just returned: the lost register held an address."""
    return Kind.ABI if _OTHER_CALLER.search(death.detail) else death.kind or Kind.CRASH


def read_faults(bits: int) -> Iterator[tuple[Kind, str, str]]:
    """Each as its kind, symptom and detail."""
    if lost := Lost(bits % _OTHER_OUTCOME):
        yield Kind.ABI, lost.symptom, "its `instruct` may lack a TEMP, a KILL or a USE_KILL"
    elif bits & _OTHER_OUTCOME:
        detail = "a second call with the same arguments, or one from a caller with other registers, has another outcome"
        yield Kind.ABI, "depends on its caller's registers", detail
    if shift := bits >> _FAR_SHIFT:
        yield Kind.WRONG_RESULT, "wrong at a large index", f"the outcome changes when the index is {shift:,} higher"
