"""bench.svg: for each stub its instructions a byte, and its cycles a byte on the cores."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from rvjdk.base import cache, ui
from rvjdk.bench.savings import Row

_DASHES = {"on": "none", "off": "5 3"}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933")
# In pixels: a panel, the title, and a line and a letter of the legend.
_WIDTH, _HEIGHT, _TITLE, _LINE, _LETTER = 400, 290, 36, 18, 8
_MOST_STEPS = 8
_INSTRUCTIONS, _CYCLES = "instructions a byte", "estimated cycles a byte"
_Curves = dict[tuple[str, str], dict[int, float]]
"""By name and side: the value at each size."""


def panels(rows: Sequence[Row]) -> dict[tuple[str, str], _Curves]:
    """By stub and unit."""
    found: dict[tuple[str, str], _Curves] = {}
    for row in rows:
        for side in _DASHES:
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
    drawn = panels(rows)
    names = list(dict.fromkeys(name for curves in drawn.values() for name, _ in curves))
    colours = dict(zip(names, itertools.cycle(_COLOURS)))
    lines = list(dict.fromkeys(line for curves in drawn.values() for line in curves))
    across = min(max(len(drawn), 1), 4)
    longest = max((len(name) for name in names), default=0)
    width = max(across * _WIDTH, 120 + longest * _LETTER)
    legend_top = _TITLE + math.ceil(len(drawn) / across) * _HEIGHT + _LINE
    height = legend_top + len(lines) * _LINE
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    svg.attrib |= {"width": str(width), "height": str(height), "font-family": "sans-serif", "font-size": "12"}
    _add(svg, "rect", width=width, height=height, fill="white")
    has_cycles = any(unit == _CYCLES for _, unit in drawn)
    title = "Cycles without caches or branch prediction" if has_cycles else "Instructions executed, not cycles"
    _add(svg, "text", title, x=width / 2, y=24, text_anchor="middle", font_size=16)
    for number, ((stub, unit), curves) in enumerate(drawn.items()):
        place = f"translate({number % across * _WIDTH} {_TITLE + number // across * _HEIGHT})"
        _draw_panel(_add(svg, "g", transform=place), stub, unit, curves, colours)
    for number, (name, side) in enumerate(lines):
        y = legend_top + number * _LINE
        _draw_curve(svg, [(20, y), (55, y)], colours[name], side)
        _add(svg, "text", f"{name}, {side}", x=66, y=y + 4)
    cache.write_atomically(file, tostring(svg, encoding="unicode"))


@dataclass(frozen=True)
class _Axis:
    """Logarithmic. It runs from `base` ** `first` at the pixel `start` to `base` ** `last` at `end`."""

    base: int
    first: int
    last: int
    start: int
    end: int

    def pixel(self, value: float) -> float:
        share = (math.log(value, self.base) - self.first) / (self.last - self.first)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        step = math.ceil((self.last - self.first) / _MOST_STEPS)
        return [self.base**power for power in range(self.first, self.last + 1, step)]


def _axis_for(values: Sequence[float], base: int, start: int, end: int) -> _Axis:
    first, last = (round(math.log(value, base), 9) for value in (min(values), max(values)))
    return _Axis(base, math.floor(first), max(math.ceil(last), math.floor(first) + 1), start, end)


def _draw_panel(group: Element, stub: str, unit: str, curves: _Curves, colours: Mapping[str, str]) -> None:
    x = _axis_for([size for points in curves.values() for size in points], 2, 70, _WIDTH - 25)
    y = _axis_for([value for points in curves.values() for value in points.values()], 10, _HEIGHT - 50, 30)
    middle = (x.start + x.end) / 2
    _add(group, "text", stub, x=middle, y=18, text_anchor="middle", font_size=14)
    _add(group, "text", "bytes", x=middle, y=_HEIGHT - 14, text_anchor="middle")
    _add(group, "text", unit, transform=f"translate(18 {(y.start + y.end) / 2}) rotate(-90)", text_anchor="middle")
    for tick in x.ticks():
        _add(group, "line", x1=x.pixel(tick), x2=x.pixel(tick), y1=y.start, y2=y.end, stroke="#ddd")
        _add(group, "text", _in_binary_units(tick), x=x.pixel(tick), y=y.start + 16, text_anchor="middle")
    for tick in y.ticks():
        _add(group, "line", x1=x.start, x2=x.end, y1=y.pixel(tick), y2=y.pixel(tick), stroke="#ddd")
        _add(group, "text", f"{tick:g}", x=x.start - 6, y=y.pixel(tick) + 4, text_anchor="end")
    _add(group, "rect", x=x.start, y=y.end, width=x.end - x.start, height=y.start - y.end, fill="none", stroke="#444")
    for (name, side), points in curves.items():
        _draw_curve(group, [(x.pixel(size), y.pixel(points[size])) for size in sorted(points)], colours[name], side)


def _draw_curve(parent: Element, points: Sequence[tuple[float, float]], colour: str, side: str) -> None:
    group = _add(parent, "g", stroke=colour, stroke_width=1.5, fill=colour if side == "on" else "white")
    path = " ".join(f"{x},{y}" for x, y in points)
    _add(group, "polyline", points=path, fill="none", stroke_dasharray=_DASHES[side])
    for x, y in points:
        _add(group, "circle", cx=x, cy=y, r=3)


def _in_binary_units(size: float) -> str:
    for unit, suffix in ((1 << 30, "G"), (1 << 20, "M"), (1 << 10, "K")):
        if size >= unit:
            return f"{size / unit:g}{suffix}"
    return f"{size:g}"


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    child = SubElement(parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})
    child.text = ui.printable(text)
    return child
