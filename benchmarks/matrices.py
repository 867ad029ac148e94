"""Whether `auto` reaches all that `full` does, and what both cost beside the first release.

Usage: [EARLIER=CHECKOUT] .venv/bin/python benchmarks/matrices.py [NAME...]

`speed` needs that checkout, with its `make setup`. Each of its checks gets a fresh copy of JDK 26, so that no probe is
in the cache.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from stopwatch import OUT, RVJDK, Cost, chosen, cost_of, print_table

from rvjdk.check import probe_pool
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report import model
from rvjdk.request import Request
from rvjdk.results import Verdict
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.tools import jdk

ONE_PROFILE, FULL, AUTO = ("--cpu", "max,vlen=256"), ("--matrix", "full"), ("--matrix", "auto")
# What this checkout runs, what the release runs, and the most that the one may take of the other.
TARGETS = [(ONE_PROFILE, ONE_PROFILE, 0.7), (AUTO, FULL, 1 / 4), (FULL, FULL, 1 / 2.5)]


def reach(release: str) -> Iterator[str]:
    out = OUT / f"auto-{release}"
    cost = cost_of([*RVJDK, "check", "--jdk", release, *AUTO, "--suite", "stubs", "--out", out])
    report = model.load(out)
    judged = (r for r in report.results if r.routine and r.verdict in (Verdict.PASS, Verdict.KNOWN))
    tested = {(r.routine, report.code[report.profiles[r.profile].code[str(r.routine)]].shape) for r in judged}
    request = Request(TargetSpec(release), workers=len(os.sched_getaffinity(0)))
    with probe_pool.Prober(request, Context.start(request.target, OUT / "probes")) as prober:
        prober.ask_sparingly(Catalog().select([], ["full"]), "Asking for the stubs of `full`")
    codes = {(name, stub.code, stub.entry) for probe in prober.answers.values() for name, stub in probe.stubs.items()}
    of_full = {(name, disassembly.shape(code, entry)) for name, code, entry in codes}
    print(f"{release}: {report.environment.auto[0]}; {cost}")
    print(f"  it tested {len(of_full & tested)} of the {len(of_full)} variants of `full`, and {len(tested)} in all")
    print(f"  it found {len(report.defects)} known defects: {', '.join(report.defects)}", flush=True)
    yield from (f"{release}: auto misses a variant of {name}" for name, _ in of_full - tested)


def dangling(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not Path(folder, name).exists()]


def on_a_fresh_jdk(rvjdk: Sequence[object], arguments: Sequence[str], out: Path) -> Cost:
    """A check of one profile is short, so it gets the median of five."""
    costs = []
    for _ in range(5 if "--cpu" in arguments else 1):
        with tempfile.TemporaryDirectory(dir=OUT) as folder:
            home = shutil.copytree(jdk.resolve("26").home, Path(folder, "jdk"), ignore=dangling)
            costs.append(cost_of([*rvjdk, "check", "--jdk", home, "--suite", "stubs", *arguments, "--out", out]))
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def speed() -> Iterator[str]:
    earlier, out = [Path(os.environ["EARLIER"], ".venv/bin/rvjdk")], OUT / "speed"
    # The first runs fill the cache with the cases, and say which stubs the release knows.
    cost_of([*earlier, "check", "--suite", "stubs", *ONE_PROFILE, "--out", out])
    stubs = ["--stub", ",".join({str(result.routine) for result in model.load(out).results})]
    cost_of([*RVJDK, "check", "--suite", "stubs", *ONE_PROFILE, *stubs, "--out", out])
    before: dict[Sequence[str], tuple[Cost, set[str]]] = {}
    rows = []
    for ours, theirs, most in TARGETS:
        if theirs not in before:
            before[theirs] = on_a_fresh_jdk(earlier, theirs, out), set(model.load(out).defects)
        cost, (old_cost, old_defects) = on_a_fresh_jdk(RVJDK, [*ours, *stubs], out), before[theirs]
        ratio = cost.seconds / old_cost.seconds
        rows.append([ours[1], f"{cost.seconds:.1f} s", theirs[1], f"{old_cost.seconds:.1f} s", f"{ratio:.2f}"])
        if ratio > most:
            yield f"{ours[1]} takes {ratio:.2f} of the release's {theirs[1]}, and may take {most:.2f}"
        yield from (f"{ours[1]} misses {defect}" for defect in old_defects - model.load(out).defects.keys())
    print_table(["now", "time", "first release", "time", "ratio"], rows)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    names = chosen(["26", "28", "patched", *(["speed"] if os.environ.get("EARLIER") else [])])
    sys.exit("\n".join(problem for name in names for problem in (speed() if name == "speed" else reach(name))) or 0)
