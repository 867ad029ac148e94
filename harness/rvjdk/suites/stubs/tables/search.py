"""Finds the entries of a stub's tables that no case has read, aims more cases at them, and names what is left."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.intrinsics.kit import oracle
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind
from rvjdk.riscv.analysis.lookups import Lookup
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.batch import Batch, Mode
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.tables import cases, sites
from rvjdk.suites.stubs.tables.cases import Byte
from rvjdk.suites.stubs.tables.reads import Reads, Trace

# In bytes, for each class of lengths. Random data misses one of n entries in 20 n reads once in millions of seeds.
_AUDITED_SAMPLE, _STEPPED_SAMPLES = 32 << 10, (2 << 10, 32 << 10)
_MOST_ROUNDS, _MOST_MODELS_IN_A_ROUND, _MOST_BYTES_SWEPT = 3, 6, 2
_MOST_LINES, _MOST_ENTRIES_SHOWN = 4, 8


class _Sweep(NamedTuple):
    """A case with each value in one byte. `decides` are the lookups that no other byte steers."""

    cases: list[Case]
    decides: list[int]


def watched(context: Context, profile: Profile, work: Batch) -> Batch:
    """If the stub has lookups, the audit gets enough cases to see them read all their entries."""
    if work.audited is None or not _has_lookups(context, profile, work, context.probe(profile).stubs.get(work.name)):
        return work
    return replace(work, audited=sorted({*work.audited, *cases.sample(work.recipes(), _AUDITED_SAMPLE)}))


def extend(context: Context, profile: Profile, run: BatchRun, folder: Path) -> None:
    """Adds to the run the faults that further cases show, and what stays unread."""
    is_broken = run.gap or run.deaths or run.audit_trouble or run.kinds & {Kind.HANG, Kind.CRASH}
    if is_broken or not _has_lookups(context, profile, run.batch, run.code):
        return
    search, trouble = _Search(context, profile, run, folder / run.batch.name), []
    try:
        search.go()
    except HarnessError as error:
        # The faults that have been seen must stay.
        swallowed(error)
        trouble = [f"the search for its tables' entries stopped: {error}".splitlines()[0]]
    unread = search.unread()
    run.table_gap = "\n".join([line for line, reason in unread if not reason][:_MOST_LINES] + trouble)
    run.table_remark = f", and {search.added:,} aimed at its tables" if search.added else ""
    run.table_remark += "".join(f"\n{line}, since {reason}" for line, reason in unread if reason)


def _has_lookups(context: Context, profile: Profile, work: Batch, code: StubCode | None) -> bool:
    """A replay has no `answers`, and is not meant to read everything."""
    return bool(work.answers and code and sites.find(work.stub, context.seed, code, profile.vlen))


class _Search:
    """A lookup is open until all its entries have been read, or the one byte that steers it has had every value."""

    def __init__(self, context: Context, profile: Profile, run: BatchRun, folder: Path) -> None:
        assert run.code is not None
        self._context, self._profile, self._run, self._code = context, profile, run, run.code
        self._stub, self._judged = run.batch.stub, [run.batch, *filter(None, [run.aimed_batch])]
        self._folders = (folder / str(number) for number in itertools.count(1))
        # Code that never ran is a gap of its own, and its tables with it.
        self._skipped = frozenset(run.code.flow.instructions.keys() - run.executed - run.also_ran)
        self._reads = Reads(self._stub, context.seed, self._find(run.code))
        self._open = list(self._reads.lookups)
        self.added = 0
        """The number of further cases that have been judged."""
        self._traces: list[tuple[Case, Trace]] = []
        self._tried: set[tuple[int, int]] = set()
        """Each lookup with the numbers of the traces whose cases have been varied for it."""
        self._of_several_bytes: set[int] = set()
        """Further sweeps of one byte would show little about these lookups."""
        self._swept: dict[int, set[int]] = {site: set() for site in self._open}
        """The entries that each lookup read while the only byte that steers it took every value."""

    def go(self) -> None:
        """Each step costs a JVM's start or more. It ends at the first new fault."""
        self._add_constants(self._run)
        for judged in self._judged:
            if any(map(self._reads.shows_in_audit, self._open)):
                self._add_constants(self._execute(replace(judged, mode=Mode.AUDITED, audited=None)))
        if self._open and not self._try_fresh_cases():
            return
        stepped: set[int] = set()
        for size in _STEPPED_SAMPLES:
            if self._open and (numbers := sorted(set(cases.sample(self._recipes, size)) - stepped)):
                stepped.update(numbers)
                self._add_traces([oracle.case_of(self._stub, self._recipes[n], self._context.seed) for n in numbers])
            for _ in range(_MOST_ROUNDS):
                if (sweeps := self._aimed()) and not self._sweep(sweeps):
                    return

    def unread(self) -> list[tuple[str, str]]:
        """A line for each table with unread entries, and the intrinsic's reason for that, if it has one."""
        lines: dict[object, tuple[str, str]] = {}
        for site in self._open:
            at = self._code.instruction(site)
            reason = next((one.reason for one in self._stub.unreachable if one.is_about([at])), "")
            if not self._reads.stepped[site] and not self._reads.shows_in_audit(site):
                lines[site] = f"no case that is short enough to follow reaches the table lookup {at}", reason
                continue
            for table, count, numbers in self._reads.unread(site):
                entries = ui.listed([f"{number:#x}" for number in numbers], _MOST_ENTRIES_SHOWN)
                line = f"no case reads {len(numbers):,} of the {count:,} entries that {at} can read: {entries}"
                lines.setdefault((table, *numbers), (line, reason))
        return list(lines.values())

    @functools.cached_property
    def _recipes(self) -> list[Recipe]:
        """Those of the cases that have been judged."""
        aimed = [more.case(number)[0] for more in self._judged[1:] for number in range(more.count)]
        return [*self._run.batch.recipes(), *filter(None, aimed)]

    def _try_fresh_cases(self) -> bool:
        """For an index that many bytes decide, such as a running sum. False if they show a new fault."""
        fresh = cases.fresh(self._stub, self._recipes, self._context.seed)
        self._recipes.extend(fresh)
        chosen = batch.of_recipes(self._stub, fresh, self._context.seed)
        return not chosen or self._judge(batch.custom(self._stub, chosen, next(self._folders)))

    def _judge(self, work: Batch) -> bool:
        """False if it shows a fault that the run lacked."""
        more = self._execute(work)
        new = {symptom: group for symptom, group in more.faults.items() if symptom not in self._run.faults}
        self._run.faults |= {symptom: replace(group, source=work) for symptom, group in new.items()}
        self._run.deaths += more.deaths
        self.added += more.done
        if new:
            return False
        if gap := more.gap or more.audit_trouble:
            raise HarnessError(gap)
        self._add_constants(more)
        return True

    def _find(self, code: StubCode) -> Mapping[int, Lookup]:
        return sites.find(self._stub, self._context.seed, code, self._profile.vlen, self._skipped)

    def _lookups_in(self, run: BatchRun) -> Mapping[int, Lookup]:
        """Another JVM may have the tables elsewhere."""
        if run.code is None or run.deaths or run.done != run.batch.count:
            raise HarnessError(f"it did not get through {ui.counted(run.batch.count, 'case')}")
        found = self._find(run.code)
        if found.keys() != self._reads.lookups.keys():
            raise HarnessError("another JVM generated other code")
        return found

    def _execute(self, work: Batch) -> BatchRun:
        return execution.execute(self._context, self._profile, [work], next(self._folders))[work.name]

    def _batch(self, chosen: Sequence[Case]) -> Batch:
        return batch.custom(self._stub, [(None, case) for case in chosen], next(self._folders))

    def _step(self, chosen: Sequence[Case]) -> list[Trace]:
        run = self._execute(replace(self._batch(chosen), mode=Mode.STEPPED))
        there, traces, recorded = self._lookups_in(run), [], b""
        assert run.code is not None
        for case, record in zip(chosen, run.records, strict=True):
            recorded = record.steps or recorded
            traces.append(self._reads.trace(case, recorded, run.code.address, there))
        return traces

    def _add_constants(self, run: BatchRun) -> None:
        runs = ((constant.site, constant.address, len(constant.content)) for constant in run.constants)
        self._reads.add_bytes(runs, self._lookups_in(run))
        self._close()

    def _add_traces(self, judged: Sequence[Case]) -> list[Trace]:
        traces = self._step(judged)
        for trace in traces:
            self._reads.add(trace)
        self._traces += zip(judged, traces, strict=True)
        self._close()
        return traces

    def _close(self) -> None:
        self._open = [
            site
            for site in self._open
            if self._reads.is_unbounded(site) or self._reads.unread(site)
            if not (self._swept[site] and self._reads.stepped[site] <= self._swept[site])
        ]

    def _models(self) -> dict[int, int]:
        """For open lookups: the number of the shortest case in which it read what no sweep has explained."""
        models: dict[int, int] = {}
        by_length = sorted(range(len(self._traces)), key=lambda number: self._traces[number][0].length)
        for site in sorted(set(self._open) - self._of_several_bytes):
            for number in by_length:
                entries = self._traces[number][1].get(site, ())
                if (site, number) not in self._tried and not self._swept[site].issuperset(entries):
                    models[site] = number
                    break
            if len(set(models.values())) == _MOST_MODELS_IN_A_ROUND:
                break
        return models

    def _aimed(self) -> list[_Sweep]:
        """Changes each byte of the models a little, to see which of them steer each lookup. Nothing is judged here."""
        models = self._models()
        self._tried |= set(models.items())
        nudges = [
            (number, byte, case)
            for number in sorted(set(models.values()))
            for byte, case in cases.nudged(self._stub, self._traces[number][0])
        ]
        traces = self._step([case for _, _, case in nudges]) if nudges else []
        sweeps: dict[tuple[int, Byte], _Sweep] = {}
        for site, model in models.items():
            case, usual = self._traces[model]
            changed = [
                (byte, trace) for (number, byte, _), trace in zip(nudges, traces, strict=True) if number == model
            ]
            steering = _steering_bytes(site, usual, changed)
            if len(steering) > 1:
                self._of_several_bytes.add(site)
            for byte in steering[:_MOST_BYTES_SWEPT]:
                if (model, byte) not in sweeps:
                    sweeps[model, byte] = _Sweep(list(cases.with_values(self._stub, case, byte, range(256))), [])
                if len(steering) == 1:
                    sweeps[model, byte].decides.append(site)
        return list(sweeps.values())

    def _sweep(self, sweeps: Sequence[_Sweep]) -> bool:
        """False if it finds a new fault, which ends the search."""
        chosen = [case for sweep in sweeps for case in sweep.cases]
        if not self._judge(self._batch(chosen)):
            return False
        if not self._open:
            return True
        traces = iter(self._add_traces(chosen))
        for sweep in sweeps:
            for trace, site in itertools.product(itertools.islice(traces, len(sweep.cases)), sweep.decides):
                self._swept[site].update(trace.get(site, ()))
        self._close()
        return True


def _steering_bytes(site: int, usual: Trace, changed: Iterable[tuple[Byte, Trace]]) -> list[Byte]:
    """Those that change the earliest of the lookup's reads that any byte changes."""
    by_read: dict[int, dict[Byte, None]] = {}
    for byte, trace in changed:
        pairs = enumerate(zip(usual[site], trace.get(site, ()), strict=False))
        if (first := next((number for number, (old, new) in pairs if old != new), None)) is not None:
            by_read.setdefault(first, {})[byte] = None
    return list(by_read[min(by_read)]) if by_read else []
