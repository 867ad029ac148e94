"""Builds and checks the commits that git asks for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rvjdk.base import resources, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.bisect import journal, marks
from rvjdk.bisect.journal import Trial
from rvjdk.bisect.marks import Fault, Mark
from rvjdk.bisect.repository import Bisection
from rvjdk.check.driver import run_check
from rvjdk.report import findings, model
from rvjdk.report.diff import Diff, diff
from rvjdk.report.model import Report
from rvjdk.request import Request
from rvjdk.results import Verdict
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with
from rvjdk.tools import build
from rvjdk.tools.build import CompileError
from rvjdk.tools.build.history import History

_HAS_MOST_STUBS = "max"


class Search:
    def __init__(self, history: History, recipe: build.Request, folder: Path) -> None:
        self._history, self._recipe, self._folder = history, recipe, folder
        self._trials = journal.load(folder)
        self.faults: dict[str, set[Fault]] = {}
        """By commit that was checked: what broke since the good end."""

    def run(self, good: str, bad: str, request: Request, *, narrows: bool) -> list[str]:
        """The first bad commit or, where skipped ones lie just before it, all that may be it.

        With `narrows`, the check is cut down to one failure of the bad end.
        """
        if any(self._folder.iterdir()):
            ui.notice("Resuming: a commit that has been judged is not built again.")
        for attempt in self._narrowed(bad, request) if narrows else [request]:
            last, first = self._check_end("--bad", bad, attempt), self._check_end("--good", good, attempt)
            ends = diff([first], [last])
            if sought := marks.new_faults(ends):
                break
        else:
            raise _no_difference(last)
        if narrows:
            ui.notice(f"Following {marks.in_words(sought)}, on {ui.listed(list(last.profiles))}.")
        self.faults[bad] = sought
        bisection = Bisection(self._history, self._folder / "git", good, bad)
        while commit := bisection.next:
            mark, reason = self._mark(commit, attempt, first, ends)
            ui.notice(f"{mark}: {self._history.title(commit)}" + (f": {reason}" if reason else ""))
            bisection.mark(mark)
        return bisection.suspects

    def out_of(self, commit: str) -> Path:
        return self._folder / commit[:12]

    def _narrowed(self, bad: str, request: Request) -> Iterator[Request]:
        """A request for each failure of the bad end, and a last one that would show a stub that has vanished."""
        direct = replace(request, suites=(suite_with(Trait.CALLS_DIRECTLY),), profiles=(), auto=False)
        report = self._check_end("--bad", bad, replace(direct, auto=True), self._folder / "survey")
        for finding in findings.group_findings(report.results):
            if finding.verdict == Verdict.FAIL:
                failure = finding.example
                profile = next(cpu for cpu in report.cpus if cpu.name == failure.profile)
                yield replace(direct, profiles=(profile,), stubs=(failure.routine,) if failure.routine else ())
        yield replace(direct, profiles=(Catalog.built_in().cpu(_HAS_MOST_STUBS),))

    def _mark(self, commit: str, request: Request, good: Report, ends: Diff) -> tuple[Mark, str]:
        report = self._check(commit, request, self.out_of(commit))
        if isinstance(report, Trial):
            return Mark.SKIP, report.trouble
        found = diff([good], [report])
        self.faults[commit] = marks.new_faults(found)
        trouble = marks.trouble_of(report) or marks.left_undecided(ends, report)
        return marks.mark(found, trouble, marks.new_faults(ends))

    def _check_end(self, option: str, commit: str, request: Request, out: Path | None = None) -> Report:
        """An error at the bad end does no harm if a fault shows beside it."""
        report = self._check(commit, request, out or self.out_of(commit), is_end=True)
        if isinstance(report, Trial):
            raise (HarnessError if report.may_pass_later else BadInput)(f"{option} cannot be judged: {report.trouble}")
        is_bad_enough = option == "--bad" and any(result.verdict == Verdict.FAIL for result in report.results)
        if (trouble := marks.trouble_of(report)) and not is_bad_enough:
            raise HarnessError(f"{option} cannot be judged: {trouble}")
        return report

    def _check(self, commit: str, request: Request, out: Path, *, is_end: bool = False) -> Report | Trial:
        if commit in self._trials:
            return self._trials[commit]
        if report := _kept_report(out, request):
            return report
        ui.notice(f"Trying {self._history.title(commit)}")
        try:
            home = build.build(self._recipe, self._history.tree_at(commit, self._history.working_tree()))
        except (BadInput, HarnessError) as error:
            return self._note(commit, Trial(f"it does not build: {error}", not isinstance(error, CompileError)))
        try:
            return run_check(request.on_jdk(str(home)), out)
        except (BadInput, HarnessError) as error:
            if is_end and isinstance(error, BadInput):
                raise
            return self._note(commit, Trial(f"it could not be checked: {error}", may_pass_later=True))

    def _note(self, commit: str, trial: Trial) -> Trial:
        self._trials[commit] = trial
        journal.save(self._trials, self._folder)
        return trial


def _kept_report(out: Path, request: Request) -> Report | None:
    """That of an earlier attempt, if this rvjdk gave a whole answer to this very question."""
    with ignoring(BadInput):
        report = model.load(out)
        is_same_check = (report.run.selection, report.environment.rvjdk_key) == (request.key, resources.source_key())
        if is_same_check and not marks.trouble_of(report):
            return report
    return None


def _no_difference(bad: Report) -> BadInput:
    if faults := {marks.fault_of(result) for result in bad.results if result.verdict == Verdict.FAIL}:
        return BadInput(f"--good fails as --bad does: {marks.in_words(faults)}")
    return BadInput("--bad does not fail the check: after --, give arguments of `rvjdk check` with which it does")
