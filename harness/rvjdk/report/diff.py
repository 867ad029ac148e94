"""The one meaning of broke, fixed, already broken and unjudged, for `review`, `report --compare` and `bisect`."""

import enum
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rvjdk.base.errors import HarnessError
from rvjdk.report import gate
from rvjdk.report.model import Report, results_of
from rvjdk.results import Kind, Result, Verdict

GONE = "the old JDK has this stub here, and the new one does not"


class Outcome(enum.StrEnum):
    BROKE = "broke"
    ERROR = "error"
    INCOMPLETE = "incomplete"
    NOTHING_BROKE = "nothing-broke"
    NO_CHANGE = "no-change"

    @property
    def exit_status(self) -> int:
        if self in (Outcome.ERROR, Outcome.INCOMPLETE):
            return HarnessError.exit_status
        return int(self == Outcome.BROKE)


class Place(NamedTuple):
    """A CPU is matched by what it is, since two runs may name it differently."""

    cpu: str
    suite: str
    test: str
    routine: str | None

    @property
    def whole_test(self) -> "Place":
        return self._replace(routine=None)


Places = dict[Place, list[Result]]
_List = enum.Enum("_List", "BROKE ALREADY_BROKEN UNJUDGED UNMATCHED")


@dataclass(frozen=True)
class Diff:
    """`fixed` has results of the old side, and the other lists have those of the new one."""

    broke: Sequence[Result] = ()
    """Faults with a case that does not fail on the old side, and stubs that have vanished."""
    already_broken: Sequence[Result] = ()
    fixed: Sequence[Result] = ()
    unjudged: Sequence[Result] = ()
    """Errors, and faults of which it cannot be told whether they are new."""
    unmatched: Sequence[Result] = ()
    """Faults in tests that the old side did not run. Unless a known defect explains one, it is in `broke` too.

    So are those where the old side's proof was undecided. Another suite's like fault on the old side explains one too.
    """
    untested: Sequence[str] = ()
    """The stubs that have changed, or may have vanished, and whose results the new side did not judge in full."""
    doubt: str = ""
    """Why the new side shows less than it should, in words that fit after "the new run"."""

    @property
    def outcome(self) -> Outcome:
        if self.broke:
            return Outcome.BROKE
        if any(result.verdict == Verdict.ERROR for result in self.unjudged):
            return Outcome.ERROR
        return Outcome.INCOMPLETE if self.unjudged or self.untested or self.doubt else Outcome.NOTHING_BROKE


def diff(old: Sequence[Report], new: Sequence[Report], changed: Iterable[str] = ()) -> Diff:
    """`changed` has stubs whose code is known to differ, besides those for which the reports show that."""
    before, after = by_place(old), by_place(new)
    lists: dict[_List, list[Result]] = {name: [] for name in _List}
    lists[_List.UNJUDGED] += (result for result in results_of(new) if result.verdict == Verdict.ERROR)
    for place, results in after.items():
        for name, result in _sort(place, results, before):
            lists[name].append(result)
    doubtful = {(result.suite, result.routine) for result in (*lists[_List.BROKE], *lists[_List.UNJUDGED])}
    return Diff(
        broke=lists[_List.BROKE],
        already_broken=lists[_List.ALREADY_BROKEN],
        fixed=_fixed(before, after, doubtful),
        unjudged=list(dict.fromkeys(lists[_List.UNJUDGED])),
        unmatched=lists[_List.UNMATCHED],
        untested=_untested(old, new, [*changed, *(stub for stub, *_ in changed_code(old, new))], before, after),
        doubt=_doubt(new, before, after),
    )


def place_of(report: Report, result: Result) -> Place:
    return Place(report.profiles[result.profile].spec, result.suite, result.test_name, result.routine)


def by_place(reports: Iterable[Report]) -> Places:
    places: Places = {}
    for report in reports:
        for result in report.results:
            if result.profile in report.profiles:
                places.setdefault(place_of(report, result), []).append(result)
    return places


def changed_code(old: Sequence[Report], new: Sequence[Report]) -> Iterator[tuple[str, str, int, int]]:
    """Each stub and profile of the new side where the code differs, with its old and new number of instructions."""
    before = {
        (cpu.spec, stub): report.code[key]
        for report in old
        for cpu in report.profiles.values()
        for stub, key in cpu.code.items()
        if key in report.code
    }
    for report in new:
        for name, cpu in report.profiles.items():
            for stub, key in cpu.code.items():
                first, second = before.get((cpu.spec, stub)), report.code.get(key)
                if first and second and first.shape != second.shape:
                    yield stub, name, len(first.listing), len(second.listing)


def _sort(place: Place, results: Sequence[Result], before: Places) -> Iterator[tuple[_List, Result]]:
    """The faults and the absence at one place of the new side, each with its list in a `Diff`."""
    # An undecided proof shows that the stub was there, and is otherwise like a test that did not run.
    was_undecided = any(result.is_undecided for result in before.get(place, []))
    old = [result for result in before.get(place, []) if not result.is_undecided]
    old_of_test = before.get(place.whole_test, [])
    errors = [result for result in (*old, *old_of_test) if result.verdict == Verdict.ERROR]
    for fault in (result for result in results if result.is_fault):
        is_old = _fails_before(fault, old)
        if is_old:
            yield _List.ALREADY_BROKEN, fault
        elif is_old is None or errors:
            yield from ((_List.UNJUDGED, result) for result in (fault, *errors))
        elif old or old_of_test:
            yield _List.BROKE, fault
        else:
            yield _List.UNMATCHED, fault
            if not fault.defect and not (was_undecided and _cause(fault) in _causes_on(place.cpu, before)):
                yield _List.BROKE, fault
    if place.routine and all(result.is_absence for result in results):
        if was_undecided or any(gate.is_judged(result) for result in old):
            yield _List.BROKE, replace(results[0], verdict=Verdict.FAIL, kind=Kind.MISSING, symptom=GONE)
        elif not any(result.is_absence for result in old):
            yield from ((_List.UNJUDGED, error) for error in errors)


def _fails_before(fault: Result, old: Sequence[Result]) -> bool | None:
    """Whether each case and instruction that shows this fault shows it in `old` too. None if that cannot be told."""
    alike = [other for other in old if other.is_fault and (other.test, other.kind) == (fault.test, fault.kind)]
    if not alike or _mnemonics([fault]) - _mnemonics(alike):
        return False
    cases = fault.failing_cases
    old_cases = [other.failing_cases for other in alike if other.failing_cases]
    if cases and old_cases and all(other.among == cases.among for other in old_cases):
        return cases.lie_within(old_cases)
    if fault.defect and any(other.defect == fault.defect for other in alike):
        return True
    if all(other.symptom != fault.symptom for other in alike):
        return False
    # With other cases, as from another seed, the same symptom may hide a new fault.
    return None if cases or old_cases else True


def _mnemonics(results: Iterable[Result]) -> Counter[str]:
    """An instruction's offset and registers change with any edit nearby."""
    return Counter(re.sub(r"^[+-]0x\w+ ", "", site).partition(" ")[0] for result in results for site in result.sites)


def _fixed(before: Places, after: Places, doubtful: set[tuple[str, str | None]]) -> list[Result]:
    """A fault is fixed only if it is gone wherever it was tested again, and nothing new could hide it."""
    gone: list[tuple[str, Result]] = []
    remaining, undecided = set(), set()
    for place, results in before.items():
        faults = [result for result in results if result.is_fault]
        if not faults:
            continue
        # A test that passes may have no result for the stub that it once blamed.
        now = after.get(place) or after.get(place.whole_test, [])
        if place.routine is None and not now:
            now = [result for other, there in after.items() if other.whole_test == place for result in there]
        for fault in faults if now else ():
            is_tested = any(gate.is_judged(result) and not result.gap for result in now)
            is_still_there = any(result.kind == fault.kind and result.likeness == fault.likeness for result in now)
            if is_tested and not is_still_there and (fault.suite, fault.routine) not in doubtful:
                gone.append((place.cpu, fault))
            elif all(result.is_undecided for result in now):
                undecided.add((place.cpu, _cause(fault)))
            else:
                remaining.add(_cause(fault))
    # An undecided proof fixes nothing. Nor does it deny a fix that another suite shows on that CPU.
    remaining |= {cause for _, cause in undecided - {(cpu, _cause(fault)) for cpu, fault in gone}}
    still_wrong = {_cause(result) for results in after.values() for result in results if result.is_fault}
    return [fault for _, fault in gone if _cause(fault) not in remaining | still_wrong]


def _cause(result: Result) -> tuple[str | None, str | None]:
    return result.routine, result.likeness or result.kind


def _causes_on(cpu: str, places: Places) -> set[tuple[str | None, str | None]]:
    return {_cause(r) for place, results in places.items() if place.cpu == cpu for r in results if r.is_fault}


def _untested(
    old: Sequence[Report], new: Sequence[Report], changed: Sequence[str], before: Places, after: Places
) -> list[str]:
    results = results_of(new)
    judged = {result.routine for result in results if gate.judges_results(result) or result.verdict == Verdict.ERROR}
    generated = {stub for report in new for stub in report.generated}
    absent = {result.routine for result in results if result.is_absence} - generated
    compared = {place.routine for place in after.keys() & before.keys()}
    had = [r.routine for r in results_of(old) if r.routine and (gate.is_judged(r) or r.is_undecided)]
    unchecked = {stub for report in new if old and not report.is_narrowed for stub in report.unchecked}
    names = [
        *(stub for stub in changed if stub not in judged and not (stub in absent and stub in compared)),
        *(stub for stub in had if stub in absent and stub not in compared),
        *gate.partly_tested(results),
        *(str(result.routine) for result in gate.undecided_alone(results)),
        *sorted(unchecked.difference(*(report.unchecked for report in old))),
    ]
    return list(dict.fromkeys(names))


def _doubt(new: Sequence[Report], before: Places, after: Places) -> str:
    if not all(report.is_complete for report in new):
        return "is unfinished"
    if before and not {place.whole_test for place in before} & {place.whole_test for place in after}:
        return "has no test and CPU in common with the old one"
    if before and not before.keys() & after.keys() and None not in {place.routine for place in (*before, *after)}:
        return "has no stub in common with the old one"
    return "" if any(map(gate.is_evidence, results_of(new))) else "tested nothing"
