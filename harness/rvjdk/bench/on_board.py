"""JMH on a board: two sides in turn, each fork with proof of whether the stub ran, and the estimate beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.bench import instruction_counter, jmh, operations, scores
from rvjdk.bench.scores import Score
from rvjdk.cycles import cores
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import NOT_MODELLED, Estimate, estimate_cycles
from rvjdk.intrinsics import Stub
from rvjdk.jvm import off_switches
from rvjdk.jvm.probe import working_probe
from rvjdk.jvm.target import Target
from rvjdk.machines.board.description import Board
from rvjdk.report.model import BoardUsed
from rvjdk.riscv.profiles import Profile

SIZES, ROUNDS = (64, 1024, 16384), 3


@dataclass(frozen=True)
class Side:
    """`counted` is the same JDK on a machine that counts instructions, for the estimate."""

    title: str
    target: Target
    counted: Target | None = None
    is_off: bool = False
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Timing:
    """One size. A change is that of the speed, from the first side to the second."""

    stub: str
    size: int
    first: Score
    second: Score
    is_called: bool
    """Whether the stub ran at this size, on any side."""
    off_by: str = ""
    estimated_change: float | None = None

    @property
    def change(self) -> float:
        ratio = self.second.value / self.first.value
        return (ratio if self.first.unit.startswith("ops/") else 1 / ratio) - 1

    @property
    def is_clear(self) -> bool:
        """False too where there are too few iterations for an error."""
        return abs(self.second.value - self.first.value) > self.first.error + self.second.error

    @property
    def is_loss(self) -> bool:
        return self.is_clear and self.change < 0

    @property
    def cells(self) -> list[str]:
        figures = [
            f"{score.value:.3f} ± {scores.error_of(score).removeprefix('± ')}" for score in (self.first, self.second)
        ]
        estimate = "-" if self.estimated_change is None else f"{self.estimated_change:+.1%}"
        return [self.stub, f"{self.size:,}", *figures, self.first.unit, f"{self.change:+.1%}", estimate]

    @property
    def remark(self) -> str:
        remarks = {"LOSS": self.is_loss, "within the errors": not self.is_clear, "stub not called": not self.is_called}
        return ", ".join(text for text, applies in remarks.items() if applies)

    def to_json(self) -> dict[str, object]:
        sides = [
            {"side": score.side, "score": score.value, "error": score.error if score.has_error else None}
            for score in (self.first, self.second)
        ]
        figures = {"unit": self.first.unit, "change": self.change, "estimated_change": self.estimated_change}
        flags = {"loss": self.is_loss, "called": self.is_called, "off_by": self.off_by}
        return {"routine": self.stub, "bytes": self.size, "sides": sides, **figures, **flags}


def titles(first: str, second: str, core: str) -> list[str]:
    return ["stub", "bytes", first, second, "unit", "speed", f"estimate{core and f' ({core})'}"]


def table(timings: Sequence[Timing], core: Core | None) -> Iterator[str]:
    rows = [titles(timings[0].first.side, timings[0].second.side, core.name if core else "")]
    rows += [timing.cells for timing in timings]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for (name, *cells), remark in zip(rows, ["", *(timing.remark for timing in timings)], strict=True):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), remark]).rstrip()


def legend(board: BoardUsed, core: Core | None) -> Iterator[str]:
    yield f"JMH on {board.title}{board.pinning and f', {board.pinning}'}."
    yield "The sides took turns. An error is half of the 99.9% confidence interval, over the iterations of all forks."
    if board.emulator:
        yield "The times of an emulated board say nothing about silicon."
    yield from (NOT_MODELLED, core.caveat) if core else ["There is no estimate, for lack of a model of its core."]


def core_of(board: Board) -> Core | None:
    """The one that the board's kernel names, as in `sifive,u74-mc`, if LLVM has a model of it."""
    if board.core_name and not board.emulator:
        with ignoring(BadInput, HarnessError):
            return cores.named(board.core_name.replace(",", "-").removesuffix("-mc"))
    return None


@dataclass(frozen=True)
class Bench:
    """`options` are JMH's."""

    profile: Profile
    sizes: Sequence[int]
    rounds: int
    options: Sequence[str]
    core: Core | None
    folder: Path

    def compare(self, stub: Stub, first: Side, second: Side) -> list[Timing]:
        """The first round proves which flags turn the stub off. Each later one starts with the side that ran last."""
        sizes = operations.sizes_for(stub, self.sizes)
        with ui.progress(f"JMH on the board: {stub.name}", 2 * self.rounds) as update:
            sides, rounds = [], list[list[jmh.Forks]]()
            for side in (first, second):
                proven, forks = self._first_round(stub, side, sizes)
                sides.append(proven)
                rounds.append([forks])
                update(len(sides))
            for number in range(1, self.rounds):
                for place in (1, 0) if number % 2 else (0, 1):
                    rounds[place].append(self._forks(stub, sides[place], sizes))
                    update(sum(map(len, rounds)))
        for side, own in zip(sides, rounds, strict=True):
            if len({forks.called for forks in own}) > 1:
                raise HarnessError(
                    f"{stub.name} ran in only some of the forks of `{side.title}`: give a longer warm-up"
                )
        cycles = [self._cycles(stub, side, sizes) for side in sides]
        return [self._timing(stub, size, sides, rounds, cycles) for size in sizes]

    def _first_round(self, stub: Stub, side: Side, sizes: Sequence[int]) -> tuple[Side, jmh.Forks]:
        if side.is_off:

            def attempt(flags: list[str]) -> tuple[jmh.Forks, list[str]]:
                forks = self._forks(stub, replace(side, flags=tuple(flags)), sizes)
                return forks, [stub.name] if forks.called else []

            forks, flags = off_switches.turned_off([stub], attempt)
            return replace(side, flags=tuple(flags)), forks
        forks = self._forks(stub, side, sizes)
        if stub.name in working_probe(side.target, self.profile, self.folder).variants:
            forks.require_called(stub)
        return side, forks

    def _forks(self, stub: Stub, side: Side, sizes: Sequence[int]) -> jmh.Forks:
        probe = working_probe(side.target, self.profile, self.folder)
        return jmh.run_forks(side.target, self.profile, probe, stub, sizes, side.flags, self.options, self.folder)

    def _cycles(self, stub: Stub, side: Side, sizes: Sequence[int]) -> dict[int, float]:
        """By size. Without an estimate, the times still stand."""
        if self.core is None or side.counted is None:
            return {}
        try:
            found = instruction_counter.measure(side.counted, self.profile, stub, sizes, self.folder, list(side.flags))
            estimates = {size: estimate_cycles(self.core, found[size].trace, self.profile.vlen) for size in sizes}
        except HarnessError as error:
            ui.notice(f"note: no estimate for {stub.name}: {error}")
            return {}
        for reason in {one.reason for one in estimates.values() if not isinstance(one, Estimate)}:
            ui.notice(f"note: no estimate for {stub.name} ({side.title}): {reason}")
        return {size: one.cycles for size, one in estimates.items() if isinstance(one, Estimate)}

    def _timing(
        self,
        stub: Stub,
        size: int,
        sides: Sequence[Side],
        rounds: Sequence[Sequence[jmh.Forks]],
        cycles: Sequence[dict[int, float]],
    ) -> Timing:
        name = scores.name_of(stub.name, size)
        first, second = (
            replace(scores.pooled([one for forks in own for one in forks.scores if one.name == name]), side=side.title)
            for side, own in zip(sides, rounds, strict=True)
        )
        before, after = (own.get(size) for own in cycles)
        is_called, off_by = any(size in own[0].called for own in rounds), " ".join(sides[0].flags)
        return Timing(
            stub.name, size, first, second, is_called, off_by, before / after - 1 if before and after else None
        )
