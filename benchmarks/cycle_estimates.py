"""The tables in docs/cycles.md: estimates beside boards, and the series beside JDK 28-ea and the cores' limits.

Usage: .venv/bin/python benchmarks/cycle_estimates.py [boards] [upstream] [series] [planted] [cost]
"""

import copy
import difflib
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

from rvjdk.base import resources
from rvjdk.base.errors import HarnessError
from rvjdk.bench import instruction_counter, operations, savings
from rvjdk.cycles import cores, estimate
from rvjdk.intrinsics import Benchmark, Stub, registry
from rvjdk.jvm.probe import working_probe
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import jdk
from rvjdk.tools.build import builder, patches, tree

CRC32, CRC32C, POLY1305 = "updateBytesCRC32", "updateBytesCRC32C", "poly1305_processBlocks"
LARGE, HERTZ = 16384, 1.5e9
# With the VisionFive 2's own slow misaligned access, the JDK turns its CRC32 stub off.
U74 = "visionfive2,misaligned_scalar=fast"
# From Arseny Bochkarev's 2024 work: operations a second on a VisionFive 2, and the gain from the stub, by size.
RATES = {
    (CRC32, "on"): {64: 4_415_000, 256: 1_450_000, 2048: 192_400, LARGE: 24_210},
    (CRC32, "off"): {64: 1_391_000, 256: 805_300, 2048: 169_600, LARGE: 22_620},
    (CRC32C, "off"): {64: 3_198_000, 256: 1_212_000, 2048: 180_700, LARGE: 22_750},
}
TAG_RATES = {64: 473_500, 256: 400_500, LARGE: 31_680}
GAINS = {
    CRC32: {64: 3.18, 256: 1.80, 2048: 1.13, LARGE: 1.07, 2 << 20: 1.04},
    CRC32C: {64: 1.40, 256: 1.20, 2048: 1.07, LARGE: 1.06, 2 << 20: 1.05},
}
ZBA_GAIN = 1.08
# From OpenJDK's review #20026, on a Banana Pi F3.
BASE64_GAIN, BASE64_BYTES = 3.9, 20_000
# The P670 model's cycles for 16 bytes with AES-128, if VEXQ0 did only the rounds and the products.
LIMITS = {"counterMode_AESCrypt": 10, "ghash_processBlocks": 1, "galoisCounterMode_AESCrypt": 11}
Row = dict[str, Any]


def bench(release: str, cpu: str, stubs: Sequence[str], sizes: Sequence[int], *more: str) -> list[Row]:
    out = OUT / "cycles"
    arguments = ["--jdk", release, "--cpu", cpu, "--stub", ",".join(stubs), *(f"--bytes={n}" for n in sizes), *more]
    cost_of([*RVJDK, "bench", "--qemu", "strict", *arguments, "--out", out])
    return list(json.loads((out / "bench.json").read_text())["rows"])


def cycles(row: Row, side: str = "on") -> int:
    return int(row["cores"][0][side]["cycles"])


def only_on(
    release: str, cpu: str, core: str, stub: Stub, sizes: Sequence[int], flags: Sequence[str] = ()
) -> dict[int, tuple[float, int]]:
    """Cycles and instructions with the stub on, by size."""
    logs, profile = OUT.absolute() / "cycles", Catalog().cpu(cpu)
    logs.mkdir(parents=True, exist_ok=True)
    target, found = TargetSpec(release, qemu="strict").target(logs, logs), {}
    for size, one in instruction_counter.measure(target, profile, stub, sizes, logs, flags).items():
        figure = estimate.estimate_cycles(cores.named(core), one.trace, profile.vlen)
        if isinstance(figure, estimate.NoFigure):
            raise HarnessError(f"no figure for {stub.name} on {cpu}: {figure.reason}")
        if not one.in_stub or one.interpreted > savings.MOST_INTERPRETED * one.count.total:
            raise HarnessError(f"{stub.name} did not run on {cpu}, or the interpreter did ({one.interpreted})")
        found[size] = figure.cycles, one.count.total
    return found


def beside(title: str, size: int, board: float, ours: float, counted: float) -> list[str]:
    style = ",.0f" if board > 100 else ".2f"
    guesses = (f"{value:{style}} ({value / board - 1:+.0%})" for value in (ours, counted))
    return [title, f"{size:,}", f"{board:{style}}", *guesses]


def boards() -> Iterator[str]:
    rows = {(row["routine"], row["bytes"]): row for row in bench("patched", U74, list(GAINS), list(GAINS[CRC32]))}
    times: list[tuple[str, int, float, float, int]] = [
        (f"{stub}, {side}", size, HERTZ / rate, cycles(rows[stub, size], side), rows[stub, size][side])
        for (stub, side), rates in RATES.items()
        for size, rate in rates.items()
    ]
    whole = copy.copy(registry.stubs()[POLY1305])
    whole.benchmark = Benchmark("tag:Poly1305")
    # The key's set-up calls far into the class library.
    tags = only_on("26", U74, "u74", whole, list(TAG_RATES), ["-XX:CompileThreshold=500"])
    times += [("Poly1305, key to tag", size, HERTZ / rate, *tags[size]) for size, rate in TAG_RATES.items()]
    print_table(["U74", "bytes", "cycles on the board", "estimate", "instructions"], [beside(*one) for one in times])
    yield from (
        f"{title} is out at {n} bytes" for title, n, board, ours, _ in times if n >= 256 and abs(ours / board - 1) > 0.3
    )

    gains = [(f"U74, {stub}", gain, rows[stub, size]) for stub, own in GAINS.items() for size, gain in own.items()]
    (decoding,) = bench("26", "bpi-f3", ["base64_decodeBlock"], [BASE64_BYTES])
    gains.append(("X60, Base64 decoding", BASE64_GAIN, decoding))
    table = [beside(title, r["bytes"], gain, r["cores"][0]["ratio"], r["off"] / r["on"]) for title, gain, r in gains]
    without, with_zba = (only_on("26", cpu, "u74", registry.stubs()[POLY1305], [64])[64] for cpu in ("rv64gc", "zba"))
    table.append(beside("U74, Poly1305 from Zba", 64, ZBA_GAIN, without[0] / with_zba[0], without[1] / with_zba[1]))
    for row in bench("26", "bpi-f3", ["chacha20Block"], [256, LARGE]):
        ratio = row["cores"][0]["ratio"]
        table.append(["X60, ChaCha20", f"{row['bytes']:,}", "a gain", f"{ratio:.2f}", f"{row['off'] / row['on']:.2f}"])
        yield from ["ChaCha20 loses on the X60"] * (ratio <= 1)
    print_table(["gain", "bytes", "on the board", "estimate", "by instructions"], table)
    if not 1 / 1.5 < decoding["cores"][0]["ratio"] / BASE64_GAIN < 1.5:
        yield "Base64 decoding is out on the X60"


def stubs_of(release: str, cpu: str) -> list[str]:
    target = TargetSpec(release).target(OUT.absolute(), OUT.absolute())
    return [name for name in registry.default() if name in working_probe(target, Catalog().cpu(cpu), OUT).variants]


def large(release: str, core: str, name: str) -> int:
    stub = registry.stubs()[name]
    (size,) = operations.sizes_for(stub, [LARGE])
    return round(only_on(release, core_cpu(core), core, stub, [size])[size][0])


def core_cpu(core: str) -> str:
    return cores.named(core).profile.name


def upstream() -> Iterator[str]:
    shared = [name for name in stubs_of("patched", "p670") if name in stubs_of("28", "p670")]
    with ThreadPool() as pool:
        ours, theirs = (
            pool.starmap(large, [(release, "p670", name) for name in shared]) for release in ("patched", "28")
        )
    table = []
    for name, own, other in zip(shared, ours, theirs, strict=True):
        limit = LIMITS.get(name, 0) * LARGE // 16
        table.append([name, f"{own:,}", f"{other:,}", f"{own / other - 1:+.1%}", f"{limit:,}" if limit else ""])
        yield from [f"{name} is slower than JDK 28-ea's"] * (own > other)
        yield from [f"{name} is far from the limit"] * (0 < 1.5 * limit < own)
    print_table(["P670", "the series", "JDK 28-ea", "difference", "limit"], table)


def series() -> Iterator[str]:
    """The stubs that the series adds, on the in-order cores."""
    table = []
    for core in ("u74", "x60"):
        cpu = core_cpu(core)
        added = [name for name in stubs_of("patched", cpu) if name == CRC32 or name not in stubs_of("26", cpu)]
        for row in bench("patched", cpu, added, [LARGE]):
            ratio = row["cores"][0]["ratio"]
            without = [f"{cycles(row, 'off'):,}", f"{ratio:.2f}"] if ratio else ["no figure", ""]
            table.append([row["routine"], core, f"{cycles(row):,}", *without])
            yield from [f"{row['routine']} loses on the {core}"] * bool(ratio and ratio < 1)
    print_table(["stub", "core", "on", "off", "off / on"], table)


def planted() -> Iterator[str]:
    """Two JDKs with eight more multiplications in Poly1305's loop, which wait for each other in only one."""
    file, anchor = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp", "      __ subi(length, length, BLOCK_LENGTH);\n"
    stock = tree.stock(builder.RELEASE, jdk.resolve(str(builder.RELEASE)).source_version)
    old = patches.apply(stock, patches.series(resources.data_folder("jdk-patches"))).read(file).decode()
    found = []
    for source in ("length", "t1"):
        new = old.replace(anchor, f"      __ mul(t1, {source}, length);\n" * 8 + anchor)
        patch = OUT / "planted.patch"
        patch.write_text(
            "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{file}", f"b/{file}"))
        )
        home = subprocess.check_output([*RVJDK, "build-jdk", "--patch", patch], text=True).strip()
        found += [only_on(home, U74, "u74", registry.stubs()[POLY1305], [LARGE])[LARGE]]
        print(f"mul t1, {source}, length: {found[-1][0]:,.0f} cycles, {found[-1][1]:,} instructions", flush=True)
    (free, free_count), (chained, chained_count) = found
    yield from ["the planted chain does not show"] * (chained <= 1.1 * free or free_count != chained_count)


def cost() -> Iterator[str]:
    """At all the default sizes, up to 1 MiB. The strict QEMU is the quicker way to count, so it is the harder test."""
    command = [*RVJDK, "bench", "--qemu", "strict", "--jdk", "patched", "--cpu", "p670", "--out", OUT / "cycles"]
    command += ["--stub", f"{CRC32},{POLY1305},counterMode_AESCrypt,aescrypt_encryptBlock"]
    without, with_core = (cost_of([*command, "--core", core]) for core in ("none", "p670"))
    print(f"bench: {without}\nbench --core: {with_core}", flush=True)
    yield from ["--core more than doubles the time"] * (with_core.seconds > 2 * without.seconds)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (boards, upstream, series, planted, cost)}
    sys.exit("\n".join([problem for name in chosen(parts) for problem in parts[name]()]) or 0)
