"""The part of a changed stub's listing that matters: what changed and runs most often, beside its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rvjdk.jvm.lines.model import Chain

MOST_ROWS = 48
_CONTEXT = 3


@dataclass(frozen=True)
class Row:
    """A line of a diff. Only an instruction of the new code has an `offset`."""

    text: str
    offset: int | None = None


def make_excerpt(rows: Sequence[Row], times: Mapping[int, int], chains: Mapping[int, Chain]) -> list[str]:
    """`times` is how often each offset ran in one call."""
    start, end = _busiest(rows, times) if len(rows) > MOST_ROWS else (0, len(rows))
    shown = [f"@@ {start:,} lines before @@"] if start else []
    width, last = max((len(row.text) for row in rows[start:end] if row.offset is not None), default=0), None
    for row in rows[start:end]:
        if row.offset is None:
            shown.append(row.text)
            continue
        count = f"{times[row.offset]:,}x" if row.offset in times else ""
        line = next(iter(chains.get(row.offset, ())), None)
        source = f"{PurePosixPath(line.name).name}:{line.number}  {line.text.strip()}" if line and line != last else ""
        shown.append(f"{row.text:{width}} {count:>6}  {source}".rstrip())
        last = line
    return shown + ([f"@@ {len(rows) - end:,} lines after @@"] if end < len(rows) else [])


def _busiest(rows: Sequence[Row], times: Mapping[int, int]) -> tuple[int, int]:
    """The bounds of the rows whose changes ran most often. A removed line counts as often as the one before it."""
    weights, ran = [], 0
    for row in rows:
        ran = ran if row.offset is None else times.get(row.offset, 0)
        weights.append((1 + ran) ** 2 if row.text.startswith(("+", "-")) else 0)
    size = MOST_ROWS - 2 * _CONTEXT
    start = max(range(len(rows) - size + 1), key=lambda start: sum(weights[start : start + size]))
    # Around a loop, code that runs once at most only fills the window.
    least = 4 if max(weights) > 4 else 0
    kept = [place for place in range(start, start + size) if weights[place] > least] or [start]
    return max(kept[0] - _CONTEXT, 0), min(kept[-1] + 1 + _CONTEXT, len(rows))
