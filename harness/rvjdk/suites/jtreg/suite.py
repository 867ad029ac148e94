"""Runs one upstream test on one profile, until each of its stubs has a verdict."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.intrinsics import registry
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import known
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import execution, running
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest
from rvjdk.suites.protocol import Run, Sharing, SuiteTest
from rvjdk.tools import toolchain


class JtregSuite:
    name: ClassVar[str] = "jtreg"
    sharing: ClassVar[Sharing] = Sharing.WHOLE_TEST

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        if context.jtreg.root:
            toolchain.host_jdk(), toolchain.jtreg_home()
        chosen = [test for test in context.jtreg.tests if not test.rules or set(test.stubs) & set(stubs)]
        return [_offered(context.jtreg, test, stubs) for test in chosen]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        test = next(test for test in context.jtreg.tests if test.path == run.test)
        actions = running.actions_of(context, test)
        can_leave_out = len({action.part for action in actions}) == 1
        if can_leave_out and context.jtreg.is_narrowed and running.is_shortened(context, test):
            actions = _reaching(actions, set(run.stubs))
        results: list[Result] = []
        for attempt in itertools.count():
            here = folder / f"rest-{attempt}" if attempt else folder
            found = execution.execute(context, run, test, actions, [], here)
            results += [_explained(context, run, test, actions, result, here) for result in found]
            # jtreg ends a test at its first failure, so the stubs of the later runs get another attempt.
            made = {result.test for result in found}
            last = max((n for n, action in enumerate(actions) if action.name in made), default=len(actions))
            unjudged = set(context.present(run.profile, run.stubs)) - {result.routine for result in results}
            actions = _reaching([a for n, a in enumerate(actions) if a.is_helper or n > last], unjudged)
            has_error = any(result.verdict == Verdict.ERROR for result in found)
            if has_error or not can_leave_out or all(action.is_helper for action in actions):
                break
        return results


def _offered(chosen: ChosenTests, test: JtregTest, stubs: tuple[str, ...]) -> SuiteTest:
    title = test.name if sum(other.name == test.name for other in chosen.tests) == 1 else test.path
    due = tuple(stub for stub in test.stubs if stub in stubs)
    arguments = ["--group", test.group] if test.group else ["--test", title if test.rules else test.path]
    if chosen.upstream:
        arguments.append("--upstream")
    return SuiteTest(test.path, title, due if test.rules else stubs, due, tuple(test.stubs), tuple(arguments))


def _reaching(actions: list[Action], stubs: set[str]) -> list[Action]:
    return [action for action in actions if action.is_helper or stubs.intersection(action.stubs)]


def _explained(
    context: Context, run: Run, test: JtregTest, actions: list[Action], result: Result, folder: Path
) -> Result:
    def control(profile: Profile, flags: list[str]) -> bool:
        own = replace(run, profile=profile, stubs=(stub,))
        again = execution.execute(context, own, test, actions, flags, folder / f"control-{stub}")
        # The flags turn the stub off.
        return bool(again) and not any(r.is_bad and not (flags and r.kind == Kind.NOT_EXECUTED) for r in again)

    if result.kind != Kind.WRONG_RESULT or (stub := result.routine or "") not in registry.stubs():
        return result
    defect = known.defect_behind(
        context, known.Sighting("jtreg", run.profile, stub, result.kind, result.detail), control
    )
    return replace(result, verdict=Verdict.KNOWN, defect=defect) if defect else result
