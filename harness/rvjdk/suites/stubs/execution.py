"""Runs batches in a live JVM, starting another if a stub kills it, and collects each batch's faults."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.check.plan import Plan
from rvjdk.jvm import evidence, watched
from rvjdk.jvm.evidence import StubCode
from rvjdk.results import Kind, Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs import batch as batches
from rvjdk.suites.stubs import judge, selection, wire
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.case import Case
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.suites.stubs.judge import Fault
from rvjdk.suites.stubs.recipe import Recipe

_MOST_DEATHS = 3


@dataclass
class Finding:
    """All cases with one symptom, represented by the simplest."""

    fault: Fault
    recipe: Recipe | None
    case: Case
    count: int = 1


@dataclass
class Outcome:
    """What one batch showed. `accesses` has the number of accesses that the audit saw at each site."""

    batch: Batch
    stub: StubCode | None = None
    done: int = 0
    deaths: int = 0
    findings: dict[str, Finding] = field(default_factory=dict)
    executed: set[int] = field(default_factory=set)
    accesses: tuple[int, ...] = ()

    def add(self, fault: Fault, recipe: Recipe | None, case: Case) -> None:
        finding = self.findings.setdefault(fault.symptom, Finding(fault, recipe, case, 0))
        finding.count += 1
        if recipe and finding.recipe:
            contract = contract_of(self.batch.stub)
            if selection.complexity(contract, recipe) < selection.complexity(contract, finding.recipe):
                finding.fault, finding.recipe, finding.case = fault, recipe, case


def execute(plan: Plan, profile: Profile, work: Sequence[Batch], folder: Path) -> dict[str, Outcome]:
    outcomes = {batch.name: Outcome(batch) for batch in work}
    pending = list(outcomes.values())
    for attempt in itertools.count(1):
        if not pending:
            break
        pending = _attempt(plan, profile, pending, folder / f"restart-{attempt - 1}" if attempt > 1 else folder)
    for outcome in outcomes.values():
        for fault in judge.faults_in_code(outcome.stub.code) if outcome.stub else ():
            outcome.add(fault, *outcome.batch.case(0))
    return outcomes


def write_jobs(plan: Plan, profile: Profile, pending: list[Outcome], folder: Path) -> None:
    """Tell the agent of a JVM that starts in `folder` to run the rest of these batches."""
    folder.mkdir(parents=True, exist_ok=True)
    blobs, lines = plan.probe(profile).blobs, list[object]([batches.pool_file(plan.options.seed)])
    for outcome in pending:
        lines += [blobs[outcome.batch.stub], outcome.batch.file, outcome.done, f"{outcome.batch.name}.out"]
        offset, code = outcome.batch.change or (0, b"")
        lines.append(f"{offset} {code.hex()}")
    (folder / "jobs.txt").write_text("".join(f"{line}\n" for line in lines), errors="surrogateescape")


def _attempt(plan: Plan, profile: Profile, pending: list[Outcome], folder: Path) -> list[Outcome]:
    """Returns the batches that still have cases to run."""
    probe = plan.probe(profile)
    write_jobs(plan, profile, pending, folder)
    try:
        finished = watched.run(plan.target, profile, ["-version"], folder, plan.options.timeout, probe.trace_range)
        started = [outcome for outcome in pending if (folder / f"{outcome.batch.name}.out").exists()]
        death = None if finished.status == 0 else watched.bad_end(finished, folder)
        stub_map = evidence.read_stub_map(folder)
        if stub_map is None or not started or (death and death.kind is None):
            raise HarnessError(death.detail if death else "the JVM ended without running the cases")
        evidence.require_traced(stub_map, probe.trace_range)
        windows = evidence.executed(folder, stub_map)
        for number, outcome in enumerate(started, 1):
            outcome.stub = _as_run(stub_map.stubs[outcome.batch.stub], outcome.batch)
            outcome.executed |= windows.get(number, {}).get(outcome.batch.stub, set())
            _read(outcome, folder / f"{outcome.batch.name}.out")
    finally:
        for file in (*folder.glob("*.out"), *folder.glob("*.core")):
            file.unlink()
    if death is None:
        return []
    return _after_death(started[-1], death) + pending[len(started) :]


def _as_run(stub: StubCode, batch: Batch) -> StubCode:
    offset, code = batch.change or (0, b"")
    return replace(stub, code=stub.code[:offset] + code + stub.code[offset + len(code) :])


def _read(outcome: Outcome, file: Path) -> None:
    batch, contract = outcome.batch, contract_of(outcome.batch.stub)
    assert outcome.stub is not None
    for record in wire.read_records(file):
        if outcome.done == batch.count:
            outcome.accesses = record.values
            break
        if not (batch.answers and judge.is_usual(contract, record, batch.answers[outcome.done])):
            recipe, case = batch.case(outcome.done)
            for fault in {f.symptom: f for f in judge.faults(contract, case, record, outcome.stub.code)}.values():
                outcome.add(fault, recipe, case)
        outcome.done += 1


def _after_death(outcome: Outcome, death: Result) -> list[Outcome]:
    """The case under way gets the blame, and the batch goes on after it."""
    number = min(outcome.done, outcome.batch.count - 1)
    outcome.add(Fault(death.kind or Kind.CRASH, "brings down the JVM", death.detail), *outcome.batch.case(number))
    outcome.done = number + 1
    outcome.deaths += 1
    goes_on = (
        outcome.deaths < (1 if outcome.batch.change else _MOST_DEATHS)
        and death.kind != Kind.HANG
        and outcome.done < outcome.batch.count
    )
    return [outcome] if goes_on else []
