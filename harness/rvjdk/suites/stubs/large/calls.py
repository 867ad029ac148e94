"""Makes real calls beyond `lengths`, and judges them."""

import enum
import signal
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import BadInput
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import huge, large
from rvjdk.intrinsics.kit.case import Observed
from rvjdk.intrinsics.kit.large import Count, LargeCase, SparseCall
from rvjdk.intrinsics.kit.signature import signed
from rvjdk.jvm.isolated import Escape
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.judge import Fault
from rvjdk.suites.stubs.large import sparse
from rvjdk.suites.stubs.wire import HANG


class NoFault(enum.Enum):
    RIGHT = enum.auto()
    UNFINISHED = enum.auto()


def run(
    context: Context, profile: Profile, stub: Stub, cases: Sequence[LargeCase], folder: Path
) -> list[Fault | NoFault]:
    # The memory that the model needs is there for one call at a time.
    with cache.locked(cache.root() / "huge-call") if any(case.is_exact for case in cases) else nullcontext():
        calls, counts = zip(*(call_of(stub, case) for case in cases), strict=True)
        code, outcomes = sparse.execute(context, profile, stub, list(zip(cases, calls, strict=True)), folder)
        verdicts = [_judge(stub, code, *one) for one in zip(cases, calls, counts, outcomes, strict=True)]
    if context.is_isolated and any(verdict is not NoFault.RIGHT for verdict in verdicts):
        raise Escape("a long call went wrong, and no audit shows that it kept to the closure")
    return verdicts


def call_of(stub: Stub, case: LargeCase) -> tuple[SparseCall, Count | None]:
    if case.is_exact:
        return huge.call_of(stub, case), None
    if (shape := large.shape_of(stub, case.recipe, case.seed)) is None:
        raise BadInput(f"the description of {stub.name} no longer gives a call of {case.recipe.label}")
    return shape.at(case.length), large.returned_count(stub, shape)


def _judge(
    stub: Stub, code: StubCode, case: LargeCase, call: SparseCall, count: Count | None, outcome: sparse.Outcome
) -> Fault | NoFault:
    if outcome.signal:
        return _judge_signal(code, case, call, outcome)
    returns = stub.signature.returns
    value = signed(outcome.value, returns.bits) if returns else None
    if case.is_exact:
        difference = huge.difference(stub, case, Observed([] if value is None else [value], outcome.outputs))
        return Fault(Kind.WRONG_RESULT, "wrong result of a long call", difference) if difference else NoFault.RIGHT
    done = large.share_done(stub, count, call.length, value)
    if case.hole and not outcome.is_hole_written:
        name, start, stop = case.hole
        size = next(buffer.size for buffer in call.buffers if buffer.name == name)
        if done is None or stop <= done * size:
            verb = "touching" if stop - start >= large.SMALLEST_UNMAPPED else "writing"
            detail = f"it returned without {verb} bytes {start:,} to {stop:,} of {name}, which has {size:,}"
            return Fault(Kind.WRONG_RESULT, f"leaves out part of {name} in a long call", detail)
    if count and done is None:
        detail = f"expected about {count.at(call.length):,}, got {value:,}"
        return Fault(Kind.WRONG_RESULT, "returns a wrong count from a long call", detail)
    return NoFault.RIGHT


def _judge_signal(code: StubCode, case: LargeCase, call: SparseCall, outcome: sparse.Outcome) -> Fault | NoFault:
    if outcome.signal == HANG:
        return NoFault.UNFINISHED
    at = code.instruction(outcome.pc)
    if outcome.signal != signal.SIGSEGV or outcome.buffer < 0:
        symptom = f"{signal.Signals(outcome.signal).name} in a long call"
        return Fault(Kind.CRASH, symptom, f"at {at}, address {outcome.where % 2**64:#x}")
    buffer = call.buffers[outcome.buffer]
    if case.hole and case.hole[0] == buffer.name and 0 <= outcome.where < buffer.size:
        return NoFault.RIGHT
    detail = f"{at} reaches byte {outcome.where:,} of {buffer.name}, which has {buffer.size:,}"
    return Fault(Kind.OUT_OF_BOUNDS, f"goes outside {buffer.name} in a long call", detail)
