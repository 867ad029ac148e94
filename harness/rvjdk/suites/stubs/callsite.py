"""What guest/callsite.c saw when it repeated a call of inlined code."""

from collections.abc import Iterator

from rvjdk.intrinsics.kit.pressure import Lost
from rvjdk.results import Kind

_OTHER_OUTCOME, _FAR_SHIFT = 16, 8


def read_faults(bits: int) -> Iterator[tuple[Kind, str, str]]:
    """Each as its kind, symptom and detail."""
    if lost := Lost(bits % _OTHER_OUTCOME):
        yield Kind.ABI, lost.symptom, "its `instruct` may lack a TEMP, a KILL or a USE_KILL"
    elif bits & _OTHER_OUTCOME:
        detail = "a second call with the same arguments, or one from a caller with other registers, has another outcome"
        yield Kind.ABI, "depends on its caller's registers", detail
    if shift := bits >> _FAR_SHIFT:
        yield Kind.WRONG_RESULT, "wrong at a large index", f"the outcome changes when the index is {shift:,} higher"
