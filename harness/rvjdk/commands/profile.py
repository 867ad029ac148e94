"""Print a stub's instructions and source, with each one's share of an operation: of its instructions, or its cycles.

examples:
  rvjdk profile --stub updateBytesCRC32 --cpu zba
  rvjdk profile --jdk patched --core p670 --stub counterMode_AESCrypt
  rvjdk profile --jdk patched --cpu vcrypto --stub ghash_processBlocks --bytes 256 --all
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput
from rvjdk.bench import instruction_counter, listing, operations, savings
from rvjdk.commands import core_options, options
from rvjdk.cycles import estimate
from rvjdk.cycles.cores import Core
from rvjdk.intrinsics import registry
from rvjdk.jvm import lines
from rvjdk.jvm.probe import working_probe
from rvjdk.jvm.recent import narrow_sets
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import userstubs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser, backend="system")
    options.add_one_cpu(parser)
    core_options.add(parser)
    options.add_intrinsics(parser)
    parser.add_argument("--stub", metavar="NAME", action="append", default=[], help="the stub, or `core`")
    parser.add_argument(
        "--bytes", metavar="N", type=options.size, default=16384, help="the input's size (default: 16384)"
    )
    parser.add_argument("--all", action="store_true", help="also print the instructions that did not run")


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    if core_options.shows_list(args):
        return 0
    if not args.stub:
        raise BadInput("`rvjdk profile` needs --stub NAME")
    options.load_intrinsics(args)
    stubs = options.crypto_stubs(args.stub, "profile")
    profiles = core_options.with_cores(args, [] if args.cpu is None else [options.one_cpu(args)])
    args.backend = options.counting_backend(args)
    userstubs.vet(stubs)
    cache.root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".profile-", dir=cache.root()) as name:
        cache.hold(Path(name))
        target = options.target_spec(args).target(Path(name), Path(name, "consoles"))
        stubs = narrow_sets(target.jdk, stubs, args.stub)
        for profile, _ in profiles:
            present = working_probe(target.plain, profile, Path(name)).variants
            if absent := [stub for stub in stubs if stub not in present]:
                raise BadInput(f"absent on {profile.name}: {', '.join(absent)}; `rvjdk check` says why")
        for profile, cores in profiles:
            for stub in stubs:
                _show(args, target, profile, cores, stub, Path(name))
        if why := lines.why_none(target.jdk):
            ui.output.print(why)
    ui.output.print(estimate.NOT_MODELLED if any(cores for _, cores in profiles) else savings.NOT_CYCLES)
    return 0


def _show(
    args: argparse.Namespace, target: Target, profile: Profile, cores: Sequence[Core], stub: str, logs: Path
) -> None:
    (size,) = operations.sizes_for(registry.stubs()[stub], [args.bytes])
    measured = instruction_counter.measure(target, profile, registry.stubs()[stub], [size], logs)[size]
    if not measured.in_stub:
        raise BadInput(f"the JDK does not call {stub} for {size:,} bytes: give a larger --bytes")
    total, inside = measured.count.total, measured.in_stub_per_call
    ui.output.print(f"{stub} on {profile.name}, {size:,} bytes: {total:,} instructions, {inside:,} in the stub")
    on_cores = {core: estimate.estimate_cycles(core, measured.trace, profile.vlen, in_detail=True) for core in cores}
    assert measured.stub is not None
    chains = lines.lines_of(target, profile, stub, measured.stub)
    width = ui.output.width if ui.output.is_terminal else None
    shown = listing.lines(measured, size, on_cores, chains, show_all=args.all, width=width)
    ui.output.print("\n".join(shown), end="\n\n")
