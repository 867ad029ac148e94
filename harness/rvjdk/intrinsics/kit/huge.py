"""A huge call of a stream, and what the model says of it. Its data repeats every MiB, so the guest need not hold it."""

import itertools
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rvjdk.base.log import ignoring
from rvjdk.intrinsics.kit import large, mistakes, oracle, pool
from rvjdk.intrinsics.kit.case import Case, Observed
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.large import LargeCase, Run, SparseBuffer, SparseCall
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.recipe import Recipe

_PART, _TIMED = 1 << 20, 256 << 10
_COPIES, _COPIES_IN_ONE_PART = 6, 10
"""How many times its length a call takes of the host's memory: input, outputs, and the model's own copies."""
_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")
_Combination = Callable[[Sequence[int]], int]


def is_stream(intrinsic: Intrinsic) -> bool:
    """Whether it works through a message. ECB and Base64 do, although they keep no state."""
    return intrinsic.streams or not (intrinsic.budget or intrinsic.sweep)


class _MakerOfParts(Maker):
    def __init__(self, recipe: Recipe, seed: int, part: int) -> None:
        super().__init__(recipe, seed)
        self._part = part

    def parts(self, step: int) -> list[tuple[int, int]]:
        cuts = [0, *range(0, self.length - step + 1, max(self._part // step, 1) * step)[1:], self.length]
        return [(start, end - start) for start, end in itertools.pairwise(cuts)]


def _case(intrinsic: Intrinsic, recipe: Recipe, seed: int, part: int) -> Case:
    make = _MakerOfParts(recipe, seed, part)
    poison = make.start_in("random")
    with mistakes.blamed(intrinsic, "inputs", recipe.length):
        given = intrinsic.inputs(make)
        calls = [make.laid_out(intrinsic.signature, call) for call in (given if isinstance(given, list) else [given])]
    return Case(recipe.label, recipe.length, make.buffers, calls, seed, poison)


def _runs(piece: pool.Piece, seed: int) -> Run:
    if isinstance(piece, pool.Span) and piece.size > pool.LONGEST_SPAN:
        return Run(pool.joined([pool.Span(piece.start, pool.PERIOD)], seed), piece.size)
    content = pool.joined([piece], seed)
    is_periodic = len(content) > pool.PERIOD and content.startswith(memoryview(content)[pool.PERIOD :])
    return Run(content[: pool.PERIOD] if is_periodic else content, len(content))


def call_of(intrinsic: Intrinsic, case: LargeCase) -> SparseCall:
    whole = _case(intrinsic, case.recipe, case.seed, 2 * case.length)
    buffers = [
        SparseBuffer(
            b.name, b.storage, [run for p in b.pieces if (run := _runs(p, case.seed)).size], b.writable, b.place
        )
        for b in whole.buffers
    ]
    return SparseCall(case.length, buffers, whole.calls[0])


def _combination(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> _Combination | None:
    """How the results of a message's parts give that of one call. None unless a short message shows that they do."""
    if not intrinsic.streams or large.may_leave_work(intrinsic):
        return None
    short = recipe._replace(length=intrinsic.nearest_length(3000))
    whole, parts = (
        oracle.expected(intrinsic, _case(intrinsic, short, seed, part)) for part in (_PART, short.length // 3)
    )
    choices: list[_Combination] = [lambda values: values[-1], sum]
    fitting = (one for one in choices if not whole.values or one(parts.values) == whole.values[0])
    return next(fitting, None) if whole.memory == parts.memory else None


def most_bytes(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> int:
    """The longest call that the host has the memory to judge."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # A container may have less.
    with ignoring(OSError, ValueError):
        memory = min(memory, int(_MEMORY_LIMIT.read_text()))
    return memory // (_COPIES if _combination(intrinsic, recipe, seed) else _COPIES_IN_ONE_PART)


def seconds_per_byte(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> float:
    """Of the model. That may be Java in another process, whose CPU time is not known here."""
    clock = time.thread_time if intrinsic.has_model else time.monotonic
    expected(intrinsic, LargeCase(recipe._replace(length=intrinsic.nearest_length(1024)), seed))
    length = recipe.length - max(recipe.length - _TIMED, 0) // intrinsic.lengths.step * intrinsic.lengths.step
    started = clock()
    expected(intrinsic, LargeCase(recipe._replace(length=length), seed))
    return max(clock() - started, 1e-6) / length


def expected(intrinsic: Intrinsic, case: LargeCase, got: Observed | None = None) -> Observed:
    """As `oracle.expected`. Where it can, the model takes the message in parts, as a stream's callers may."""
    whole = _case(intrinsic, case.recipe, case.seed, 2 * case.length)
    if (combine := _combination(intrinsic, case.recipe, case.seed)) is None:
        return oracle.expected(intrinsic, whole, got)
    values, memory = oracle.expected(intrinsic, _case(intrinsic, case.recipe, case.seed, _PART))
    right = Observed([combine(values)] if values else [], memory)
    if got is not None:
        with mistakes.blamed(intrinsic, "allow", case.length):
            intrinsic.allow_in(whole, right, got)
    return right


def difference(intrinsic: Intrinsic, case: LargeCase, got: Observed) -> str:
    """Empty if callers would accept `got`."""
    right, returns = expected(intrinsic, case, got), intrinsic.signature.returns
    if returns and right.values != got.values:
        wanted, seen = (f"{one.values[0] % (1 << returns.bits):0{returns.bits // 4}x}" for one in (right, got))
        return f"expected {wanted}, got {seen}"
    for name, content in right.memory.items():
        if content != (other := got.memory[name]):
            row = 0
            for size in (_PART, 16):
                row = next(at for at in itertools.count(row, size) if content[at : at + size] != other[at : at + size])
            return (
                f"{name} from byte {row}: expected {content[row : row + 16].hex()}, got {other[row : row + 16].hex()}"
            )
    return ""
