"""One operation's cycles on a core, with the intrinsic on and off, as bench.json has them."""

from collections.abc import Iterator

import msgspec

from rvjdk.base import ui
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import Estimate, NoFigure


class Side(msgspec.Struct, omit_defaults=True):
    """Where there is no figure, `reason` says why."""

    cycles: int | None
    per_byte: float | None
    fences: int | None = None
    reason: str = ""


class OnCore(msgspec.Struct):
    core: str
    model: str
    on: Side
    off: Side
    ratio: float | None
    caveat: str

    def on_against(self, first: "OnCore") -> str:
        ours, theirs = self.on.per_byte, first.on.per_byte
        return f"{ours / theirs - 1:+.1%}" if ours and theirs and self is not first else ""

    @property
    def cells(self) -> str:
        sides = (f"{'-':>12}" * 2 if s.reason else f"{s.cycles:12,}{s.per_byte:12.2f}" for s in (self.on, self.off))
        return "".join(sides) + (f"{self.ratio:8.2f}" if self.ratio else f"{'-':>8}")

    @property
    def remarks(self) -> Iterator[str]:
        for reason in filter(None, dict.fromkeys([self.on.reason, self.off.reason])):
            yield f"no figure: {reason}"
        for name, side in (("on", self.on), ("off", self.off)):
            if side.fences:
                yield f"{name} has {ui.counted(side.fences, 'fence')}, which the model lacks, taken as one cycle each"


def on_core(core: Core, size: int, on: Estimate | NoFigure, off: Estimate | NoFigure) -> OnCore:
    ratio = None
    if isinstance(on, Estimate) and isinstance(off, Estimate) and on.cycles and off.cycles:
        ratio = round(off.cycles / on.cycles, 3)
    return OnCore(core.name, core.model, _side(on, size), _side(off, size), ratio, core.caveat)


def _side(found: Estimate | NoFigure, size: int) -> Side:
    if isinstance(found, NoFigure):
        return Side(None, None, reason=found.reason)
    return Side(round(found.cycles), round(found.cycles / size, 4), found.fences)
