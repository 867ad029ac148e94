"""Runs batches in isolation or in a JVM, starting another if a stub kills it, and collects each batch's faults."""

import functools
import itertools
import math
import threading
import zlib
from collections import ChainMap
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import selection
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.jvm import inlining, inputs, isolated, watched
from rvjdk.jvm.evidence import Evidence
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind, Result
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.coverage import Coverage, Surroundings
from rvjdk.suites.stubs import audit, callsite, judge, wire
from rvjdk.suites.stubs import batch as batches
from rvjdk.suites.stubs.batch import Batch, Mode
from rvjdk.suites.stubs.judge import Fault
from rvjdk.suites.stubs.outline import RIGHT, Outline, find_outline

_MOST_DEATHS = 3
_SHORT_CASE = 1024
_LEAST_BATCHES_FOR_A_JVM = 4
# An intrinsic's model need not be safe for threads.
_JUDGING = threading.Lock()


@dataclass
class FaultGroup:
    """All cases with one symptom, represented by the simplest."""

    fault: Fault
    recipe: Recipe | None
    case: Case
    numbers: list[int] = field(default_factory=list)
    """The place in the batch of each case that fails so."""
    sites: dict[str, None] = field(default_factory=dict)
    """The instructions to blame, where the cases name them."""
    source: Batch | None = None
    """The batch that `numbers` count in, if that is not its run's."""
    among: int = 0
    """If the audit found it: the number of cases that were audited."""
    is_repeatable: bool = True
    ran: Set[int] = frozenset()
    """The offsets that ran when its case was called alone."""

    @property
    def count(self) -> int:
        return len(self.numbers)


@dataclass
class BatchRun:
    """What one batch showed, in its plain run and under the address audit."""

    batch: Batch
    code: StubCode | None = None
    neighbours: Sequence[StubCode] = ()
    """All the stubs of the JVM in which it last ran."""
    done: int = 0
    deaths: int = 0
    faults: dict[str, FaultGroup] = field(default_factory=dict)
    executed: set[int] = field(default_factory=set)
    also_ran: set[int] = field(default_factory=set)
    """Offsets that ran in the code that it calls, in aimed cases, or under the other layout of headers."""
    surroundings: Surroundings = field(default_factory=Surroundings)
    aimed: int = 0
    """The number of cases that were aimed at code which the batch did not reach."""
    aimed_batch: Batch | None = None
    table_gap: str = ""
    """The entries of its tables that no case read."""
    table_remark: str = ""
    """For the detail of a pass."""
    other_variant: Coverage | None = None
    """If the other layout of headers gives other code."""
    doubt: str = ""
    """Why the calls of an inlined intrinsic may have gone past it."""
    records: list[wire.Record] = field(default_factory=list)
    audited: set[int] = field(default_factory=set)
    """The offsets of the instructions that ran under the audit."""
    moved: Sequence[int] = ()
    """Of an audit: the cases, by their place in the plain batch, that it ends with again, with their arrays moved."""
    minds_layout: bool = False
    """Whether the audit saw another path, fault or result once the arrays were moved."""
    constants: list[wire.Constant] = field(default_factory=list)
    """What the audited cases read besides their arguments and the stack."""
    audit_trouble: str = ""
    outcomes: list[tuple[tuple[int, ...], int]] = field(default_factory=list)
    """Each case's results and a CRC of its outputs, which the audit must not change."""
    trapped: set[int] = field(default_factory=set)
    """The cases that ended at a misaligned access, as on a board."""

    @property
    def kinds(self) -> set[Kind]:
        return {group.fault.kind for group in self.faults.values()}

    @property
    def gap(self) -> str:
        """Why the lack of further faults proves nothing; empty if it does."""
        if self.done != self.batch.count:
            return f"only {self.done} of {self.batch.count} cases ran"
        if self.doubt:
            return self.doubt
        if self.code is None or not self._was_entered(self.code.entry):
            return "the stub was called, but the trace does not show it"
        return ""

    @property
    def audit_gap(self) -> str:
        """Why the audit's silence proves nothing; empty if it does, or if the batch asks for no audit."""
        if self.audit_trouble or self.code is None or not _asks_for_audit(self.batch):
            return self.audit_trouble
        return audit.describe_missed(self.code, missed) if (missed := self.unaudited) else ""

    @property
    def unaudited(self) -> set[int]:
        """The offsets that ran only plainly. A Java method has jumps that run once, so only its accesses count."""
        missed = self.executed - self.audited
        if self.code and isinstance(self.batch.stub, Inlined):
            return {offset for offset in missed if audit.is_own_access(self.code, offset)}
        return missed

    @property
    def first_moved(self) -> int:
        return self.batch.count - len(self.moved)

    def _was_entered(self, entry: int) -> bool:
        # The trace counts only the stub's own instructions, so a mutant at the entry shows by those after it.
        is_changed = self.batch.change is not None and self.batch.change[0] == entry
        return bool(self.executed) if is_changed else entry in self.executed

    def add(self, fault: Fault, number: int, recipe: Recipe | None, case: Case) -> None:
        group, stub = self.faults.setdefault(fault.symptom, FaultGroup(fault, recipe, case)), self.batch.stub
        group.numbers.append(number)
        group.sites |= dict.fromkeys(fault.sites)
        if recipe and group.recipe and selection.is_simpler(stub, recipe, group.recipe):
            group.fault, group.recipe, group.case = fault, recipe, case


def execute(context: Context, profile: Profile, work: Sequence[Batch], folder: Path) -> dict[str, BatchRun]:
    """Each checked batch is also audited, in the same JVM. If its sample misses any code, more cases are."""
    runs = {batch.name: BatchRun(batch) for batch in work}
    audits, queue = [], []
    for run in runs.values():
        if not _asks_for_audit(run.batch):
            queue.append(run)
            continue
        before, after = _audited_around(context, profile, run.batch)
        first, last = _audit_of(run, before, folder, "first-audit"), _audit_of(run, after, folder)
        queue += [one for one in (first, run, last) if one.batch.count]
        audits += [(run, audited, numbers) for audited, numbers in ((first, before), (last, after)) if numbers]
    _run_all(context, profile, queue, folder)
    for run, audited, numbers in audits:
        _take_over(run, audited, numbers)
    # In a fresh JVM, for code that runs only once. The short cases mostly do, and cost little.
    for longest, name in ((_SHORT_CASE, "audit-short"), (math.inf, "audit-all")):
        unfinished = [run for run in runs.values() if _has_missed_code(run)]
        for run in unfinished:
            run.batch = replace(run.batch, audited=_widened(run.batch, longest))
        again = [_audit_of(run, run.batch.audited_numbers, folder) for run in unfinished]
        _run_all(context, profile, again, folder / name)
        for run, audited in zip(unfinished, again, strict=True):
            _take_over(run, audited, run.batch.audited_numbers)
    for run in runs.values():
        for fault in judge.faults_in_code(run.code) if run.code and run.batch.mode == Mode.CHECKED else ():
            run.add(fault, 0, *run.batch.case(0))
    return runs


def _run_all(context: Context, profile: Profile, pending: list[BatchRun], folder: Path) -> None:
    for restarts in itertools.count():
        if not pending:
            break
        pending = _attempt(context, profile, pending, folder / f"restart-{restarts}" if restarts else folder)


def _asks_for_audit(batch: Batch) -> bool:
    return batch.mode == Mode.CHECKED and bool(batch.audited_numbers)


def _audited_around(context: Context, profile: Profile, batch: Batch) -> tuple[Sequence[int], Sequence[int]]:
    """The cases to audit before the plain run, and after it.

    A stub may fill a table in its first call, which must be audited. More calls would change what a cache holds.
    """
    if batch.count == 1:
        return [0], ()
    code = context.probe(profile).stubs.get(batch.stub.name)
    # No trace shows which paths a C++ callee takes, so no sample is known to be enough.
    if batch.audited is None or (code and code.flow.leaves_stub):
        return [0], range(batch.count)
    return (), batch.audited


def _has_missed_code(run: BatchRun) -> bool:
    is_sound = not (run.deaths or run.audit_trouble or Kind.HANG in run.kinds)
    return is_sound and _asks_for_audit(run.batch) and bool(run.unaudited)


def _widened(batch: Batch, longest: float) -> list[int]:
    lengths = dict(enumerate(recipe.length for recipe in batch.recipes()))
    return sorted({*batch.audited_numbers, *(n for n in range(batch.count) if lengths.get(n, 0) <= longest)})


def _audit_of(run: BatchRun, numbers: Sequence[int], folder: Path, label: str = "audit") -> BatchRun:
    whole = replace(run.batch, label=f"{run.batch.name}-{label}", mode=Mode.AUDITED)
    moved = sorted({*numbers} & {*whole.audited_numbers}) if whole.tries_other_layout else []
    return BatchRun(batches.part(whole, [*numbers, *moved], folder), moved=moved)


def _take_over(run: BatchRun, audited: BatchRun, numbers: Sequence[int]) -> None:
    """`numbers` has the place of each audited case in the run's own batch."""
    for symptom, group in audited.faults.items():
        known = run.faults.setdefault(symptom, group)
        own = [numbers[number] for number in group.numbers]
        known.numbers = own if known is group else sorted({*known.numbers, *own})
        known.among = len(numbers)
        # A canary names no instruction.
        if not (known.sites or known.fault.hits_guard_page):
            known.fault, known.recipe, known.case = group.fault, group.recipe, group.case
        known.sites = known.sites | group.sites
    run.audited |= audited.audited
    outcomes, moved = audited.outcomes[: len(numbers)], audited.outcomes[len(numbers) :]
    unmoved = dict(zip(numbers, outcomes, strict=False))
    run.minds_layout |= audited.minds_layout or moved != [unmoved.get(number) for number in audited.moved]
    run.constants = audited.constants
    if audited.done < len(numbers):
        run.audit_trouble = "the address audit did not finish"
    elif run.done == len(run.outcomes) == run.batch.count:
        pairs = (pair for pair in zip(numbers, outcomes, strict=True) if pair[0] not in run.trapped)
        if (odd := next((number for number, outcome in pairs if outcome != run.outcomes[number]), None)) is not None:
            run.audit_trouble = (
                f"it gives another result under the address audit, for {run.batch.case(odd)[1].label}: "
                "it may keep state between calls, or read stack that it has given up or never written"
            )


def execute_on_idle_cores(context: Context, profile: Profile, work: Sequence[Batch], folder: Path) -> list[BatchRun]:
    """Each further JVM costs a start, so it must get several batches."""
    count = max(min(1 + context.idle_cores, len(work) // _LEAST_BATCHES_FOR_A_JVM), 1)
    if count == 1:
        return list(execute(context, profile, work, folder).values())
    # Dealt there and back, since a cheap stub and its dear sibling for many blocks take turns in the list.
    shares = [[*work[n :: 2 * count], *work[2 * count - 1 - n :: 2 * count]] for n in range(count)]
    # No part may lie in another's folder, which is cleared when that JVM ends.
    parts = [(share, folder / f"part-{n}") for n, share in enumerate(shares, 1)]
    with ThreadPool(count) as pool:
        runs = ChainMap(*pool.starmap(functools.partial(execute, context, profile), parts))
    return [runs[batch.name] for batch in work]


def write_batch_list(context: Context, profile: Profile, pending: list[BatchRun], folder: Path) -> None:
    """Tell the agent of a JVM that starts in `folder` to run the rest of these batches."""
    folder.mkdir(parents=True, exist_ok=True)
    lines: list[object] = [batches.pool_file(context.seed)]
    for run in pending:
        name, (offset, code) = run.batch.stub.name, run.batch.change or (0, b"")
        # The agent lists a compiled caller under the intrinsic's name.
        stub = context.probe(profile).stubs.get(name) or StubCode(name, 0, b"")
        lines += [stub.blob, run.batch.file, stub.entry, run.done, wire.mode(run.batch.mode, run.first_moved, profile)]
        lines += [wire.convention(run.batch.stub.convention), f"{run.batch.name}.out", f"{offset} {code.hex()}"]
    (folder / "batches.txt").write_text("".join(f"{line}\n" for line in lines), errors="surrogateescape")


def java_arguments(pending: Sequence[BatchRun]) -> list[str]:
    return [
        *inlining.compiling_flags(inlining.find_inlined(dict.fromkeys(run.batch.stub.name for run in pending))),
        "-version",
    ]


def _launch(context: Context, profile: Profile, pending: list[BatchRun], folder: Path) -> watched.Watched:
    target, found, names = context.target, context.probe(profile), {run.batch.stub.name for run in pending}
    if context.is_isolated:
        (name,) = names
        return isolated.run(target, profile, found, name, folder, context.timeout, is_traced=True)
    is_crypto = not any(map(registry.is_library, names))
    arguments = [*(watched.fixed_archive(target) if is_crypto else ()), *java_arguments(pending)]
    return watched.run(target, profile, arguments, folder, context.timeout, found.trace_range)


def _attempt(context: Context, profile: Profile, pending: list[BatchRun], folder: Path) -> list[BatchRun]:
    """Returns the batches that still have cases to run."""
    write_batch_list(context, profile, pending, folder)
    try:
        with inputs.guarded((folder / "batches.txt").read_text(errors="surrogateescape").splitlines()):
            jvm = _launch(context, profile, pending, folder)
        started = [run for run in pending if (folder / f"{run.batch.name}.out").exists()]
        if jvm.evidence is None or not started or (jvm.death and jvm.death.kind is None):
            raise watched.unexplained_end(jvm)
        for number, run in enumerate(started, 1):
            name = run.batch.stub.name
            run.code = _as_run(jvm.evidence.stub_map.stubs[name], run.batch)
            run.neighbours = list(jvm.evidence.stub_map.stubs.values())
            if isinstance(run.batch.stub, Inlined):
                run.doubt = inlining.doubt_about(run.batch.stub, jvm.finished.output)
            run.executed |= jvm.evidence.window(number).get(name, set())
            if run.code.flow.leaves_stub:
                _note_callees(run, run.code, jvm.evidence, number)
            with _JUDGING:
                _read(run, run.code, profile, folder / f"{run.batch.name}.out")
    finally:
        for file in folder.rglob("*.out"):
            file.unlink()
    if jvm.death:
        # What has killed one JVM would kill the next in its audit.
        dead, rest = started[-1], pending[len(started) :]
        rest = [run for run in rest if run.batch.name != f"{dead.batch.name}-audit"]
        return _after_death(dead, jvm.death) + rest
    jvm.evidence.window(len(pending) + 1)
    return []


def _note_callees(run: BatchRun, code: StubCode, evidence: Evidence, window: int) -> None:
    others = evidence.stub_map.stubs.keys() & registry.stubs().keys() - {run.batch.stub.name}
    run.surroundings = Surroundings(evidence.blobs, [evidence.stub_map.stubs[name] for name in others])
    run.also_ran |= {at - code.address for at in evidence.addresses[window] if at not in code.addresses}


def _as_run(stub: StubCode, batch: Batch) -> StubCode:
    offset, code = batch.change or (0, b"")
    return replace(stub, code=stub.code[:offset] + code + stub.code[offset + len(code) :])


def _read(run: BatchRun, code: StubCode, profile: Profile, file: Path) -> None:
    batch, is_checked = run.batch, run.batch.mode == Mode.CHECKED
    symptoms: dict[Outline | None, list[str]] = {}
    for record in wire.read_records(file):
        if run.done == batch.count:
            run.constants = wire.read_constants(record)
            break
        crc = zlib.crc32(record.outputs)
        run.outcomes.append((record.values if batch.stub.signature.returns else (), crc))
        if any(map(judge.is_misaligned_trap, record.incidents)):
            run.trapped.add(run.done)
        if is_checked:
            outline = find_outline(batch, run.done, record, crc) if batch.answers else None
            if outline != RIGHT and not (outline in symptoms and _only_count(run, symptoms[outline])):
                found = _judge(run, record, code, profile)
                symptoms |= {outline: found} if outline else {}
        elif batch.mode == Mode.AUDITED:
            _read_audited(run, record, code, profile)
        else:
            run.records.append(record)
            for incident in filter(lambda incident: incident.happening == wire.Happening.FAULT, record.incidents):
                recipe, case = batch.case(run.done)
                run.add(judge.of_incident(case, incident, code, profile), run.done, recipe, case)
        run.done += 1


def _read_audited(run: BatchRun, record: wire.Record, code: StubCode, profile: Profile) -> None:
    is_moved = run.done >= run.first_moved
    if record.steps and is_moved:
        run.minds_layout = True
    elif record.steps:
        run.audited |= audit.instructions_after(code, wire.read_edges(record))
    if is_moved and any(incident.happening not in wire.FOUND_BY_AUDIT for incident in record.incidents):
        run.minds_layout = True
    if found := [incident for incident in record.incidents if incident.happening in wire.FOUND_BY_AUDIT]:
        recipe, case = run.batch.case(run.done)
        for fault in judge.one_for_each_symptom(judge.of_incident(case, one, code, profile) for one in found):
            if is_moved:
                run.minds_layout |= fault.symptom not in run.faults
            else:
                run.add(fault, run.done, recipe, case)


def _judge(run: BatchRun, record: wire.Record, code: StubCode, profile: Profile) -> list[str]:
    """Adds the faults of the case under way, and returns their symptoms."""
    recipe, case = run.batch.case(run.done)
    found = judge.one_for_each_symptom(judge.faults(run.batch.stub, case, record, code, profile))
    for fault in found:
        run.add(fault, run.done, recipe, case)
    return [fault.symptom for fault in found]


def _only_count(run: BatchRun, symptoms: list[str]) -> bool:
    """Adds the case under way to these symptoms' counts, unless it would be a simpler case for one of them."""
    recipes, groups = run.batch.recipes(), [run.faults[symptom] for symptom in symptoms]
    recipe = recipes[run.done] if run.done < len(recipes) else run.batch.case(run.done)[0]
    for group in groups:
        if recipe and group.recipe and selection.is_simpler(run.batch.stub, recipe, group.recipe):
            return False
    for group in groups:
        group.numbers.append(run.done)
    return True


def _after_death(run: BatchRun, death: Result) -> list[BatchRun]:
    """The case under way gets the blame, and the batch goes on after it."""
    if run.batch.mode == Mode.AUDITED:
        # The plain run shows whether the stub is to blame.
        run.deaths += 1
        return []
    number = min(run.done, run.batch.count - 1)
    run.add(Fault(callsite.kind_of_death(death), "brings down the JVM", death.detail), number, *run.batch.case(number))
    run.done = number + 1
    run.deaths += 1
    most_deaths = 1 if run.batch.change else _MOST_DEATHS
    goes_on = run.deaths < most_deaths and death.kind != Kind.HANG and run.done < run.batch.count
    return [run] if goes_on else []
