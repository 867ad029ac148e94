"""Stubs under threads, signals and garbage collections. guest/java/rvjdk/Interrupted.java does the work."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.check.plan import Plan
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm import evidence, guestcode, watched
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import execution as api


def perform(plan: Plan, profile: Profile, stubs: Sequence[str], folder: Path) -> list[Result]:
    if not stubs:
        return []
    probe = plan.probe(profile)
    arguments = [*api.JVM_FLAGS, f"-Xbootclasspath/a:{guestcode.classes()}", "rvjdk.Interrupted"]
    for stub in stubs:
        arguments += [str(api.case_file(plan, stub, folder)), ",".join(INTRINSICS[stub].callers), probe.blobs[stub]]
    finished = watched.run(plan.target, profile, arguments, folder, plan.options.timeout, probe.trace_range)
    death = None if finished.status == 0 else watched.bad_end(finished, folder)
    record, stub_map = folder / "interrupted.txt", evidence.read_stub_map(folder)
    if stub_map is None or not record.exists():
        return [watched.bad_end(finished, folder)]
    evidence.require_traced(stub_map, probe.trace_range)
    windows = evidence.executed(folder, stub_map)
    lines = record.read_text().splitlines()
    results = [
        _verdict(plan, stub, line, ran=stub in evidence.entered(windows.get(number, {})))
        for number, (stub, line) in enumerate(zip(stubs, lines, strict=False), 1)
    ]
    if death is None:
        if len(lines) != len(stubs):
            raise HarnessError("the JVM ended before it had run all stubs")
        return results
    under_way = min(len(lines), len(stubs) - 1)
    results.append(replace(death, routine=death.routine or stubs[under_way]))
    return results + perform(plan, profile, stubs[under_way + 1 :], folder / "restart")


def _verdict(plan: Plan, stub: str, line: str, *, ran: bool) -> Result:
    calls, signals, collections, wrong, first_wrong = map(int, line.split())
    circumstances = f"{signals:,} signals inside the stub and {collections:,} garbage collections"
    if not calls:
        return Result(stub, Verdict.ERROR, detail="every case fails even when left alone; the api suite says how")
    if not ran:
        return Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, "the stub exists and never ran in C2")
    if wrong:
        label = api.cases_of(stub, plan.options.seed, None)[first_wrong].label
        detail = f"{wrong:,} of {calls:,} uses are wrong in several threads, with {circumstances}"
        return Result(
            stub, Verdict.FAIL, Kind.WRONG_RESULT, f"{detail}\nfirst: {label}, which is right when left alone"
        )
    if not signals or not collections:
        return Result(stub, Verdict.ERROR, detail=f"nothing is proven by only {circumstances}")
    return Result(stub, Verdict.PASS, detail=f"{calls:,} uses in several threads, with {circumstances}")
