"""Timed scores with an intrinsic on and off, from JMH's JSON or from a workload, as one table."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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


def name_of(stub: str, size: int) -> str:
    return f"{stub}, {size:,} bytes"


def from_jmh(given: Path) -> list[Score]:
    """From one of JMH's JSON files, or from all in a folder."""
    files = sorted(given.glob("*.json")) if given.is_dir() else [given]
    scores = []
    for file in files:
        try:
            for entry in json.loads(userfiles.read_text(file)):
                labels, metric = entry["params"], entry["primaryMetric"]
                name = name_of(labels["stub"], int(labels["bytes"]))
                numbers = float(metric["score"]), float(metric["scoreError"])
                scores.append(Score(name, labels["intrinsic"], *numbers, metric["scoreUnit"]))
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(f"{file} is not JMH's JSON for rvjdk's benchmark: {error!r}") from error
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
