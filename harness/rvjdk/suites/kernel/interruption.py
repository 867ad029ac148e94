"""Stubs under threads, signals and garbage collections. guest/java/rvjdk/Interrupted.java does the work."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.jvm import watched
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import cases
from rvjdk.suites.api import execution as api
from rvjdk.suites.context import Context


def perform(context: Context, profile: Profile, stubs: Sequence[str], folder: Path) -> list[Result]:
    if not stubs:
        return []
    probe = context.probe(profile)
    arguments = [*api.jvm_flags(stubs), "rvjdk.Interrupted"]
    for stub in stubs:
        arguments += [*api.stub_arguments(context, stub, folder), probe.stubs[stub].blob]
    jvm = watched.run(context.target, profile, arguments, folder, context.timeout, probe.trace_range)
    record = folder / "interrupted.txt"
    if jvm.evidence is None or not record.exists():
        if jvm.death is None:
            raise watched.unexplained_end(jvm)
        return [replace(jvm.death, routine=stub) for stub in stubs]
    lines = record.read_text().split("\n")[:-1]
    results = [
        _verdict(context, stub, line, ran=stub in jvm.evidence.entered(number))
        for number, (stub, line) in enumerate(zip(stubs, lines, strict=False), 1)
    ]
    if jvm.death is None:
        jvm.evidence.window(len(stubs) + 1)
        return results
    under_way = min(len(lines), len(stubs) - 1)
    results.append(replace(jvm.death, routine=jvm.death.routine or stubs[under_way]))
    return results + perform(context, profile, stubs[under_way + 1 :], folder / "restart")


def _verdict(context: Context, stub: str, line: str, *, ran: bool) -> Result:
    calls, signals, collections, wrong, first_wrong = map(int, line.split())
    circumstances = f"{signals:,} signals inside the stub and {collections:,} garbage collections"
    if not calls:
        return Result(stub, Verdict.ERROR, detail="every case fails even when left alone; the api suite says how")
    if not ran:
        return Result(stub, Verdict.FAIL, Kind.NOT_EXECUTED, "the stub exists and never ran in C2")
    if wrong:
        label = cases.chosen(context, stub)[first_wrong].label
        detail = f"{wrong:,} of {calls:,} uses are wrong in several threads, with {circumstances}"
        detail += f"\nfirst: {label}, which is right when left alone"
        return Result(stub, Verdict.FAIL, Kind.WRONG_RESULT, detail, symptom="wrong result when interrupted")
    if not signals or not collections:
        return Result(stub, Verdict.ERROR, detail=f"nothing is shown by only {circumstances}")
    return Result(stub, Verdict.PASS, detail=f"{calls:,} uses in several threads, with {circumstances}")
