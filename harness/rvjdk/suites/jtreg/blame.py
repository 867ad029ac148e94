"""Finds out whose fault a failed `@run` is, by making it again with stubs turned off."""

import itertools
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring
from rvjdk.intrinsics import registry
from rvjdk.jvm import deaths, off_switches
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import execution
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.execution import Attempt, MadeRun
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.protocol import Run

Control = Callable[[list[str]], tuple[bool, Collection[str]]]
"""Makes the run again with these stubs turned off. It says whether that passed, and which stubs ran."""


@dataclass
class Inquiry:
    """What is known of the stubs after each control run."""

    failures: list[frozenset[str]]
    """For each run that failed, the stubs that ran in it."""
    cleared: set[str] = field(default_factory=set)
    """Those that ran in a run that passed."""
    is_cured: bool = False
    """Whether the run passes with all suspects turned off."""

    @property
    def culprits(self) -> set[str]:
        """Each was the only stub in a failed run that no other run clears."""
        left = [ran - self.cleared for ran in self.failures if self.is_cured]
        return {stub for ran in left if len(ran) == 1 for stub in ran}

    def search(self, suspects: Sequence[str], wanted: Collection[str], control: Control) -> None:
        """Turns the suspects on again by halves, until each failure has a culprit and each `wanted` stub a verdict."""
        self.is_cured = control(list(suspects))[0]
        groups = deque([list(suspects)] if self.is_cured else [])
        postponed: set[str] = set()
        while groups and not self._is_settled(wanted):
            group = [stub for stub in groups.popleft() if stub not in self.cleared | self.culprits]
            must_fail = any(set() < ran - self.cleared <= set(group) for ran in self.failures)
            if group and not must_fail:
                passed, ran = control([stub for stub in suspects if stub not in self.cleared and stub not in group])
                if passed:
                    self.cleared.update(ran)
                    # A stub may be reachable only while another is on, as those for many blocks are.
                    unreached = [stub for stub in group if stub not in ran and stub not in postponed]
                    postponed.update(unreached)
                    groups.extend([unreached])
                    continue
                self.failures.append(frozenset(ran))
            if len(group) > 1:
                groups.extendleft([group[len(group) // 2 :], group[: len(group) // 2]])

    def _is_settled(self, wanted: Collection[str]) -> bool:
        is_explained = all(ran & self.culprits for ran in self.failures)
        return is_explained and (self.cleared | self.culprits).issuperset(wanted)


def assign(
    context: Context, run: Run, test: JtregTest, actions: list[Action], attempt: Attempt, folder: Path
) -> list[Result]:
    """The attempt's results, with each failure given to the stubs that are shown to cause it, or to none."""
    results, numbers = list(attempt.results), itertools.count(1)
    for failed in attempt.runs:
        if failed.failure is None:
            continue

        def repeat(flags: list[str], action: Action = failed.action) -> MadeRun:
            here = folder / f"blame-{next(numbers)}"
            here.mkdir()
            again = execution.execute(context, run, test, _needed_for(action, actions), flags, here)
            if made := [made for made in again.runs if made.action == action]:
                return made[0]
            raise HarnessError(f"a second run of {action.name} gave no verdict")

        place = results.index(failed.failure)
        results[place : place + 1] = judge_failed_run(failed, failed.failure, repeat)
    return results


def _needed_for(action: Action, actions: list[Action]) -> list[Action]:
    """The runs before it that are aimed at no stub may prepare it. A file with several descriptions runs whole."""
    if len({other.part for other in actions}) > 1 or not action.stubs:
        return actions
    return [*(other for other in actions[: actions.index(action)] if not other.stubs), action]


def judge_failed_run(failed: MadeRun, failure: Result, repeat: Callable[[list[str]], MadeRun]) -> list[Result]:
    if failure.routine:
        return [failure]
    if failed.hints_at_host and failure.kind == Kind.TEST_FAILED:
        second = repeat([]).failure
        if second is None or second.symptom != failure.symptom:
            return [deaths.unconfirmed(failure)]
    stubs = failed.stubs
    aimed_at = [stub for stub in stubs.aimed_at if stub in stubs.existing]
    # Without a group's rule, the test may be about anything, such as a stub not being used.
    if not stubs.aimed_at or not stubs.entered:
        return [failure]
    judged = [stub for stub in aimed_at if stub in stubs.chosen]
    inquiry = Inquiry([frozenset(stubs.entered)])
    # A control that cannot be made is no evidence, and leaves the failure as it is.
    with ignoring(HarnessError):
        suspects = list(dict.fromkeys([*aimed_at, *sorted(stubs.entered)]))
        inquiry.search(suspects, judged, lambda off: _without(off, repeat))
    return conclude(failure, inquiry, judged)


def _without(stubs: list[str], repeat: Callable[[list[str]], MadeRun]) -> tuple[bool, Collection[str]]:
    def attempt(flags: list[str]) -> tuple[MadeRun, set[str]]:
        made = repeat(flags)
        return made, set(stubs).intersection(made.stubs.entered)

    made, _ = off_switches.turned_off([registry.stubs()[stub] for stub in stubs], attempt)
    return made.failure is None, made.stubs.entered


def conclude(failure: Result, inquiry: Inquiry, judged: Sequence[str]) -> list[Result]:
    """A stub that was not chosen gets the blame too, since its fault ends the test."""
    culprits = sorted(inquiry.culprits)
    if not culprits:
        # Or a later run that passes would speak for a stub that may be the cause.
        ran = [stub for stub in judged if stub in inquiry.failures[0]]
        detail = "the test failed while the stub ran, and turning stubs off does not show whose fault that is"
        return [failure, *(Result(stub, Verdict.ERROR, detail=detail, test=failure.test) for stub in ran)]
    if failure.kind == Kind.TEST_FAILED:
        failure = replace(failure, kind=Kind.WRONG_RESULT, symptom=f"fails an upstream test: {failure.symptom}")
    failure = replace(failure, detail=f"{failure.detail}\nthe run passes with {ui.all_listed(culprits)} turned off")
    passed = Result(None, Verdict.PASS, detail=f"with {ui.all_listed(culprits)} turned off", test=failure.test)
    return [
        *(replace(failure, routine=stub) for stub in culprits),
        *(replace(passed, routine=stub) for stub in judged if stub in inquiry.cleared),
    ]
