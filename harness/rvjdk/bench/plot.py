"""bench.png: for each stub its instructions a byte, and its cycles a byte on the cores."""

from collections.abc import Sequence
from pathlib import Path

from rvjdk.bench.savings import Row

_STYLES = {"on": "o-", "off": "x--"}
_INSTRUCTIONS, _CYCLES = "instructions a byte", "estimated cycles a byte"
_Curves = dict[tuple[str, str], dict[int, float]]
"""By name and side: the value at each size."""


def panels(rows: Sequence[Row]) -> dict[tuple[str, str], _Curves]:
    """By stub and unit."""
    found: dict[tuple[str, str], _Curves] = {}
    for row in rows:
        for side in _STYLES:
            values = [(_INSTRUCTIONS, row.column, getattr(row, side) / row.size)]
            for one in row.cores:
                name = row.column if row.profile == one.core else f"{row.column} ({one.core})"
                values.append((_CYCLES, name, getattr(one, side).per_byte))
            for unit, name, value in values:
                if value:
                    found.setdefault((row.routine, unit), {}).setdefault((name, side), {})[row.size] = value
    stubs = list(dict.fromkeys(row.routine for row in rows))
    return dict(sorted(found.items(), key=lambda item: stubs.index(item[0][0])))


def write(rows: Sequence[Row], file: Path) -> None:
    from matplotlib.figure import Figure

    drawn = panels(rows)
    names = list(dict.fromkeys(name for curves in drawn.values() for name, _ in curves))
    across = min(len(drawn), 4)
    down = -(-len(drawn) // across)
    figure = Figure(figsize=(max(4 * across, 7), 3 * down + 1), layout="constrained")
    legend = {}
    for number, ((stub, unit), curves) in enumerate(drawn.items(), 1):
        axes = figure.add_subplot(down, across, number, title=stub, xlabel="bytes", ylabel=unit)
        for (name, side), points in curves.items():
            (line,) = axes.loglog(list(points), list(points.values()), _STYLES[side], color=f"C{names.index(name)}")
            legend[f"{name}, {side}".replace("$", r"\$")] = line
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    has_cycles = any(unit == _CYCLES for _, unit in drawn)
    figure.suptitle("Cycles without caches or branch prediction" if has_cycles else "Instructions executed, not cycles")
    figure.savefig(file)
