"""How many stubs `--suite proof` decides, what a variant costs, and what proofs add to the first plain check.

Usage: .venv/bin/python benchmarks/proof_times.py [26|28|patched|plain-26|plain-patched...]
"""

import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from against_release import dangling
from stopwatch import OUT, RVJDK, chosen, cost_of, print_table

from rvjdk.report import model
from rvjdk.report.proved import proved_stubs
from rvjdk.results import Result
from rvjdk.tools import jdk

MOST_SECONDS, MOST_MIB, MOST_RATIO = 5, 2048, 1.5
FEWEST_PROVED, LEAST_SHARE_DECIDED = 40, 0.75


def every_path(name: str) -> Iterator[str]:
    """Yields the targets that it misses. A proof runs in one process, so its time by the clock is the most it took."""
    out = OUT / f"proof-{name}"
    cost = cost_of([*RVJDK, "check", "--fresh", "--jdk", name, "--suite", "proof", "--out", out], statuses=(0, 3))
    report = model.load(out)
    by_stub: dict[str | None, list[Result]] = {}
    seconds: dict[str | None, dict[str, float]] = {}
    for result in (result for result in report.results if not result.is_absence):
        by_stub.setdefault(result.routine, []).append(result)
        # CPUs with the same code share one proof, and only the first pays for it.
        shape = report.code[report.profiles[result.profile].code[str(result.routine)]].shape
        own = seconds.setdefault(result.routine, {})
        own[shape] = max(own.get(shape, 0), result.seconds)
    each = {stub: statistics.mean(own.values()) for stub, own in seconds.items()}
    proved, rows = proved_stubs(report), []
    for stub, results in by_stub.items():
        reasons = {result.defect or result.detail.splitlines()[0] for result in results if not result.proved}
        rows.append([stub, len(seconds[stub]), f"{each[stub]:.1f}", "; ".join(sorted(reasons)) or "proved"])
    print_table(["stub", "variants", "seconds for each", "answer"], rows)
    refuted = {result.routine for result in report.results if result.is_fault}
    median = statistics.median(each.values())
    print(
        f"{name}: of {len(by_stub)} stubs {len(proved)} proved, {len(refuted)} refuted; median {median:.1f} s; {cost}"
    )
    if len(proved | refuted) < (FEWEST_PROVED if name == "patched" else LEAST_SHARE_DECIDED * len(by_stub)):
        yield f"too few stubs of {name} are decided"
    if median > MOST_SECONDS or cost.largest_process_mib > MOST_MIB:
        yield f"the proofs of {name} cost too much"


def first_plain_check(name: str) -> Iterator[str]:
    """Each check gets its own copy of the JDK, which the cache has not seen. It has the cases."""
    cost_of([*RVJDK, "check", "--jdk", name, "--cpu=max", "--suite=stubs,api,timing", "--out", OUT / "cases"])
    costs = []
    for options in ([], ["--suite=stubs,api,timing"]):
        with tempfile.TemporaryDirectory(dir=OUT) as folder:
            home = shutil.copytree(jdk.resolve(name).home, Path(folder, "jdk").resolve(), ignore=dangling)
            costs.append(cost_of([*RVJDK, "check", "--fresh", "--jdk", home, *options, "--out", Path(folder, "out")]))
    ratio = costs[0].seconds / costs[1].seconds
    print(f"the plain check of {name}: {costs[0]}; without proofs {costs[1]}; ratio {ratio:.2f}", flush=True)
    if ratio > MOST_RATIO:
        yield f"proofs make the plain check of {name} too long"


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    benchmarks = {name: every_path(name) for name in ("26", "28", "patched")}
    benchmarks |= {f"plain-{name}": first_plain_check(name) for name in ("26", "patched")}
    sys.exit("\n".join(miss for name in chosen(benchmarks) for miss in benchmarks[name]) or 0)
