"""A review's work on a board: the checks of the changed stubs, and JMH with the base against the new JDK."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base.errors import RvjdkError
from rvjdk.base.log import swallowed
from rvjdk.bench import on_board as timed
from rvjdk.bench.on_board import Bench, Timing
from rvjdk.check.auto import on_board as variants
from rvjdk.check.auto.choice import Selections
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm.target import Target
from rvjdk.machines.board import connection
from rvjdk.machines.board.description import Board
from rvjdk.report import gate
from rvjdk.report.diff import Diff, diff
from rvjdk.report.model import BoardUsed, board_used, results_of
from rvjdk.request import Request
from rvjdk.review import checks, code_diff
from rvjdk.review.checks import Checks, Side
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

SIDES = ("base", "new JDK")
# Two checks may run at once, and OpenSSH allows ten sessions on a connection.
_MOST_WORKERS = 4
_NEEDS_NO_BOARD = Trait.JUDGES_FLAGS | Trait.PROVES


@dataclass
class OnBoard:
    """The first three are what was asked for. Without `cores`, the board's own core has the estimate."""

    destination: str
    jmh_options: Sequence[str] = ()
    cores: Sequence[Core] | None = None
    used: BoardUsed | None = None
    core: Core | None = None
    checks: Checks = field(default_factory=Checks)
    diff: Diff = field(default_factory=Diff)
    timings: list[Timing] = field(default_factory=list)
    out_of_reach: list[str] = field(default_factory=list)
    """The changed stubs whose changed code no flags bring about on this board."""
    is_useless: bool = False
    """Whether that is all of them."""
    error: str = ""

    @property
    def is_incomplete(self) -> bool:
        return self.is_useless or not all(report.is_complete for report in self.checks.heads)

    @property
    def losses(self) -> dict[str, list[int]]:
        """By stub: the sizes at which the new JDK is slower by more than the errors."""
        lost = (timing for timing in self.timings if timing.is_loss)
        return {stub: [one.size for one in own] for stub, own in itertools.groupby(lost, lambda timing: timing.stub)}


def test_and_measure(
    found: OnBoard, request: Request, emulated: tuple[Context, Context], changed: Sequence[str], folder: Path
) -> None:
    """Fills in `found`. With no `changed` stub, all are tested. A lost board takes nothing from the rest."""
    try:
        suites = tuple(suite for suite in request.suites if not has_trait(suite, _NEEDS_NO_BOARD))
        request = replace(request, target=request.target.on_board(found.destination), suites=suites)
        request = replace(request, workers=min(request.workers, _MOST_WORKERS))
        specs = (side.spec.on_board(found.destination) for side in emulated)
        base, head = (Context.start(spec, folder / "jmh", seed=request.seed) for spec in specs)
        board, found.used = connection.connect(found.destination)[1], board_used(head.target.machine)
        sides = Side(base, request, folder / "base-board"), Side(head, request, folder / "head-board")
        _test(found, board, sides, emulated, changed)
        _measure(found, board, (base, head), emulated, changed)
    except RvjdkError as error:
        swallowed(error)
        found.error = str(error)


def _select_tests(head: Side, board: Board, changed: Sequence[str]) -> Selections:
    """Upstream's tests run on the board's own CPU alone."""
    request = head.request
    ours = [suite for suite in request.suites if not has_trait(suite, Trait.RUNS_UPSTREAM_TESTS)]
    stubs = changed or [stub for stub in request.chosen_stubs if not registry.is_library(stub)]
    suites = request.suites if request.upstream.from_groups else ours
    selections = {board.profile: set(itertools.product(suites, stubs))}
    if changed:
        others = variants.choose_profiles(replace(request, stubs=tuple(changed)), head.context, board)
        selections |= {cpu: {pair for pair in pairs if pair[0] in ours} for cpu, pairs in others.selections.items()}
    return selections


def _test(
    found: OnBoard, board: Board, sides: tuple[Side, Side], emulated: tuple[Context, Context], changed: Sequence[str]
) -> None:
    selections = _select_tests(sides[1], board, changed)
    found.checks = checks.check_both(*sides, selections, changed)
    heads = [
        replace(report, results=[result for result in report.results if result not in found.checks.unrepeated])
        for report in found.checks.heads
    ]
    found.diff = diff(found.checks.bases, heads)
    judged = {(result.profile, result.routine) for result in results_of(heads) if gate.is_judged(result)}
    found.out_of_reach = [
        stub
        for stub in changed
        if not any((cpu.name, stub) in judged and code_diff.differs(*emulated, cpu, stub) for cpu in selections)
    ]
    found.is_useless = not judged or (bool(changed) and len(found.out_of_reach) == len(changed))


def _measure(
    found: OnBoard,
    board: Board,
    both: tuple[Context, Context],
    emulated: tuple[Context, Context],
    changed: Sequence[str],
) -> None:
    """The speed of a stub that broke is of no interest."""
    found.core = timed.core_of(board) if found.cores is None else next(iter(found.cores), None)
    broken = {result.routine for result in found.diff.broke}
    logs = both[1].logs
    sides = [
        timed.Side(title, side.target, _if_it_counts(twin))
        for title, side, twin in zip(SIDES, both, emulated, strict=True)
    ]
    bench = Bench(board.profile, timed.SIZES, timed.ROUNDS, found.jmh_options, found.core, logs)
    for stub in map(registry.stubs().__getitem__, changed):
        is_new_here = code_diff.differs(*emulated, board.profile, stub.name)
        if is_new_here and stub.name not in broken and (stub.benchmark or stub.java):
            found.timings += bench.compare(stub, *sides)


def _if_it_counts(side: Context) -> Target | None:
    return side.target if side.target.machine.emulator.is_strict else None
