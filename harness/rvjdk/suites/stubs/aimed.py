"""A further round for the stubs with code that their cases did not reach, with cases aimed at that code."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import headers
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import relocation
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import aim
from rvjdk.suites.context import Context
from rvjdk.suites.coverage import Coverage
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.execution import BatchRun

_NEAR = 4 << 30


def coverage_of(run: BatchRun, profile: Profile) -> Coverage | None:
    # C2's code has paths that no legal call takes, and differs from run to run.
    if run.code is None or isinstance(run.batch.stub, Inlined):
        return None
    return Coverage(run.batch.stub, run.code, run.surroundings, frozenset(run.executed | run.also_ran), profile.vlen)


def extend_both(
    context: Context,
    other: Context | None,
    profile: Profile,
    plain: Sequence[BatchRun],
    again: Sequence[BatchRun],
    folder: Path,
) -> None:
    """`again` has the runs under the `other` layout of headers. A path may need the alignment of either."""
    firsts = {run.batch.name: run for run in plain}
    pairs = [(firsts[run.batch.name], run) for run in again if not run.gap]
    probes = (context.probe(profile), other.probe(profile)) if other and pairs else ()
    alike = {first.batch.name: (first, second) for first, second in pairs if _has_same_code(first, second, probes)}
    _share_coverage(alike.values())
    extend(context, profile, plain, folder)
    if other and again:
        extend(other, profile, again, folder / "other-headers")
    _share_coverage(alike.values())
    for first, second in pairs:
        second.faults = {symptom: group for symptom, group in second.faults.items() if symptom not in first.faults}
        if first.batch.name not in alike:
            first.other_variant = coverage_of(second, profile)


def _share_coverage(pairs: Iterable[tuple[BatchRun, BatchRun]]) -> None:
    for first, second in pairs:
        first.also_ran |= second.executed | second.also_ran
        second.also_ran |= first.executed | first.also_ran


def _has_same_code(first: BatchRun, second: BatchRun, probes: Sequence[Probe]) -> bool:
    """Whether each offset means the same instruction in both runs, in the stub and in its callees."""
    assert first.code and second.code
    if first.code.flow.instructions.keys() != second.code.flow.instructions.keys():
        return False
    if not are_alike(first.code, second.code, probes):
        return False
    ours, theirs = _callees(first), _callees(second)
    return ours.keys() == theirs.keys() and all(are_alike(ours[at], theirs[at], probes) for at in ours)


def _callees(run: BatchRun) -> dict[int, StubCode]:
    """By its offset from the stub: each place elsewhere at which the stub's code goes on, with the blob around it."""
    assert run.code
    routine = Coverage(run.batch.stub, run.code, run.surroundings, frozenset(), 0).routine
    found, seen = {}, set(run.code.addresses)
    for offset in routine.words:
        address = run.code.address + offset
        for start, content in run.surroundings.blobs.items() if address not in seen else ():
            if 0 <= address - start < len(content):
                found[offset] = StubCode("", start, content, address - start)
                seen.update(start + at for at in found[offset].flow.instructions)
    return found


def are_alike(first: StubCode, second: StubCode, probes: Sequence[Probe]) -> bool:
    """But for addresses in the code cache and in libjvm, which lie where those JVMs had them."""
    bases = [base for probe in probes for base in (probe.code_cache, probe.libjvm)]

    def locate(number: int) -> str | None:
        return "address" if any(abs(number - base) < _NEAR for base in bases) else None

    def relocated(stub: StubCode) -> list[object]:
        return relocation.without_addresses(stub.code, stub.address, stub.entry, locate)

    return (first.code, first.entry) == (second.code, second.entry) or relocated(first) == relocated(second)


def extend(context: Context, profile: Profile, runs: Sequence[BatchRun], folder: Path) -> None:
    """Add the aimed cases' coverage and faults to each run."""
    header, work = headers.size(context.target, context.probe(profile).flags), []
    for run in runs if context.replay is None else ():
        if run.gap or run.deaths or (coverage := coverage_of(run, profile)) is None:
            continue
        # With the assertions, since a legal call that fails one brings down the JVM.
        if recipes := aim.find_recipes(coverage, coverage.possible, context.seed, header):
            stub = run.batch.stub
            cases = batch.of_recipes(stub, aim.with_neighbours(stub, recipes, context.seed), context.seed)
            work.append(batch.custom(stub, cases, folder))
    aimed = execution.execute(context, profile, work, folder)
    for run in runs:
        if (more := aimed.get(run.batch.name)) is None:
            continue
        run.aimed, run.deaths, run.aimed_batch = more.done, more.deaths, more.batch
        run.audit_trouble = run.audit_trouble or more.audit_gap
        # Code that ran in a round which is cut short has not been judged in full.
        run.also_ran |= set() if more.gap else more.executed | more.also_ran
        for symptom, group in more.faults.items():
            run.faults.setdefault(symptom, replace(group, source=more.batch))
