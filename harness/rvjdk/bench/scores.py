"""Timed scores with an intrinsic on and off, from JMH's JSON or from a workload, as one table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
            scores.append(Score(name_of(labels.stub, int(labels.size)), labels.intrinsic, *numbers, metric.score_unit))
    if not scores:
        raise BadInput(f"{given} holds no result of JMH's")
    return scores


def table(scores: Sequence[Score]) -> Iterator[str]:
    width = max(len(score.name) for score in scores)
    yield f"{'':{width}}{'on':>12}{'error':>11}{'off':>12}{'error':>11}  {'unit':8}difference"
    for name in dict.fromkeys(score.name for score in scores):
        sides = {score.side: score for score in scores if score.name == name}
        on, off = sides.get("on"), sides.get("off")
        cells = "".join(f" {s.value:11.3f} {_error(s):>10}" if s else f"{'-':>12}{'':11}" for s in (on, off))
        difference = f"{on.value / off.value - 1:+.1%}" if on and off and off.value else ""
        if on and off and abs(on.value - off.value) <= on.error + off.error:
            difference += ", within the errors"
        yield f"{name:{width}}{cells}  {next(iter(sides.values())).unit:8}{difference}"


def _error(score: Score) -> str:
    return "?" if math.isnan(score.error) else f"± {score.error:.3f}"
