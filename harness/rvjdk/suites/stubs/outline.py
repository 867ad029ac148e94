"""A record's outline: all that decides its symptoms and their sites, found without the model wherever that can be.

A known defect shows in thousands of cases on each profile. One of each outline is judged, and the others are counted.
"""

import functools
import hashlib
import inspect
from typing import NamedTuple

from rvjdk.intrinsics import Intrinsic
from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Observed
from rvjdk.suites.stubs import judge
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.wire import Happening, Record


class Outline(NamedTuple):
    misaligned: tuple[tuple[int, int, str | None], ...] = ()
    """The offset, the encoding and the buffer of each misaligned access."""
    has_zero_upper_half: bool | None = None
    """Of the first result that is not sign-extended, if there is one."""
    wrong: str = ""
    """The symptom of a wrong outcome."""


RIGHT = Outline()


def find_outline(batch: Batch, number: int, record: Record, crc: int) -> Outline | None:
    """None if the record must be judged by itself. The batch has `answers`, and `crc` is that of the outputs."""
    stub, (right_values, right_crc), misaligned = batch.stub, batch.answers[number], []
    if record.incidents:
        case = batch.case(number)[1]
        if len(record.values) < len(case.calls):
            return None
        for one in record.incidents:
            if one.happening != Happening.MISALIGNED:
                return None
            misaligned.append((one.pc, one.instruction, case.buffers[one.buffer].name if one.buffer >= 0 else None))
    elif crc == right_crc and (not stub.signature.returns or list(record.values) == right_values):
        return RIGHT
    values = judge.returned(stub, record)
    if len(values) != len(right_values):
        return None
    if values == right_values and crc == right_crc:
        wrong = ""
    elif values != right_values and _has_one_answer(stub):
        wrong = oracle.WRONG_RESULT
    else:
        wrong = _ask_model(batch, number, values, record.outputs)
    unextended = judge.first_unextended(values, record)
    return Outline(tuple(misaligned), unextended[1] >> 32 == 0 if unextended else None, wrong)


@functools.cache
def _has_one_answer(stub: Intrinsic) -> bool:
    """Whether it leaves a stub no choice, and has no name for any mistake."""
    hooks = ("allow", "allow_in", "diagnose")
    is_plain = all(getattr(getattr(stub, name), "__func__", None) is getattr(Intrinsic, name) for name in hooks)
    return is_plain and "claimed" not in inspect.signature(stub.model).parameters


def _ask_model(batch: Batch, number: int, values: list[int], outputs: bytes) -> str:
    """A stub's variants mostly make the same choices, so the last answer for each case is kept."""
    outcome = values, hashlib.sha256(outputs).digest()
    last, symptom = batch.judged.get(number, (None, ""))
    if last != outcome:
        case = batch.case(number)[1]
        difference = oracle.difference(batch.stub, case, Observed(list(values), case.written(outputs)))
        symptom = difference.symptom if difference else ""
        batch.judged[number] = outcome, symptom
    return symptom
