"""`rvjdk bench --board`."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput
from rvjdk.bench import on_board
from rvjdk.bench.on_board import Bench, Side, Timing
from rvjdk.commands import core_options, options
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm import boards
from rvjdk.jvm.probe import working_probe
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report.model import BoardUsed, board_used
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs

FORMAT, FILE = 1, "bench-board.json"


def require_sound_options(args: argparse.Namespace) -> None:
    if args.export or args.results or args.score:
        raise BadInput("--board runs JMH there itself: leave out --export, --import and --score")
    if len(args.cpu) > 1 or args.matrix or len(core_options.names(args)) > 1:
        raise BadInput("--board measures one set of flags on one core: give at most one --cpu and one --core")


def run(args: argparse.Namespace, wanted: Sequence[str], logs: Path) -> int:
    asked = core_options.chosen(args)
    spec = options.target_spec(args).built()
    specs = [spec, *([replace(spec, jdk=args.against, source=None)] if args.against else [])]
    sides = [_side(one, logs) for one in specs]
    board, used = sides[0].target.machine.board, board_used(sides[0].target.machine)
    assert board is not None
    assert used is not None
    core = next(iter(asked), None) if args.core else on_board.core_of(board)
    if core:
        counting = (replace(one.under_qemu, backend="system").target(logs, logs / "consoles") for one in specs)
        sides = [replace(side, counted=target) for side, target in zip(sides, counting, strict=True)]
    named = options.catalog(args).select(args.cpu, [])
    profile = boards.fit(sides[0].target, named[0]) if named else board.profile
    stubs = _present(sides, profile, wanted, logs)
    if not args.against:
        sides = [replace(sides[0], title="off", is_off=True), replace(sides[0], title="on")]
    bench = Bench(profile, args.bytes or on_board.SIZES, args.repeat, args.rest, core, logs)
    timings: list[Timing] = []
    try:
        for stub in stubs:
            timings += bench.compare(registry.stubs()[stub], *sides)
    finally:
        if timings:
            _write(timings, used, profile, core, args.out)
    return 0


def _side(spec: TargetSpec, logs: Path) -> Side:
    target = spec.target(logs, logs / "consoles")
    return Side((spec.source.folder.name if spec.source else target.jdk.argument)[-24:], target)


def _present(sides: Sequence[Side], profile: Profile, wanted: Sequence[str], logs: Path) -> list[str]:
    generated: set[str] = set()
    for side in sides:
        own = working_probe(side.target, profile, logs).variants.keys() & set(wanted or registry.default())
        userstubs.require_switches(side.target, own)
        generated |= own
    if absent := [stub for stub in wanted if stub not in generated]:
        ui.notice(f"absent on the board: {', '.join(absent)}")
    if not generated:
        raise BadInput("there is no stub to measure; `rvjdk check --board` says why each is absent")
    return [stub for stub in wanted or registry.default() if stub in generated]


def _write(timings: Sequence[Timing], board: BoardUsed, profile: Profile, core: Core | None, out: Path) -> None:
    content = {"format": FORMAT, "board": msgspec.to_builtins(board), "cpu": profile.spec, "core": core and core.name}
    rows = [timing.to_json() for timing in timings]
    cache.write_atomically(out / FILE, json.dumps({**content, "rows": rows}, indent=1) + "\n")
    lines = [*on_board.table(timings, core), "", *on_board.legend(board, core), f"{FILE} is in {out}"]
    ui.output.print("\n".join(lines))
