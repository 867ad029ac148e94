"""Print a stub's disassembly with each instruction's share of the instructions that one operation executes.

examples:
  rvjdk profile --stub updateBytesCRC32 --cpu zba
  rvjdk profile --jdk patched --cpu vcrypto --stub ghash_processBlocks --bytes 256 --all
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput
from rvjdk.bench import counting, operations, savings
from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.jvm.probe import working_probe
from rvjdk.suites import userstubs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser, backend="system")
    options.add_one_cpu(parser)
    options.add_intrinsics(parser)
    parser.add_argument("--stub", metavar="NAME", action="append", required=True, help="the stub, or `core`")
    parser.add_argument(
        "--bytes", metavar="N", type=options.size, default=16384, help="the input's size (default: 16384)"
    )
    parser.add_argument("--all", action="store_true", help="also print the instructions that did not run")


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    options.load_intrinsics(args)
    stubs, profile = options.crypto_stubs(args.stub, "profile"), options.one_cpu(args)
    args.backend = options.counting_backend(args)
    userstubs.vet(stubs)
    cache.root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".profile-", dir=cache.root()) as name:
        target = options.target_spec(args).target(Path(name), Path(name, "consoles"))
        if absent := [stub for stub in stubs if stub not in working_probe(target.plain, profile, Path(name)).variants]:
            raise BadInput(f"absent on {profile.name}: {', '.join(absent)}; `rvjdk check` says why")
        for stub in stubs:
            (size,) = operations.sizes_for(registry.stubs()[stub], [args.bytes])
            measured = counting.measure(target, profile, registry.stubs()[stub], [size], Path(name))[size]
            if not measured.in_stub:
                raise BadInput(f"the JDK does not call {stub} for {size:,} bytes: give a larger --bytes")
            total, inside = measured.count.total, measured.in_stub_per_call
            ui.output.print(f"{stub} on {profile.name}, {size:,} bytes: {total:,} instructions, {inside:,} in the stub")
            ui.output.print("\n".join(_listing(measured, show_all=args.all)), end="\n\n")
    ui.output.print(savings.NOT_CYCLES)
    return 0


def _listing(measured: counting.Measurement, *, show_all: bool) -> Iterator[str]:
    assert measured.stub is not None
    code, runs = measured.stub, measured.in_stub
    total = measured.count.total * measured.calls
    yield f"{'share':>7} {'times':>9}{f' in {measured.calls} calls' if measured.calls > 1 else ''}"
    offsets = sorted(code.flow.instructions.keys() | runs.keys())
    for has_run, group in itertools.groupby(offsets, runs.__contains__):
        members = list(group)
        if not has_run and not show_all:
            yield f"{'':19}... {ui.counted(len(members), 'instruction')} not run"
        for offset in members if has_run or show_all else ():
            share = f"{runs[offset] / total:7.2%} {runs[offset]:9,}" if has_run else ""
            yield f"{share:17}  {code.instruction(offset)}"
