"""The cycles of one call of each changed stub, before and after, on cores that would run the changed code."""

from collections.abc import Sequence
from dataclasses import dataclass

from rvjdk.cycles import estimate
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import Estimate, NoFigure
from rvjdk.cycles.trace import Trace
from rvjdk.review import code_diff
from rvjdk.suites.context import Context

USUAL_CORES = ("u74", "x60", "p670")


@dataclass(frozen=True)
class Cycles:
    stub: str
    core: Core
    length: int
    before: Estimate | NoFigure
    after: Estimate | NoFigure

    @property
    def figures(self) -> list[int | None]:
        return [round(side.cycles) if isinstance(side, Estimate) else None for side in (self.before, self.after)]

    @property
    def remark(self) -> str:
        sides = {"base": self.before, "new JDK": self.after}
        if reasons := [f"{name}: {side.reason}" for name, side in sides.items() if isinstance(side, NoFigure)]:
            return "; ".join(reasons)
        before, after = self.figures
        return f"{after / before - 1:+.1%}" if before and after else ""


def compare_cycles(core: Core, base: Context, head: Context, changed: Sequence[str]) -> list[Cycles]:
    """Each JDK runs on the core's own CPU, since a stub's code depends on it."""
    stubs = [
        stub for stub in changed if len({code_diff.bytes_of(side, core.profile, stub) for side in (base, head)}) > 1
    ]
    if not stubs:
        return []
    before, after = (_of_side(core, side, stubs) for side in (base, head))
    return [Cycles(stub, core, code_diff.recipe(stub).length, before[stub], after[stub]) for stub in stubs]


def _of_side(core: Core, side: Context, stubs: Sequence[str]) -> dict[str, Estimate | NoFigure]:
    ran = code_diff.executed(side, core.profile, stubs)
    return {
        stub: estimate.estimate_cycles(core, Trace.of_instructions(ran[stub]), core.profile.vlen)
        if ran.get(stub)
        else NoFigure("the call failed" if code_diff.code_of(side, core.profile, stub) else "no stub")
        for stub in stubs
    }
