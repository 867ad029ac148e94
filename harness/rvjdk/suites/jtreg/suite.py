"""Runs one upstream test on one profile, until each of its stubs has a verdict."""

import itertools
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.intrinsics import registry
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import known
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import blame, execution, fit, inputs, runner, shortening
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait
from rvjdk.tools import toolchain


class JtregSuite:
    name: ClassVar[str] = "jtreg"
    sharing: ClassVar[Sharing] = Sharing.WHOLE_TEST
    traits: ClassVar[Trait] = Trait.JUDGES_RESULTS | Trait.RUNS_UPSTREAM_TESTS
    cost: ClassVar[int] = 60

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        if context.jtreg.root:
            toolchain.host_jdk(), toolchain.jtreg_home()
        chosen = [test for test in context.jtreg.tests if not test.rules or set(test.stubs) & set(stubs)]
        titles = Counter(test.title for test in context.jtreg.tests)
        return [_offered(context.jtreg, test, stubs, titles) for test in chosen]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        test = next(test for test in context.jtreg.tests if test.path == run.test)
        if fit.why_unfit(context.jtreg, test):
            return fit.judge_unfit(context.jtreg, test, run.stubs, context.present(run.profile, run.stubs))
        actions = described = runner.actions_of(context, test)
        fit.require_runs(test, actions, context.present(run.profile, run.stubs))
        can_leave_out = len({action.part for action in actions}) == 1
        if can_leave_out and context.jtreg.is_narrowed and runner.is_shortened(context, test):
            actions = _reaching(actions, set(run.stubs))
        results: list[Result] = []
        changes: tuple[str, ...] = ()
        if runner.is_shortened(context, test):
            changes = shortening.list_changes(test, actions, described, fit.unfound_texts(context.jtreg, test))
        for attempt in itertools.count():
            here = folder / f"rest-{attempt}" if attempt else folder
            made = execution.execute(context, run, test, actions, [], here)
            found = blame.assign(context, run, test, actions, made, here)
            results += [_explained(context, run, test, actions, result, here) for result in found]
            unjudged = set(context.present(run.profile, run.stubs)) - {result.routine for result in results}
            actions = still_to_run(actions, made.results, unjudged) if can_leave_out else []
            if not actions:
                break
        return shortening.mark(results, changes)


def _offered(chosen: ChosenTests, test: JtregTest, stubs: tuple[str, ...], titles: Counter[str]) -> SuiteTest:
    title = test.title if titles[test.title] == 1 else test.path
    due = tuple(stub for stub in test.stubs if stub in stubs)
    arguments = ["--group", test.group] if test.group else ["--test", title if test.rules else test.path]
    if chosen.upstream:
        arguments.append("--upstream")
    judged = due if test.rules else stubs
    key, can_run = inputs.key(chosen, test), not fit.why_unfit(chosen, test)
    return SuiteTest(test.path, title, judged, due, tuple(test.stubs), tuple(arguments), key, can_run)


def still_to_run(actions: list[Action], found: list[Result], unjudged: set[str]) -> list[Action]:
    """jtreg ends a test at its first failure, so the later runs get another attempt if they reach `unjudged` stubs."""
    named = {result.test for result in found}
    made = [number for number, action in enumerate(actions) if action.name in named]
    if not made or actions[made[-1]].is_helper or any(result.verdict == Verdict.ERROR for result in found):
        return []
    rest = _reaching([action for n, action in enumerate(actions) if action.is_helper or n > made[-1]], unjudged)
    return [] if all(action.is_helper for action in rest) else rest


def _reaching(actions: list[Action], stubs: set[str]) -> list[Action]:
    return [action for action in actions if action.is_helper or stubs.intersection(action.stubs)]


def _explained(
    context: Context, run: Run, test: JtregTest, actions: list[Action], result: Result, folder: Path
) -> Result:
    def control(profile: Profile, flags: list[str]) -> bool:
        own = replace(run, profile=profile, stubs=(stub,))
        here = Path(tempfile.mkdtemp(prefix=f"control-{stub}-", dir=folder))
        again = execution.execute(context, own, test, actions, flags, here).results
        if flags:
            # They turn the stub off.
            return bool(again) and not any(r.is_bad and r.kind != Kind.NOT_EXECUTED for r in again)
        return any(r.verdict == Verdict.PASS for r in again) and not any(r.is_bad for r in again)

    if result.kind != Kind.WRONG_RESULT or (stub := result.routine or "") not in registry.stubs():
        return result
    defect = known.defect_behind(
        context, known.Sighting(JtregSuite.name, run.profile, stub, result.kind, result.detail), control
    )
    return replace(result, verdict=Verdict.KNOWN, defect=defect) if defect else result
