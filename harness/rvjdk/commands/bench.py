"""Measure what each intrinsic saves: in instructions, in cycles on a core, with JMH, or in a program of your own.

examples:
  rvjdk bench --jdk patched --cpu vcrypto --stub counterMode_AESCrypt
  rvjdk bench --jdk patched --core p670 --stub ghash_processBlocks
  rvjdk bench --jdk 26 --against patched --cpu zbc --stub updateBytesCRC32
  rvjdk bench --jmh --stub updateBytesCRC32 -- -f 1 -wi 2 -i 3
  rvjdk bench --board k3 --stub ghash_processBlocks
  rvjdk bench --jmh --export for-the-board        then: rvjdk bench --import for-the-board/results
  rvjdk bench --stub core --score 'Score on crypto.aes: (\\S+)' -- -jar SPECjvm2008.jar crypto.aes

With --jmh or --board, what follows -- goes to JMH. Otherwise that is a Java program to run with the stubs on and off.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput
from rvjdk.bench import jmh, plot, savings, scores, workload
from rvjdk.check import outfolder
from rvjdk.commands import bench_board, core_options, options
from rvjdk.cycles import estimate, llvm
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.probe import Probe, working_probe
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs

FORMAT = 1
_SIZES, _JMH_SIZES = [64, 256, 2048, 16384, 1 << 20], [16384]
_UNDER_QEMU = "These are times under QEMU, which say little about a board. --board runs JMH on one."


@dataclass(frozen=True)
class _Column:
    name: str
    target: Target
    profile: Profile
    probe: Probe
    stubs: list[str]
    cores: list[Core]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_board(parser, "run JMH on this board")
    options.add_profile_choice(parser)
    core_options.add(parser)
    options.add_intrinsics(parser)
    add = parser.add_argument
    add("--against", metavar="JDK", help="measure this JDK too")
    add(
        "--stub",
        metavar="NAME",
        action="append",
        default=[],
        help="only this stub, or `core` (default: all that the JDK has)",
    )
    add(
        "--bytes",
        metavar="N",
        type=options.size,
        action="append",
        help="an input size (default: 64 to 1 MiB; JMH: 16 KiB; a board: 64, 1 KiB and 16 KiB)",
    )
    add("--jmh", action="store_true", help="run JMH in place of counting instructions")
    add("--export", metavar="DIR", type=options.path, help="write JMH's jar and a script for a board")
    add("--import", metavar="PATH", dest="results", type=options.path, help="show JMH's JSON from a board")
    add("--score", metavar="REGEX", help="captures the score in your program's output (default: runs an hour)")
    add(
        "--repeat",
        metavar="N",
        type=int,
        default=3,
        help="how often your program, or JMH on a board, runs each way (default: 3)",
    )
    add(
        "--out",
        metavar="DIR",
        type=options.path,
        default=outfolder.DEFAULT,
        help="the folder for bench.json, bench.svg and logs",
    )
    add("-j", "--jobs", metavar="N", type=int, default=len(os.sched_getaffinity(0)), help="how many counts run at once")


def run(args: argparse.Namespace) -> int:
    if core_options.shows_list(args):
        return 0
    if options.board(args):
        bench_board.require_sound_options(args)
    elif args.jmh or args.rest or args.export or args.results:
        if set(core_options.names(args)) - {"none"}:
            raise BadInput("--core does not go with --jmh, --export, --import or a program: those measure times")
        args.core = ["none"]
    options.load_intrinsics(args)
    wanted, pattern = options.crypto_stubs(args.stub, "bench"), _pattern(args.score)
    if min(args.jobs, args.repeat) < 1:
        raise BadInput("-j and --repeat must be above 0")
    if args.results:
        return _show(scores.table(scores.from_jmh(args.results)))
    userstubs.vet(wanted or registry.default())
    if args.export:
        jmh.export([registry.stubs()[name] for name in wanted or registry.default()], args.bytes or _SIZES, args.export)
        return _show([f"Copy {args.export} to the board, and run `sh run.sh` in it."])
    if options.board(args):
        return bench_board.run(args, wanted, _new_logs(args.out))
    is_timed = bool(args.jmh or args.rest)
    if is_timed and args.backend == "system":
        raise BadInput("times are taken in user mode only")
    args.backend = "user" if is_timed else options.counting_backend(args)
    spec = options.target_spec(args)
    logs = _new_logs(args.out)
    columns = _columns(args, spec, wanted, logs)
    if not is_timed:
        return _count(args, columns, logs)
    found = []
    for number, column in enumerate(columns):
        own = _timed(args, column, pattern, logs / str(number))
        found += [replace(score, name=f"{score.name} on {column.name}") for score in own]
    return _show([*scores.table(found), _UNDER_QEMU])


def _new_logs(out: Path) -> Path:
    (out / "bench-logs").mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=out.resolve() / "bench-logs"))


def _pattern(text: str | None) -> re.Pattern[str] | None:
    try:
        pattern = None if text is None else re.compile(text)
    except re.error as error:
        raise BadInput(f"--score is not a regular expression: {error}") from error
    if pattern and pattern.groups != 1:
        raise BadInput("--score needs one group, in parentheses, around the number")
    return pattern


def _columns(args: argparse.Namespace, spec: TargetSpec, wanted: list[str], logs: Path) -> list[_Column]:
    profiles = core_options.with_cores(args, options.catalog(args).select(args.cpu, args.matrix))
    columns = []
    for side in [spec, *([replace(spec, jdk=args.against, source=None)] if args.against else [])]:
        target = side.target(logs, logs / "consoles")
        title = side.source.folder.name if side.source else target.jdk.argument
        for profile, cores in profiles:
            found = working_probe(target.plain, profile, logs)
            name = f"{title[-24:]} {profile.name}" if args.against else profile.name
            stubs = [stub for stub in wanted or registry.default() if stub in found.variants]
            userstubs.require_switches(target, stubs)
            if absent := [stub for stub in wanted if stub not in stubs]:
                ui.notice(f"absent on {name}: {', '.join(absent)}")
            columns += [_Column(name, target, profile, found, stubs, cores)] if stubs else []
    if not columns:
        raise BadInput("there is no stub to measure; `rvjdk check` says why each is absent")
    return columns


def _count(args: argparse.Namespace, columns: list[_Column], logs: Path) -> int:
    guestcode.classes()
    sizes = sorted(set(args.bytes or _SIZES))
    work = [(one.target, one.profile, one.name, stub, sizes, one.cores) for one in columns for stub in one.stubs]
    rows: list[savings.Row] = []
    try:
        with (
            ThreadPool(args.jobs) as pool,
            ui.progress(f"Counting {ui.counted(len(work), 'stub')}", len(work)) as update,
        ):
            for done, own in enumerate(pool.imap(lambda task: savings.rows(*task, logs), work), 1):
                rows += own
                update(done)
    finally:
        if rows:
            _write(rows, args.out)
    return 0


def _write(rows: list[savings.Row], out: Path) -> None:
    content: dict[str, object] = {"format": FORMAT, "note": savings.NOT_CYCLES}
    lines = [*savings.table(rows), "", savings.NOT_CYCLES]
    if any(row.cores for row in rows):
        content |= {"cycles_note": estimate.NOT_MODELLED, "llvm": llvm.version()}
        lines += [*savings.cycle_table(rows), "", estimate.NOT_MODELLED]
    content["rows"] = [msgspec.structs.replace(row, column="") for row in rows]
    # msgspec's own encoder refuses a JDK's path that is not UTF-8.
    cache.write_atomically(out / "bench.json", json.dumps(msgspec.to_builtins(content), indent=1) + "\n")
    plot.write(rows, out / "bench.svg")
    _show([*lines, f"bench.json and bench.svg are in {out}"])


def _timed(
    args: argparse.Namespace, column: _Column, pattern: re.Pattern[str] | None, logs: Path
) -> list[scores.Score]:
    where = (column.target, column.profile, column.probe)
    if not args.jmh:
        found, used = workload.run(*where, column.stubs, args.rest, pattern, args.repeat, logs)
        ui.notice(f"On {column.name} the program ran {', '.join(used)}, and none of them when off.")
        return found
    found = []
    for stub in column.stubs:
        ui.notice(f"JMH: {stub} on {column.name} ...")
        found += jmh.run(*where, registry.stubs()[stub], args.bytes or _JMH_SIZES, args.rest, logs)
    return found


def _show(lines: Iterable[str]) -> int:
    for line in lines:
        ui.output.print(line)
    return 0
