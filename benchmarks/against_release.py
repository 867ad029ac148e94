"""This checkout beside an earlier one: verdicts and times on the stubs that both know.

Usage: EARLIER=CHECKOUT .venv/bin/python benchmarks/against_release.py [NAME...]

That checkout needs its `make setup`. Both check this one's patched JDK, with their cases already in the cache.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

MOST_RATIO_ON_ONE_PROFILE = 1.5
ROUNDS_ON_ONE_PROFILE = 3
# The first release's `quick`.
QUICK = "zvkn rv64gc visionfive2 zbc v128-ones v256-half v256-strict v512-norvc v1024-ones detect"
CHECKS = {
    "one-profile": ("patched", "max,vlen=256", "stubs"),
    "quick": ("26", QUICK, "stubs,api"),
    "patched-quick": ("patched", QUICK, "stubs,api"),
}
FIELDS = ("routine", "profile", "suite", "test", "verdict", "kind", "defect")
Verdicts = set[tuple[str, ...]]


def check(command: list[object], out: Path, rounds: int) -> tuple[Cost, Verdicts]:
    # A first run on one CPU fills the cache.
    cost_of([*command, "--out", out, "--", "-k", "zvkn or max"])
    costs = sorted((cost_of([*command, "--out", out]) for _ in range(rounds)), key=lambda cost: cost.seconds)
    results = json.loads((out / "report.json").read_text())["results"]
    return costs[rounds // 2], {tuple(str(result[field]) for field in FIELDS) for result in results}


def compare(name: str, earlier: Path, patched: str) -> list[str]:
    """Prints the costs, and returns what is amiss."""
    jdk, cpus, suites = CHECKS[name]
    rounds = ROUNDS_ON_ONE_PROFILE if name == "one-profile" else 1
    arguments = ["check", "--jdk", patched if jdk == "patched" else jdk, "--suite", suites]
    arguments += ["--qemu=debian", *(f"--cpu={cpu}" for cpu in cpus.split())]
    old_cost, old = check([earlier / ".venv/bin/rvjdk", *arguments], OUT / f"earlier-{name}", rounds)
    stubs = sorted({verdict[0] for verdict in old})
    new_cost, new = check([*RVJDK, *arguments, "--stub", ",".join(stubs)], OUT / f"same-{name}", rounds)
    amiss = [f"{name}: only {'earlier' if one in old else 'now'}: {' '.join(one)}" for one in sorted(old ^ new)]
    ratio = new_cost.seconds / old_cost.seconds
    if name == "one-profile" and ratio > MOST_RATIO_ON_ONE_PROFILE:
        amiss.append(f"one profile takes over {MOST_RATIO_ON_ONE_PROFILE} times as long as it did")
    rows = [[name, "earlier", old_cost], [name, f"now, the same {len(stubs)} stubs", new_cost]]
    print_table(["check", "rvjdk", "cost"], rows)
    print(f"{name}: {ratio:.2f} times as long; {len(old & new)} verdicts are the same\n", flush=True)
    return amiss


if __name__ == "__main__":
    if not os.environ.get("EARLIER"):
        sys.exit("set EARLIER to the checkout to compare with")
    patched_jdk = subprocess.check_output([*RVJDK, "build-jdk"], text=True).strip()
    problems = [line for name in chosen(CHECKS) for line in compare(name, Path(os.environ["EARLIER"]), patched_jdk)]
    sys.exit("\n".join(problems) or 0)
