"""Runs one upstream test on one profile, and gives a verdict on each of its runs."""

import shutil
from dataclasses import replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.check.plan import Plan, Run
from rvjdk.intrinsics.registry import INTRINSICS
from rvjdk.jvm.launcher import Launcher
from rvjdk.machines.trace import TRACE_FILE
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg import description, jtr, running, startup, verdicts
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.stubs import suite as stubs_suite

_NO_TESTS_SELECTED = 1


def perform(plan: Plan, run: Run, folder: Path) -> list[Result]:
    results = run_test(plan, run, folder, [])
    failed = {r.routine for r in results if r.routine and r.kind == Kind.WRONG_RESULT}
    defects = {stub: found[0] for stub in failed if (found := stubs_suite.explaining_defects(plan, run.profile, stub))}
    if not defects:
        return results
    # A known defect explains a failure only if the test passes once that stub is out of the way.
    switches = sorted({f"-XX:-{INTRINSICS[stub].switch}" for stub in defects})
    control = run_test(plan, run, folder / "intrinsic-off", switches)
    if any(r.verdict in (Verdict.FAIL, Verdict.ERROR) and r.kind != Kind.NOT_EXECUTED for r in control):
        return results
    explained = [
        replace(r, verdict=Verdict.KNOWN, defect=defects[r.routine].name) if r.routine in defects else r
        for r in results
        if r.kind == Kind.WRONG_RESULT and r.routine in defects
    ]
    judged = {(r.test, r.routine) for r in explained}
    kept = [r for r in results if r.kind != Kind.WRONG_RESULT]
    judged |= {(r.test, r.routine) for r in kept}
    # The runs that jtreg left out after the failure are taken from the second attempt.
    return explained + kept + [r for r in control if (r.test, r.routine) not in judged and r.routine not in defects]


def run_test(plan: Plan, run: Run, folder: Path, flags: list[str]) -> list[Result]:
    """With these further JVM flags, and no regard to known defects."""
    test = next(test for test in plan.tests if test.path == run.test)
    actions = running.actions_of(plan, test)
    if running.is_shortened(plan, test) and plan.options.stubs and len({action.part for action in actions}) == 1:
        actions = [action for action in actions if action.is_helper or set(action.stubs) & set(run.stubs)]
    file, hook = running.file_of(plan, test), ""
    if running.is_shortened(plan, test):
        flags = [*startup.flags(plan.target, test, file.read_text(errors="replace"), actions), *flags]
        file, hook = running.rewritten(plan, test, actions, folder), startup.class_path_hook()
    with plan.target.machine.launcher(run.profile, plan.probe(run.profile).trace_range) as emulator:
        launcher = Launcher(plan.target, run.profile, emulator, folder, flags, hook, for_jtreg=True)
        finished = running.jtreg(plan, launcher, file, folder, running.javac_options(plan, test))
    launcher.share_traces()
    results = _judge(plan, run, test, actions, launcher, finished, folder)
    for leftover in (
        "overlay",
        "work/classes",
        "work/compiler-jdk",
        "work/scratch",
        "work/extraPropDefns",
        "work/jtData",
    ):
        shutil.rmtree(folder / leftover, ignore_errors=True)
    for launch in launcher.launches():
        (launch / TRACE_FILE).unlink(missing_ok=True)
    return results


def _judge(
    plan: Plan,
    run: Run,
    test: JtregTest,
    actions: list[Action],
    launcher: Launcher,
    finished: process.Finished,
    folder: Path,
) -> list[Result]:
    probe = plan.probe(run.profile)
    launches = _launches_by_action(launcher)
    results: list[Result] = []
    for part in dict.fromkeys(action.part for action in actions):
        own = [action for action in actions if action.part == part]
        file = next((folder / "work").rglob(f"{test.name}_{part}.jtr" if part else f"{test.name}.jtr"), None)
        if file is None:
            if finished.status not in (0, _NO_TESTS_SELECTED):
                raise HarnessError(f"jtreg {finished.describe()}: {finished.last_lines()}")
            for action in own:
                skipped = verdicts.unreached(action.stubs, probe.variants, "jtreg did not select the test")
                results += [replace(result, test=action.name) for result in skipped]
            continue
        record = jtr.read(file)
        sections = [section for section in record.sections if section.action in description.ACTIONS]
        for action, section in zip(own, sections, strict=False):
            jvms = launches.get(section.argument_file, [])
            entered = verdicts.stubs_entered(jvms, probe.trace_range)
            expected = action.stubs if test.rules or action.is_helper else sorted(entered)
            results += verdicts.of_run(action, section, jvms, entered, expected, probe.variants)
        if all(section.passed for section in sections) and (
            len(sections) != len(own) or not record.status.startswith("Passed")
        ):
            detail = f"jtreg made {len(sections)} of {len(own)} runs: {record.status}"
            results.append(Result(None, Verdict.ERROR, detail=detail, test=test.name))
    return results or [Result(None, Verdict.ABSENT, detail="no stub ran in this test", test=test.name)]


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
