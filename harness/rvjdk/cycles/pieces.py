"""Cuts a trace into pieces, so that the work of simulating it has a bound, however long it is.

A loop gives the same piece again and again, and that is simulated once.
"""

import bisect
import itertools
import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rvjdk.cycles.trace import Trace

# In instructions. A piece is longer than any core's reorder buffer, so what ran before the last one has no effect.
_SHORTEST = 1000
_WHOLE = 8000
MOST_SIMULATED = 80_000
_SAMPLES = 16


@dataclass(frozen=True)
class Piece:
    """`runs` follow on `before`, which only fills the pipeline. The piece stands for `weight` like it."""

    before: Sequence[int]
    runs: Sequence[int]
    weight: float


def cut_trace(trace: Trace) -> list[Piece]:
    """The operation follows on itself, as in a benchmark's loop. `before` is empty if the last piece serves."""
    total = trace.executed.total()
    if total <= _WHOLE:
        rounds = math.ceil(_SHORTEST / total)
        return [Piece(trace.runs * rounds, trace.runs * rounds, 1 / rounds)]
    numbers: dict[bytes, int] = {}
    order = [numbers.setdefault(chunk, len(numbers)) for chunk in _chunks(trace)]
    chunks = [array("I", chunk) for chunk in numbers]
    pairs = Counter(itertools.pairwise([order[-1], *order]))
    pieces = [Piece(chunks[before], chunks[own], times) for (before, own), times in pairs.items()]
    joined = _joined(pieces)
    if sum(_size(trace, piece.before) + _size(trace, piece.runs) for piece in joined) <= MOST_SIMULATED:
        return joined
    return _joined(_sample(trace, pieces))


def _chunks(trace: Trace) -> Iterator[bytes]:
    lengths: dict[int, int] = {}
    at = 0
    while at < len(trace.runs):
        ahead = trace.runs[at : at + 3 * _SHORTEST]
        key = hash(ahead.tobytes())
        if key not in lengths:
            lengths[key] = _cut(trace, ahead)
        yield ahead[: lengths[key]].tobytes()
        at += lengths[key]


def _cut(trace: Trace, ahead: Sequence[int]) -> int:
    """Before the rarest block in reach. That is the same place in each round of the outermost loop."""
    ends = list(itertools.accumulate(map(trace.lengths.__getitem__, ahead)))
    first, last, spare = (bisect.bisect_left(ends, n * _SHORTEST) + 1 for n in (1, 2, 3))
    if spare > len(ahead):
        return len(ahead)
    return min(
        range(first, min(last + 1, len(ahead))), key=lambda at: (trace.times[ahead[at]], ahead[at]), default=first
    )


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    later = [replace(own, before=()) if own.before is last.runs else own for last, own in itertools.pairwise(pieces)]
    return [pieces[0], *later]


def _sample(trace: Trace, pieces: Sequence[Piece]) -> list[Piece]:
    """The heavy pieces, and of the others one at every so many instructions."""
    loads = [piece.weight * _size(trace, piece.runs) for piece in pieces]
    least_heavy = sum(loads) / _SAMPLES
    heavy = [piece for piece, load in zip(pieces, loads, strict=True) if load >= least_heavy]
    light = [piece for piece, load in zip(pieces, loads, strict=True) if load < least_heavy]
    ends = list(itertools.accumulate(load for load in loads if load < least_heavy))
    if not light:
        return heavy
    stride = ends[-1] / _SAMPLES
    picks = Counter(bisect.bisect(ends, (number + 0.5) * stride) for number in range(_SAMPLES))
    return heavy + [replace(light[at], weight=n * stride / _size(trace, light[at].runs)) for at, n in picks.items()]


def _size(trace: Trace, runs: Sequence[int]) -> int:
    return sum(map(trace.lengths.__getitem__, runs))
