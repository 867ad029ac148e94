"""One operation's cycles on a core, with the intrinsic on and off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rvjdk.base import ui
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.cycles import estimate
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import Estimate, NoFigure
from rvjdk.riscv.profiles import Profile


@dataclass(frozen=True)
class OnCore:
    core: Core
    size: int
    on: Estimate | NoFigure
    off: Estimate | NoFigure

    @property
    def sides(self) -> dict[str, Estimate | NoFigure]:
        return {"on": self.on, "off": self.off}

    def per_byte(self, side: str) -> float | None:
        found = self.sides[side]
        return found.cycles / self.size if isinstance(found, Estimate) else None

    @property
    def ratio(self) -> float | None:
        on, off = map(self.per_byte, self.sides)
        return off / on if on and off else None

    def on_against(self, first: "OnCore") -> str:
        ours, theirs = self.per_byte("on"), first.per_byte("on")
        return f"{ours / theirs - 1:+.1%}" if ours and theirs and self is not first else ""

    @property
    def cells(self) -> str:
        sides = (
            f"{side.cycles:12,.0f}{side.cycles / self.size:12.2f}" if isinstance(side, Estimate) else f"{'-':>12}" * 2
            for side in self.sides.values()
        )
        return "".join(sides) + (f"{self.ratio:8.2f}" if self.ratio else f"{'-':>8}")

    @property
    def remarks(self) -> Iterator[str]:
        for reason in dict.fromkeys(side.reason for side in self.sides.values() if isinstance(side, NoFigure)):
            yield f"no figure: {reason}"
        for name, side in self.sides.items():
            if isinstance(side, Estimate) and side.fences:
                yield f"{name} has {ui.counted(side.fences, 'fence')}, which the model lacks, taken as one cycle each"

    def to_json(self) -> dict[str, Any]:
        sides = {name: self._side_to_json(name) for name in self.sides}
        ratio = self.ratio and round(self.ratio, 3)
        return {"core": self.core.name, "model": self.core.model, **sides, "ratio": ratio, "caveat": self.core.caveat}

    def _side_to_json(self, name: str) -> dict[str, Any]:
        side = self.sides[name]
        if isinstance(side, NoFigure):
            return {"cycles": None, "per_byte": None, "reason": side.reason}
        return {"cycles": round(side.cycles), "per_byte": round(side.cycles / self.size, 4), "fences": side.fences}


def on_cores(cores: Sequence[Core], profile: Profile, size: int, on: Measurement, off: Measurement) -> list[OnCore]:
    return [
        OnCore(core, size, *(estimate.estimate_cycles(core, side.trace, profile.vlen) for side in (on, off)))
        for core in cores
    ]
