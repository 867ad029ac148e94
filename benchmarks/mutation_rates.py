"""The kill rates in docs/figures.md: `stubs` on all mutants, and `stubs` beside `jtreg` on a sample of them.

Usage: .venv/bin/python benchmarks/mutation_rates.py [campaign] [sample]
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from running import OUT, RVJDK, Cost, chosen, cost_of, print_table

SEED, COUNT, SAMPLE = 7, 1040, 130
LEAST_RATE = 0.98
TRAPPING = "misaligned_scalar=trap,misaligned_vector=trap"
# docs/figures.md describes these. The sample is the first CPU's first mutants of each stub.
CPUS = (
    "vcrypto,fill=ones,half_vl=on",
    f"vcrypto,fill=ones,{TRAPPING}",
    f"rv64gcv_zba_zbb_zbc_zvkned_zvkg,vlen=256,fill=ones,half_vl=on,{TRAPPING}",
    "rv64gc,misaligned_scalar=trap",
)
REASONS = Path(__file__).with_name("equivalent-mutants.toml")
TITLES = ("mutants", "killed", "equivalent", "survived", "of all", "of those not equivalent")
Mutants = list[dict[str, Any]]


def mutate(name: str, suite: str, count: int, cpus: tuple[str, ...]) -> tuple[Mutants, Cost]:
    # An earlier run would be resumed, and cost nothing.
    shutil.rmtree(OUT / name, ignore_errors=True)
    choice = ["--jdk", "patched", *(f"--cpu={cpu}" for cpu in cpus), "--count", count, "--seed", SEED]
    cost = cost_of([*RVJDK, "mutate", *choice, "--suite", suite, "--equivalents", REASONS, "--out", OUT / name])
    return json.loads((OUT / name / "mutants.json").read_text())["mutants"], cost


def rate(mutants: Mutants) -> float:
    counts = Counter(mutant["outcome"] for mutant in mutants)
    return counts["killed"] / (counts["killed"] + counts["survived"])


def figures(mutants: Mutants) -> list[object]:
    counts = Counter(mutant["outcome"] for mutant in mutants)
    rates = f"{counts['killed'] / len(mutants):.1%}", f"{rate(mutants):.1%}"
    return [f"{len(mutants):,}", counts["killed"], counts["equivalent"], counts["survived"], *rates]


def campaign() -> None:
    mutants, cost = mutate("mutants", "stubs", COUNT, CPUS)
    stubs = dict.fromkeys(mutant["stub"] for mutant in mutants)
    rows = [[stub, *figures([mutant for mutant in mutants if mutant["stub"] == stub])] for stub in stubs]
    print_table(["stub", *TITLES], [*rows, ["all", *figures(mutants)]])
    print(cost, flush=True)
    if rate(mutants) < LEAST_RATE:
        sys.exit(f"the kill rate is below {LEAST_RATE:.0%}; a new build's survivors may lack their reasons")


def sample() -> None:
    runs = {suite: mutate(f"sample-{suite}", suite, SAMPLE, CPUS[:1]) for suite in ("stubs", "jtreg")}
    rows = [[suite, *figures(mutants), f"{cost.cpu_seconds:,.0f}"] for suite, (mutants, cost) in runs.items()]
    print_table(["suite", *TITLES, "CPU-seconds"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (campaign, sample)}
    for name in chosen(parts):
        parts[name]()
