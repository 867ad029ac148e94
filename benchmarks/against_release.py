"""This checkout beside an earlier one: verdicts and times on the stubs that both know, and the cost of all stubs.

Usage: EARLIER=CHECKOUT .venv/bin/python benchmarks/against_release.py [NAME...]

That checkout needs its `make setup`. Both check this one's patched JDK, with their cases already in the cache.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

MOST_RATIO_FOR_ALL_STUBS = 3
# The first release's `quick`.
QUICK = "zvkn rv64gc visionfive2 zbc v128-ones v256-half v256-strict v512-norvc v1024-ones detect"
CHECKS = {
    "one-profile": ("patched", "max,vlen=256", "stubs"),
    "quick": ("26", QUICK, "stubs,api"),
    "patched-quick": ("patched", QUICK, "stubs,api"),
}
FIELDS = ("routine", "profile", "suite", "test", "verdict", "kind", "defect")
Verdicts = set[tuple[str, ...]]


def check(command: list[object], out: Path) -> tuple[Cost, Verdicts]:
    # A first run on one CPU fills the cache.
    cost_of([*command, "--out", out, "--", "-k", "zvkn or max"])
    cost = cost_of([*command, "--out", out])
    results = json.loads((out / "report.json").read_text())["results"]
    return cost, {tuple(str(result[field]) for field in FIELDS) for result in results}


def compare(name: str, earlier: Path, patched: str) -> list[str]:
    """Prints the costs, and returns what is amiss."""
    jdk, cpus, suites = CHECKS[name]
    arguments = ["check", "--jdk", patched if jdk == "patched" else jdk, "--suite", suites]
    arguments += ["--qemu=debian", *(f"--cpu={cpu}" for cpu in cpus.split())]
    old_cost, old = check([earlier / ".venv/bin/rvjdk", *arguments], OUT / f"earlier-{name}")
    stubs = sorted({verdict[0] for verdict in old})
    new_cost, new = check([*RVJDK, *arguments, "--stub", ",".join(stubs)], OUT / f"same-{name}")
    rows = [[name, "earlier", old_cost], [name, f"now, the same {len(stubs)} stubs", new_cost]]
    amiss = [f"{name}: only {'earlier' if one in old else 'now'}: {' '.join(one)}" for one in sorted(old ^ new)]
    if name == "one-profile":
        whole_cost, _ = check([*RVJDK, *arguments], OUT / f"all-{name}")
        rows.append([name, "now, all stubs", whole_cost])
        if whole_cost.seconds > MOST_RATIO_FOR_ALL_STUBS * old_cost.seconds:
            amiss.append(f"all stubs take over {MOST_RATIO_FOR_ALL_STUBS} times as long as the earlier ones did")
    print_table(["check", "rvjdk", "cost"], rows)
    print(f"{name}: {len(old & new)} verdicts are the same\n", flush=True)
    return amiss


if __name__ == "__main__":
    if not os.environ.get("EARLIER"):
        sys.exit("set EARLIER to the checkout to compare with")
    patched_jdk = subprocess.check_output([*RVJDK, "build-jdk"], text=True).strip()
    problems = [line for name in chosen(CHECKS) for line in compare(name, Path(os.environ["EARLIER"]), patched_jdk)]
    sys.exit("\n".join(problems) or 0)
