"""The figures in docs/figures.md: `stubs` on mutants of every stub, every carry, and `stubs` beside `jtreg`.

Usage: [SEED=N] .venv/bin/python benchmarks/mutation_rates.py [campaign] [carries] [sample]

Without SEED it draws a fresh one, to which no case and no listed reason can have been tuned.
"""

import json
import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

SEED = os.environ.get("SEED") or random.randrange(1000, 1_000_000)
COUNT, SAMPLE = 1000, 130
LEAST_RATE = 0.99
CAMPAIGN = "mutants"
# docs/figures.md describes these. The first has every stub. Half vl is illegal with vector crypto, so it has its own.
CPUS = (
    "max,vlen=128,fill=ones",
    "v256-strict,fill=ones",
    "max,vlen=128,fill=ones,misaligned_scalar=trap,misaligned_vector=trap",
    "half-vl",
    "half-vl,vlen=128",
    "rv64gc,misaligned_scalar=trap",
)
WITH_CARRIES = (
    *("poly1305_processBlocks", "intpoly_montgomeryMult_P256", "intpoly_assign"),
    *("multiplyToLen", "squareToLen", "mulAdd", "montgomeryMultiply", "montgomerySquare"),
    *("bigIntegerLeftShiftWorker", "bigIntegerRightShiftWorker"),
)
REASONS = Path(__file__).with_name("equivalent-mutants.toml")
TITLES = (
    *("mutants", "killed", "proven equivalent", "equal at the proved lengths", "listed as equivalent", "survived"),
    *("killed or equivalent", "or equal at the proved lengths"),
)
Mutants = list[dict[str, Any]]


def mutate(name: str, cpus: tuple[str, ...], *options: object) -> tuple[Mutants, Cost]:
    """It goes on with an earlier run of the same."""
    choice = ["--jdk", "patched", *(f"--cpu={cpu}" for cpu in cpus), "--seed", SEED, *options]
    cost = cost_of([*RVJDK, "mutate", *choice, "--equivalents", REASONS, "--out", OUT / name])
    return json.loads((OUT / name / "mutants.json").read_text())["mutants"], cost


def mutate_afresh(name: str, cpus: tuple[str, ...], *options: object) -> tuple[Mutants, Cost]:
    shutil.rmtree(OUT / name, ignore_errors=True)
    return mutate(name, cpus, *options)


def rate(mutants: Mutants, misses: tuple[str, ...] = ("survived",)) -> float:
    return sum(mutant["outcome"] not in misses for mutant in mutants) / len(mutants)


def figures(mutants: Mutants) -> list[object]:
    counts = Counter(mutant["outcome"] for mutant in mutants)
    proven = sum(mutant["outcome"] == "equivalent" and bool(mutant["proof"]) for mutant in mutants)
    outcomes = counts["killed"], proven, counts["equal-at-lengths"], counts["equivalent"] - proven, counts["survived"]
    rates = rate(mutants, ("survived", "equal-at-lengths")), rate(mutants)
    return [f"{len(mutants):,}", *outcomes, *(f"{one:.1%}" for one in rates)]


def print_by_stub(mutants: Mutants, cost: Cost) -> None:
    stubs = dict.fromkeys(mutant["routine"] for mutant in mutants)
    rows = [[stub, *figures([mutant for mutant in mutants if mutant["routine"] == stub])] for stub in stubs]
    print_table(["stub", *TITLES], [*rows, ["all", *figures(mutants)]])
    print(f"seed {SEED}, {len(stubs)} stubs: {cost}", flush=True)


def campaign() -> None:
    mutants, cost = mutate_afresh(CAMPAIGN, CPUS, "--stub", "crypto", "--count", COUNT)
    print_by_stub(mutants, cost)
    if rate(mutants) < LEAST_RATE:
        sys.exit(f"fewer than {LEAST_RATE:.0%} of the mutants are killed, equivalent or equal at the proved lengths")
    if any(mutant["case"] for mutant in mutants):
        sys.exit("the suite misses a mutant that an input from the prover kills: give its family such a case")


def carries() -> None:
    """On a CPU with fast misaligned access and on one without, since some of these stubs differ between them."""
    mutants, cost = mutate_afresh("carries", CPUS[:2], "--carries", "--stub", ",".join(WITH_CARRIES))
    print_by_stub(mutants, cost)
    if any(mutant["case"] for mutant in mutants):
        sys.exit("the suite misses a carry that an input from the solver reaches: add that to its family's case_files")


def sample() -> None:
    rows = []
    for suite in ("stubs", "jtreg"):
        mutants, cost = mutate_afresh(f"sample-{suite}", ("vcrypto,fill=ones",), "--suite", suite, "--count", SAMPLE)
        rows.append([suite, *figures(mutants), f"{cost.cpu_seconds:,.0f}"])
    print_table(["suite", *TITLES, "CPU-seconds"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (campaign, carries, sample)}
    for name in chosen(parts):
        parts[name]()
