"""Runs some of the `@run`s of one upstream test, and gives a verdict on each, with no regard to known defects."""

import shutil
from dataclasses import replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import registry
from rvjdk.jvm import evidence
from rvjdk.jvm.launcher import Launcher
from rvjdk.machines.trace import TRACE_FILE
from rvjdk.results import Result, Verdict
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import description, jtr, running, startup, verdicts
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.protocol import Run

_NO_TESTS_SELECTED = 1
_LEFTOVERS = ("overlay", "work/classes", "work/compiler-jdk", "work/scratch", "work/extraPropDefns", "work/jtData")


def execute(
    context: Context, run: Run, test: JtregTest, kept: list[Action], flags: list[str], folder: Path
) -> list[Result]:
    file, hook = running.file_of(context, test), ""
    if running.is_shortened(context, test):
        flags = [*startup.flags(context.target, test, file.read_text(errors="replace"), kept), *flags]
        hook = startup.class_path_hook()
    if hook or kept != running.actions_of(context, test):
        file = running.rewritten(context, test, kept, folder)
    with context.target.machine.launcher(run.profile, context.probe(run.profile).trace_range) as emulator:
        launcher = Launcher(context.target, run.profile, emulator, folder, flags, hook, for_jtreg=True)
        finished = running.jtreg(context, launcher, file, folder, running.javac_options(context, test))
    try:
        context.target.require_same_jdk()
        launcher.share_traces()
        judge = _Judge(context, run, test, launcher, finished, folder)
        parts = dict.fromkeys(action.part for action in kept)
        return [result for part in parts for result in judge.part([action for action in kept if action.part == part])]
    finally:
        for leftover in _LEFTOVERS:
            shutil.rmtree(folder / leftover, ignore_errors=True)
        for launch in launcher.launches():
            (launch / TRACE_FILE).unlink(missing_ok=True)


class _Judge:
    def __init__(
        self, context: Context, run: Run, test: JtregTest, launcher: Launcher, finished: process.Finished, folder: Path
    ) -> None:
        self._run, self._test, self._finished, self._folder = run, test, finished, folder
        self._probe, self._launches = context.probe(run.profile), _launches_by_action(launcher)

    def part(self, actions: list[Action]) -> list[Result]:
        """The runs of one `@test` description."""
        name, part = self._test.name, actions[0].part
        file = next((self._folder / "work").rglob(f"{name}_{part}.jtr" if part else f"{name}.jtr"), None)
        if file is None:
            return self._not_selected(actions)
        record = jtr.read(file)
        sections = [section for section in record.sections if section.action in description.ACTIONS]
        results = [
            replace(result, test=action.name, seconds=section.seconds)
            for action, section in zip(actions, sections, strict=False)
            for result in self._action(action, section)
        ]
        if not all(section.passed for section in sections):
            return results
        if len(sections) != len(actions) or not record.status.startswith("Passed"):
            detail = f"jtreg made {len(sections)} of {len(actions)} runs: {record.status}"
            return [*results, Result(None, Verdict.ERROR, detail=detail, test=name)]
        if results or self._test.rules:
            return results
        if "skipped" in record.status.lower():
            return [Result(None, Verdict.ABSENT, detail=f"jtreg says {record.status}", test=name)]
        seconds = sum(section.seconds for section in sections)
        return [Result(None, Verdict.PASS, detail=verdicts.PROVES_NO_STUB, test=name, seconds=seconds)]

    def _not_selected(self, actions: list[Action]) -> list[Result]:
        if self._finished.status not in (0, _NO_TESTS_SELECTED) or "Test results:" not in self._finished.output:
            raise HarnessError(f"jtreg {self._finished.describe()}: {self._finished.last_lines()}")
        reason = "jtreg did not select the test"
        if not self._test.rules:
            return [Result(None, Verdict.ABSENT, detail=f"{reason}: see its @requires", test=self._test.name)]
        return [
            replace(result, test=action.name)
            for action in actions
            for result in verdicts.unreached(
                [s for s in action.stubs if s in self._run.stubs], self._probe.variants, reason
            )
        ]

    def _action(self, action: Action, section: jtr.Section) -> list[Result]:
        jvms = self._launches.get(section.argument_file, [])
        failure = None if section.passed else verdicts.failure_of(section, jvms)
        if failure and failure.verdict == Verdict.ERROR:
            return [failure]
        entered = evidence.entered_in_any(jvms, self._probe.trace_range) & registry.stubs().keys()
        stubs = verdicts.Stubs(action.stubs, self._run.stubs, self._probe.variants, entered)
        if failure:
            return verdicts.of_failure(failure, stubs)
        # A test without rules is taken to check whichever stubs it runs.
        is_open = not self._test.rules and not action.is_helper
        return verdicts.of_pass(section, replace(stubs, aimed_at=sorted(entered)) if is_open else stubs)


def _launches_by_action(launcher: Launcher) -> dict[str, list[Path]]:
    """Each action's JVM and the child JVMs that follow it, by the action's argument file."""
    grouped: dict[str, list[Path]] = {}
    current: list[Path] = []
    for folder in launcher.launches():
        arguments = (folder / "arguments.txt").read_text(errors="replace").splitlines()
        if argument_file := next((argument for argument in arguments if argument.endswith(".jta")), None):
            current = grouped.setdefault("/".join(argument_file.split("/")[-2:]), [])
        current.append(folder)
    return grouped
