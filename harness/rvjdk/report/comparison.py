"""The page of `rvjdk report --compare`."""

from collections.abc import Iterator, Sequence

from rvjdk.base import ui
from rvjdk.report import diff, disclosure, grid
from rvjdk.report.diff import Diff, Place
from rvjdk.report.markdown import escaped
from rvjdk.report.model import Report
from rvjdk.report.paths import short_path
from rvjdk.results import Result, Verdict

_Lines = dict[str, set[str]]
"""Each line, with the profiles on which it holds."""


def render_comparison(old: Report, new: Report, found: Diff, *, discloses: bool = False) -> str:
    page = _Page(old, new, discloses)
    unmatched = set(found.unmatched)
    sections = {
        "Broke": page.lines(new, [result for result in found.broke if result not in unmatched]),
        "Not in the old run": page.lines(new, found.unmatched),
        "Not judged": page.lines(new, [result for result in found.unjudged if result in page.new_results]),
        "Now undecided": page.lines(old, list(page.no_longer_decided())),
        "Fixed": page.lines(old, found.fixed),
        "New": page.lines(new, list(page.new_passes())),
        "Code changed": _code_changes(old, new),
    }
    blocks = ["### rvjdk: " + escaped(f"{_title(old)} against {_title(new)}")]
    for title, lines in sections.items():
        if lines:
            blocks += [f"**{title}**", "\n".join(f"- {escaped(s + _where(new, lines[s]))}" for s in sorted(lines))]
    if any(disclosure.WITHHELD in line for lines in sections.values() for line in lines):
        blocks.append(disclosure.WHY)
    if not any(sections.values()) and found.outcome == diff.Outcome.NOTHING_BROKE:
        blocks.append("No verdict and no stub's code changed.")
    if lone := len(page.before.keys() ^ page.after.keys()):
        blocks.append(f"{ui.counted(lone, 'verdict')} (a stub in a test on a profile) stand in only one of the runs.")
    if found.untested:
        blocks.append(
            escaped(f"The new run does not show that these stubs are right: {ui.all_listed(found.untested)}.")
        )
    if found.doubt:
        blocks.append(f"The new run {found.doubt}, so something may have broken unseen.")
    if any(result.verdict == Verdict.ERROR for result in found.unjudged):
        blocks.append("There are harness errors, so something may have broken unseen.")
    elif found.unjudged:
        blocks.append("The two runs tried different cases, so a new fault may hide behind an old one.")
    return "\n\n".join(blocks) + "\n"


class _Page:
    def __init__(self, old: Report, new: Report, discloses: bool) -> None:
        self.before, self.after, self.new_results = diff.by_place([old]), diff.by_place([new]), set(new.results)
        self._names = {cpu.spec: name for name, cpu in new.profiles.items()}
        not_new = [] if discloses else [*old.results, *(result for result in new.results if result.likeness)]
        self._risks = {(r.routine, _state(r)) for r in not_new if disclosure.is_security_relevant(r)}

    def new_passes(self) -> Iterator[Result]:
        for place, results in self.after.items():
            if place in self.before and all(r.is_absence or r.is_undecided for r in self.before[place]):
                yield from (result for result in results if result.verdict == Verdict.PASS)

    def no_longer_decided(self) -> Iterator[Result]:
        """The old side's results, since those tell whether a line's CPUs must be withheld."""
        for place, results in self.after.items():
            if any(result.is_undecided for result in results):
                yield from (result for result in self.before.get(place, []) if not result.is_undecided)

    def lines(self, report: Report, results: Sequence[Result]) -> _Lines:
        lines: _Lines = {}
        for result in results:
            if result.profile not in report.profiles:
                continue
            place = diff.place_of(report, result)
            was, now = self._words(self.before, place), self._words(self.after, place)
            if was == now:
                now += " in other cases" if result.failing_cases else " in another way"
            change = f"{was}, now {now or 'pass'}" if was else now
            where = lines.setdefault(f"{result.routine or grid.NO_STUB} in {result.suite}: {change}", set())
            # The CPUs on which a defect shows are a part of its trigger.
            if (result.routine, _state(result)) not in self._risks:
                where.add(self._names[place.cpu])
        return lines

    def _words(self, places: diff.Places, place: Place) -> str:
        results = places.get(place) or places.get(place.whole_test, [])
        shown = [result for result in results if result.is_fault] or results
        states = {disclosure.WITHHELD if (r.routine, _state(r)) in self._risks else _state(r) for r in shown}
        return " and ".join(sorted(states))


def _state(result: Result) -> str:
    """A known defect is the same fault with and without --strict."""
    return str(Verdict.ABSENT if result.is_absence else result.likeness or result.kind or result.verdict)


def _code_changes(old: Report, new: Report) -> _Lines:
    lines: _Lines = {}
    for stub, profile, old_size, size in diff.changed_code([old], [new]):
        lines.setdefault(f"{stub}: {old_size:,} instructions, now {size:,}", set()).add(profile)
    return lines


def _where(report: Report, names: set[str]) -> str:
    if len(names) < 2:
        return "".join(f", on {name}" for name in names)
    return f", on {len(names):,} of {len(report.profiles):,} profiles ({report.traits.name_cause(names)})"


def _title(report: Report) -> str:
    return f"{short_path(report.out)} (JDK {report.environment.jdk.version})"
