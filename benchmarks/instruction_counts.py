"""The instruction counts and JMH scores in docs/figures.md. It fails if a stub of the series saves nothing.

Usage: .venv/bin/python benchmarks/instruction_counts.py [series] [arithmetic] [stock] [boards] [jmh]
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

from rvjdk.bench.savings import MOST_INTERPRETED
from rvjdk.intrinsics import registry

SIZES = (64, 256, 2048, 16384, 1 << 20)
SIZE_TITLES = ("64 B", "256 B", "2 KiB", "16 KiB", "1 MiB")
CRC32, CRC32C, ADLER32 = "updateBytesCRC32", "updateBytesCRC32C", "updateBytesAdler32"
POLY1305, GHASH, CHACHA20 = "poly1305_processBlocks", "ghash_processBlocks", "chacha20Block"
CTR, GCM = "counterMode_AESCrypt", "galoisCounterMode_AESCrypt"
BLOCKS = ["aescrypt_encryptBlock", "aescrypt_decryptBlock"]
MODES = [f"{mode}_{way}cryptAESCrypt" for mode in ("electronicCodeBook", "cipherBlockChaining") for way in ("en", "de")]
# The JDK first calls the GCM stub at 512 bytes.
GCM_SIZES = (512, 2048, 16384, 1 << 20)

# A CPU for each method in docs/patches.md.
SERIES = {
    "rv64gc": [CRC32C],
    "zbc": [CRC32, CRC32C],
    "rv64gcv_zbc_zvbc": [CRC32],
    "vcrypto": [CRC32C, GHASH, *BLOCKS, *MODES, CTR, GCM],
    "rv64gcv_zvkned_zvkg": [GHASH, BLOCKS[0], CTR, GCM],
}
# These take one size each, except that SHA-3 takes any and is measured on 2 KiB.
ARITHMETIC = ("sha3_", "double_keccak", "kyber", "dilithium", "intpoly_")
# Where the series puts a stub in the place of one that JDK 26 has.
REPLACED = {"zbc": [CRC32], "rv64gcv_zbc_zvbc": [CRC32], "zvkn": BLOCKS}
# The boards whose cores LLVM has no model of. cycle_estimates.py has the others.
BOARDS = {
    "k230": [ADLER32],
    "rvb-ice": [POLY1305],
}
JMH = [ADLER32, CRC32, CRC32C, POLY1305, CHACHA20, GHASH, *MODES, CTR, GCM]
Rows = list[dict[str, Any]]


def count(name: str, cpu: str, stub: str, sizes: Sequence[int], *more: str) -> Rows:
    out = OUT / name / f"{cpu}-{stub.partition(',')[0]}"
    arguments = ["--jdk", "patched", "--cpu", cpu, "--stub", stub, *(f"--bytes={size}" for size in sizes), *more]
    cost_of([*RVJDK, "bench", "--qemu", "strict", "--core", "none", *arguments, "--out", out])
    rows = list(json.loads((out / "bench.json").read_text())["rows"])
    if cold := [row["routine"] for row in rows if row["off_parts"]["interpreted"] > row["off"] * MOST_INTERPRETED]:
        sys.exit(f"without {cold[0]}, the interpreter ran, which would flatter the stub")
    return rows


def each(cpus: dict[str, list[str]]) -> list[tuple[str, str]]:
    return [(stub, cpu) for cpu, stubs in cpus.items() for stub in stubs]


def series() -> list[str]:
    table, losses = [], []
    for stub, cpu in sorted(each(SERIES), key=lambda pair: pair[0].lower()):
        rows = count("series", cpu, stub, GCM_SIZES if stub == GCM else SIZES[1:])
        table.append([stub, cpu, *(f"{row['on']:,} / {row['off']:,}" for row in rows)])
        losses += [f"{stub} on {cpu} at {row['bytes']} bytes" for row in rows if row["on"] >= row["off"]]
    print_table(["stub", "CPU", *SIZE_TITLES[1:]], table)
    return losses


def arithmetic() -> list[str]:
    """At VLEN 128, where a vector stub saves the least."""
    stubs = [name for name, stub in registry.built_in().items() if name.startswith(ARITHMETIC) and not stub.since]
    rows = count("arithmetic", "rv64gcv_zba_zbb", ",".join(stubs), [2048])
    table = [[r["routine"], r["bytes"], f"{r['on']:,}", f"{r['off']:,}", f"{r['off'] / r['on']:.1f}"] for r in rows]
    print_table(["stub", "bytes", "on", "off", "off / on"], table)
    return [row["routine"] for row in rows if row["on"] >= row["off"] or not row["in_stub"]]


def stock() -> list[str]:
    table, losses = [], []
    for stub, cpu in each(REPLACED):
        rows = count("stock", cpu, stub, SIZES[1:4], "--against", "26")
        pairs = list(zip(*([row for row in rows if row["jdk"] == jdk] for jdk in ("patched", "26")), strict=True))
        table.append([stub, cpu, *(f"{ours['on']:,} / {theirs['on']:,}" for ours, theirs in pairs)])
        losses += [f"{stub} on {cpu} at {a['bytes']} bytes, against JDK 26" for a, b in pairs if a["on"] >= b["on"]]
    print_table(["stub", "CPU", *SIZE_TITLES[1:4]], table)
    return losses


def boards() -> list[str]:
    table = []
    for stub, cpu in each(BOARDS):
        table.append([stub, cpu, *(f"{row['off'] / row['on']:.2f}" for row in count("boards", cpu, stub, SIZES))])
    print_table(["stub", "CPU", *SIZE_TITLES], table)
    return []


def jmh() -> list[str]:
    # ChaCha20's stub needs VLEN 256.
    target = ["--jdk", "patched", "--cpu", "vcrypto,vlen=256", "--stub", ",".join(JMH)]
    subprocess.run([*RVJDK, "bench", "--jmh", *target, "--out", OUT / "jmh"], check=True)
    return []


if __name__ == "__main__":
    parts = {part.__name__: part for part in (series, arithmetic, stock, boards, jmh)}
    if losses := [loss for name in chosen(parts) for loss in parts[name]()]:
        sys.exit("\n".join(["no saving:", *losses]))
