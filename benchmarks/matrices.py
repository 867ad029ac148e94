"""Whether `auto` reaches all that `full` does.

Usage: .venv/bin/python benchmarks/matrices.py [NAME...]
"""

import os
import sys
from collections.abc import Iterator

from stopwatch import OUT, RVJDK, chosen, cost_of

from rvjdk.check import probe_pool
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report import model
from rvjdk.request import Request
from rvjdk.results import Verdict
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context


def reach(release: str) -> Iterator[str]:
    out = OUT / f"auto-{release}"
    cost = cost_of([*RVJDK, "check", "--jdk", release, "--suite", "stubs", "--out", out])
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


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    sys.exit("\n".join(problem for name in chosen(["26", "28", "patched"]) for problem in reach(name)) or 0)
