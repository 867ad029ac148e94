"""Runs some of the `@run`s of one upstream test, and gives a verdict on each, with no regard to known defects."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import remove_tree
from rvjdk.intrinsics import registry
from rvjdk.jvm import evidence, guestcode, inputs
from rvjdk.jvm.launcher import Launcher
from rvjdk.machines.trace import TRACE_FILE
from rvjdk.results import Result, Verdict
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import classes, description, failures, jtr, runner, startup, tree, turns, verdicts
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest, with_part
from rvjdk.suites.protocol import Run

_NO_TESTS_SELECTED = 1
_SHELL = "shell"
_LEFTOVERS = ("overlay", "work/classes", "work/compiler-jdk", "work/scratch", "work/extraPropDefns", "work/jtData")
# A shell action has no argument file by which to tell its JVMs, but only it gets this variable.
_MARK_SHELL_JVM = f'[ -z "$TESTJAVA" ] || : >"$here/{_SHELL}"\n'


@dataclass(frozen=True)
class MadeRun:
    """One `@run` that jtreg made."""

    action: Action
    stubs: verdicts.Stubs
    failure: Result | None
    """It names a stub only if the JVM crashed inside it."""
    hints_at_host: bool = False


@dataclass(frozen=True)
class Attempt:
    """One try of some runs. A run's failure is among the `results` as it is in `runs`."""

    results: list[Result]
    runs: list[MadeRun]


def execute(context: Context, run: Run, test: JtregTest, kept: list[Action], flags: list[str], folder: Path) -> Attempt:
    """Only passes are taken from a JVM that runs share. From the first run that does not pass, each has its own."""
    joint_tags = turns.tags(test, kept) if runner.is_shortened(context, test) else ""
    if not joint_tags:
        with _jtreg(context, run, test, kept, flags, folder) as judge:
            return judge.all_parts(kept)
    with _jtreg(context, run, test, kept, flags, folder, joint_tags) as judge:
        shared, failure = judge.shared_jvm([action for action in kept if not action.is_helper])
    passed = [made.action for made in shared.runs]
    rest = [action for action in kept if action not in passed]
    if all(action.is_helper for action in rest):
        return shared
    with _jtreg(context, run, test, rest, flags, folder / "alone") as judge:
        alone = judge.all_parts(rest)
    return joined(shared, failure, alone)


def joined(shared: Attempt, failure: Result | None, alone: Attempt) -> Attempt:
    """`failure` ended the shared JVM. If it does not come again, it is no finding, but neither is all well."""
    results = [*shared.results, *alone.results]
    if failure and failure.verdict == Verdict.FAIL and not any(result.is_bad for result in alone.results):
        detail = f"{failure.detail}; that happened {turns.DETAIL}, and not in a JVM of the run's own"
        results.append(Result(failure.routine, Verdict.ERROR, detail=detail, test=failure.test))
    return Attempt(results, [*shared.runs, *alone.runs])


@contextlib.contextmanager
def _jtreg(
    context: Context,
    run: Run,
    test: JtregTest,
    kept: list[Action],
    flags: list[str],
    folder: Path,
    joint_tags: str = "",
) -> Iterator["_Judge"]:
    """Runs jtreg. Its traces and other large files go at the end of the block."""
    file, hook, bypass, kept_classes = runner.file_of(context, test), "", "", None
    declared = [*context.target.flags(run.profile), *flags]
    if runner.is_shortened(context, test):
        flags = [*startup.flags(context.target, test, file.read_text(errors="replace"), kept), *flags]
        hook, bypass = startup.class_path_hook(), startup.installer_bypass(folder / "work/compiler-jdk/bin/java")
        kept_classes = classes.entry_for(context, test)
    if hook or kept != runner.actions_of(context, test):
        file = runner.rewritten(context, test, kept, folder, joint_tags)
    with context.target.machine.launcher(run.profile, context.probe(run.profile).trace_range) as emulator:
        launcher = Launcher(
            context.target, run.profile, emulator, folder, flags, _MARK_SHELL_JVM + hook, for_jtreg=True, bypass=bypass
        )
        with inputs.guarded([guestcode.agent()]):
            javac_options = runner.javac_options(context, test)
            finished = runner.jtreg(context, launcher, file, test.part, folder, javac_options, declared, kept_classes)
    try:
        context.target.require_same_jdk()
        launcher.share_traces()
        yield _Judge(context, run, test, launcher, finished, folder)
    finally:
        for leftover in _LEFTOVERS:
            remove_tree(folder / leftover)
        for launch in launcher.launches():
            (launch / TRACE_FILE).unlink(missing_ok=True)


class _Judge:
    def __init__(
        self, context: Context, run: Run, test: JtregTest, launcher: Launcher, finished: process.Finished, folder: Path
    ) -> None:
        self._context, self._run, self._test, self._finished = context, run, test, finished
        self._runs: list[MadeRun] = []
        self._records = {file.stem: file for file in (folder / "work").rglob("*.jtr")}
        self._probe, self._launches = context.probe(run.profile), _launches_by_action(launcher)

    def all_parts(self, kept: list[Action]) -> Attempt:
        parts = dict.fromkeys(action.part for action in kept)
        self._require_all_read(parts)
        results = [result for part in parts for result in self._part([a for a in kept if a.part == part])]
        return Attempt(results, self._runs)

    def shared_jvm(self, actions: list[Action]) -> tuple[Attempt, Result | None]:
        """The runs up to the first that did not pass with its stubs, and the JVM's failure if it had one."""
        record = self._record_of(actions[0].part)
        mains = [section for section in jtr.read(record).sections if section.action == "main"] if record else []
        jvms = self._launches.get(mains[-1].argument_file, []) if mains else []
        if not jvms:
            return Attempt([], []), None
        failure = None if mains[-1].passed else failures.judge_failure(mains[-1], jvms)
        # A JVM that fails after its last run does so in that run.
        finished = turns.finished(jvms[0], mains[-1])[: len(actions) - 1 if failure else None]
        failure = failure and replace(failure, test=actions[len(finished)].name)
        traced = evidence.read(jvms[0], self._probe.trace_range)
        evidence.of_all(jvms[1:], self._probe.trace_range)
        results: list[Result] = []
        for number, (action, section) in enumerate(zip(actions, finished, strict=False), 1):
            stubs = self._stubs(action, traced.entered(number) if traced else set())
            found = verdicts.judge_pass(section, stubs)
            if any(result.is_bad for result in found):
                break
            self._runs.append(MadeRun(action, stubs, None))
            for result in found:
                detail = turns.DETAIL if result.verdict == Verdict.PASS else result.detail
                results.append(replace(result, detail=detail, test=action.name, seconds=section.seconds))
        return Attempt(results, self._runs), failure

    def _stubs(self, action: Action, entered: set[str]) -> verdicts.Stubs:
        return verdicts.Stubs(action.stubs, self._run.stubs, self._probe.variants, entered & set(registry.default()))

    def _part(self, actions: list[Action]) -> list[Result]:
        """The runs of one `@test` description."""
        title = with_part(self._test.name, actions[0].part)
        if (file := self._record_of(actions[0].part)) is None:
            return self._not_selected(actions, title)
        record = jtr.read(file)
        sections = [section for section in record.sections if section.action in description.ACTIONS]
        # Some tests only compile. Without rules, it is enough that jtreg says which runs it made.
        if not self._test.rules and record.status.startswith("Passed") and len(sections) != len(actions):
            actions = [Action(actions[0].part, title, section.action, ()) for section in sections]
        results = [
            replace(result, test=action.name, seconds=section.seconds)
            for action, section, jvms in zip(actions, sections, self._jvms(sections, file), strict=False)
            for result in self._action(action, section, jvms)
        ]
        if not all(section.passed for section in sections[: len(actions)]):
            return results
        if len(sections) != len(actions) or not record.status.startswith("Passed"):
            detail = f"jtreg made {len(sections)} of {len(actions)} runs: {record.status}"
            return [*results, Result(None, Verdict.ERROR, detail=detail, test=title)]
        if results or self._test.rules:
            return results
        if jtr.is_skip(record.status):
            return [Result(None, Verdict.ABSENT, detail=f"jtreg says {record.status}", test=title)]
        seconds = sum(section.seconds for section in sections)
        return [Result(None, Verdict.PASS, detail=verdicts.TESTS_NO_STUB, test=title, seconds=seconds)]

    def _record_of(self, part: str) -> Path | None:
        return self._records.get(f"{self._test.name}_{part}" if part else self._test.name)

    def _require_all_read(self, parts: Collection[str]) -> None:
        """A record under a name that we did not expect could hold a failure."""
        if unread := set(self._records.values()) - set(map(self._record_of, parts)):
            raise HarnessError(f"jtreg ran a description that rvjdk does not find in the test: {min(unread).stem}")

    def _jvms(self, sections: list[jtr.Section], record: Path) -> list[list[Path]]:
        """Those of each section. The last shell action, the only one that can have failed, gets those of all."""
        found = [self._launches.get(section.argument_file, []) for section in sections]
        if shells := [number for number, section in enumerate(sections) if section.action == _SHELL]:
            found[shells[-1]] = [jvm for jvm in self._launches.get(_SHELL, []) if self._record_after(jvm) == record]
        return found

    def _record_after(self, jvm: Path) -> Path | None:
        """jtreg runs the descriptions in turn, and writes a record at the end of each."""
        written = {file: file.stat().st_mtime_ns for file in self._records.values()}
        started = (jvm / "arguments.txt").stat().st_mtime_ns
        return min((file for file in written if written[file] >= started), key=written.__getitem__, default=None)

    def _not_selected(self, actions: list[Action], title: str) -> list[Result]:
        has_ended = "Test results:" in self._finished.output
        if not has_ended or not (self._records or self._finished.status in (0, _NO_TESTS_SELECTED)):
            raise HarnessError(f"jtreg {self._finished.describe()}: {self._finished.last_lines()}")
        source = tree.read(runner.file_of(self._context, self._test))
        conditions = description.conditions(self._test, source, actions[0].part)
        flags = runner.declared_flags(self._context.target.flags(self._run.profile))
        reason = verdicts.why_not_selected(conditions, flags)
        if not self._test.rules:
            return [Result(None, Verdict.ABSENT, detail=reason, test=title)]
        if verdicts.refuses_flags(conditions, flags):
            stubs = dict.fromkeys(stub for action in actions for stub in action.stubs if stub in self._run.stubs)
            return [Result(stub, Verdict.ABSENT, detail=reason, test=title) for stub in stubs]
        return [
            replace(result, test=action.name)
            for action in actions
            for result in verdicts.unreached(
                [s for s in action.stubs if s in self._run.stubs], self._probe.variants, reason
            )
        ]

    def _action(self, action: Action, section: jtr.Section, jvms: list[Path]) -> list[Result]:
        failure = None if section.passed else failures.judge_failure(section, jvms)
        if failure and failure.verdict == Verdict.ERROR:
            return [failure]
        stubs = self._stubs(action, evidence.entered_in_any(jvms, self._probe.trace_range))
        if failure:
            failure = replace(failure, test=action.name, seconds=section.seconds)
            self._runs.append(MadeRun(action, stubs, failure, failures.hints_at_host(section)))
            return [failure, *verdicts.list_absent(stubs)]
        self._runs.append(MadeRun(action, stubs, None))
        # A test may run a stub and never look at its result, so only a group's rule makes that a proof.
        return verdicts.judge_pass(section, stubs)


def _launches_by_action(launcher: Launcher) -> dict[str, list[Path]]:
    """Each action's JVM and the child JVMs that follow it, by the action's argument file or a shell's mark."""
    grouped: dict[str, list[Path]] = {}
    current: list[Path] = []
    for folder in launcher.launches():
        arguments = (folder / "arguments.txt").read_text(errors="replace").splitlines()
        if (folder / _SHELL).exists():
            current = grouped.setdefault(_SHELL, [])
        elif argument_file := next((argument for argument in arguments if argument.endswith(".jta")), None):
            current = grouped.setdefault("/".join(argument_file.split("/")[-2:]), [])
        current.append(folder)
    return grouped
