"""Builds and checks the commits that git asks for."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import process, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.bisect import journal, marks
from rvjdk.bisect.marks import Trial
from rvjdk.bisect.repository import Bisection
from rvjdk.report import findings, model
from rvjdk.report.model import Report
from rvjdk.results import Verdict
from rvjdk.tools.build import CompileError, Request, build
from rvjdk.tools.build.history import History

_FIRST_CHECK = ("--matrix", "auto", "--suite", "stubs")


class _Unusable(Exception):
    def __init__(self, reason: str, *, may_pass_later: bool) -> None:
        self.trial = Trial(trouble=reason, may_pass_later=may_pass_later)


class Search:
    def __init__(self, history: History, request: Request, folder: Path) -> None:
        self._history, self._request, self._folder = history, request, folder
        self._journal = journal.load(folder)

    def run(self, good: str, bad: str, arguments: Sequence[str]) -> list[str]:
        """The first bad commit or, where skipped ones lie just before it, all that may be it."""
        if self._journal.trials:
            ui.notice(f"Resuming: {ui.counted(len(self._journal.trials), 'commit')} checked so far.")
        if self._journal.arguments is None:
            self._journal = journal.Journal(arguments=[*arguments]) if arguments else self._narrowed(good, bad)
        ends = self._ends(good, bad)
        bisection = Bisection(self._history, self._folder / "git", good, bad)
        while commit := bisection.next:
            mark, reason = marks.mark(self._trial(commit), *ends)
            ui.notice(f"{mark}: {self._history.title(commit)}" + (f": {reason}" if reason else ""))
            bisection.mark(mark)
        return bisection.suspects

    def faults(self, good: str, commit: str) -> list[str]:
        """Those that came between two commits that were tried."""
        return sorted(map(str, self._trial(commit).faults - self._trial(good).faults))

    def _narrowed(self, good: str, bad: str) -> journal.Journal:
        """With the arguments that repeat one failure of the bad end, which the good end does not have."""
        report = self._check_end("--bad", bad, _FIRST_CHECK)
        _require_failure(marks.trial_of(report))
        for failure in (
            finding.example for finding in findings.among(report.results) if finding.verdict == Verdict.FAIL
        ):
            # Its command starts with `rvjdk check --jdk JDK`.
            arguments = shlex.split(failure.reproduce)[4:]
            trial = marks.trial_of(self._check_end("--good", good, arguments))
            if marks.fault_of(failure) not in trial.faults:
                break
        ui.notice(f"Each commit gets: rvjdk check {shlex.join(arguments)}")
        return journal.Journal(arguments=arguments, trials={good: trial})

    def _check_end(self, option: str, commit: str, arguments: Sequence[str]) -> Report:
        try:
            return self._check(commit, arguments)
        except _Unusable as unusable:
            raise _of_an_end(option, unusable.trial) from unusable

    def _ends(self, good: str, bad: str) -> tuple[Trial, Trial]:
        _require_failure(last := self._trial(bad))
        if (first := self._trial(good)).trouble:
            raise _of_an_end("--good", first)
        if not last.faults - first.faults:
            raise BadInput(f"--good fails as --bad does: {ui.listed(sorted(map(str, last.faults)))}")
        return first, last

    def _trial(self, commit: str) -> Trial:
        if commit not in self._journal.trials:
            try:
                trial = marks.trial_of(self._check(commit, self._journal.arguments or ()))
            except _Unusable as unusable:
                trial = unusable.trial
            self._journal.trials[commit] = trial
            journal.save(self._journal, self._folder)
        return self._journal.trials[commit]

    def _check(self, commit: str, arguments: Sequence[str]) -> Report:
        ui.notice(f"Trying {self._history.title(commit)}")
        working = self._history.working_tree()
        try:
            home = build(self._request, self._history.tree_at(commit, working))
        except (BadInput, HarnessError) as error:
            is_final = isinstance(error, CompileError)
            raise _Unusable(f"it does not build: {error}", may_pass_later=not is_final) from error
        out = self._folder / commit[:12]
        (out / model.FILE).unlink(missing_ok=True)
        with ui.progress("Checking it"):
            finished = process.run(
                [sys.executable, "-P", "-m", "rvjdk", "check", "--jdk", home, "--out", out, *arguments]
            )
        if not (out / model.FILE).exists():
            reason = finished.last_lines(1).removeprefix("rvjdk: ")
            if finished.status == BadInput.exit_status and not self._journal.trials:
                raise BadInput(f"the check refuses its arguments: {reason}")
            raise _Unusable(f"the check {finished.describe()}: {reason}", may_pass_later=True)
        return model.load(out)


def _require_failure(trial: Trial) -> None:
    if trial.faults:
        return
    if trial.trouble:
        raise _of_an_end("--bad", trial)
    raise BadInput("--bad does not fail the check: after --, give arguments of `rvjdk check` with which it does")


def _of_an_end(option: str, trial: Trial) -> Exception:
    return (HarnessError if trial.may_pass_later else BadInput)(f"{option} cannot be judged: {trial.trouble}")
