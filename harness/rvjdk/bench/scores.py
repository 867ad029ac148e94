"""Timed scores with an intrinsic on and off, from JMH's JSON or from a workload, as one table."""

import bisect
import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput


@dataclass(frozen=True)
class Score:
    """`error` is NaN where there were too few samples for one."""

    name: str
    side: str
    value: float
    error: float
    unit: str
    samples: tuple[float, ...] = ()
    """Each iteration's score."""

    @property
    def has_error(self) -> bool:
        return not math.isnan(self.error)


_CONFIDENCE = 0.999

# JMH writes every parameter as text, and so the numbers that JSON lacks.
_Number = float | Literal["NaN", "+INF", "-INF", "Infinity", "-Infinity"]


class _Parameters(msgspec.Struct):
    stub: str
    intrinsic: str
    size: int | Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,18}$")] = msgspec.field(name="bytes")


class _Metric(msgspec.Struct, rename="camel"):
    score: _Number
    score_error: _Number
    score_unit: str
    raw_data: list[list[_Number]] = []


class _Benchmark(msgspec.Struct, rename="camel"):
    params: _Parameters
    primary_metric: _Metric


def name_of(stub: str, size: int) -> str:
    return f"{stub}, {size:,} bytes"


def from_jmh(given: Path) -> list[Score]:
    """From one of JMH's JSON files, or from all in a folder."""
    files = sorted(given.glob("*.json")) if given.is_dir() else [given]
    scores = []
    for file in files:
        for entry in userfiles.read_json(file, list[_Benchmark], "JMH result of rvjdk's benchmark"):
            labels, metric = entry.params, entry.primary_metric
            numbers = float(metric.score), float(metric.score_error)
            name, samples = name_of(labels.stub, int(labels.size)), tuple(map(float, itertools.chain(*metric.raw_data)))
            scores.append(Score(name, labels.intrinsic, *numbers, metric.score_unit, samples))
    if not scores:
        raise BadInput(f"{given} holds no result of JMH's")
    return scores


def pooled(forks: Sequence[Score]) -> Score:
    """As JMH itself pools the iterations of several forks."""
    samples = tuple(sample for score in forks for sample in score.samples)
    if not samples or min(samples) <= 0 or len({score.unit for score in forks}) > 1:
        raise BadInput("JMH gave no iterations to compare: use one mode, `-bm thrpt` or `-bm avgt`")
    error = math.nan
    if len(samples) > 2:
        error = _student_quantile(len(samples) - 1) * statistics.stdev(samples) / math.sqrt(len(samples))
    return replace(forks[0], value=statistics.mean(samples), error=error, samples=samples)


def _student_quantile(freedom: int) -> float:
    """With t = sqrt(freedom) * tan(angle), the density of the angle is a power of its cosine."""
    steps = 100_000
    angles = [(step + 0.5) / steps * math.pi / 2 for step in range(steps)]
    areas = list(itertools.accumulate(math.cos(angle) ** (freedom - 1) for angle in angles))
    return math.sqrt(freedom) * math.tan(angles[bisect.bisect(areas, _CONFIDENCE * areas[-1])])


def table(scores: Sequence[Score]) -> Iterator[str]:
    width = max(len(score.name) for score in scores)
    yield f"{'':{width}}{'on':>12}{'error':>11}{'off':>12}{'error':>11}  {'unit':8}difference"
    for name in dict.fromkeys(score.name for score in scores):
        sides = {score.side: score for score in scores if score.name == name}
        on, off = sides.get("on"), sides.get("off")
        cells = "".join(f" {s.value:11.3f} {error_of(s):>10}" if s else f"{'-':>12}{'':11}" for s in (on, off))
        difference = f"{on.value / off.value - 1:+.1%}" if on and off and off.value else ""
        if on and off and abs(on.value - off.value) <= on.error + off.error:
            difference += ", within the errors"
        yield f"{name:{width}}{cells}  {next(iter(sides.values())).unit:8}{difference}"


def error_of(score: Score) -> str:
    return f"± {score.error:.3f}" if score.has_error else "?"
