"""Runs the flags suite on one profile, and turns its breaches into results."""

import re
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import ui
from rvjdk.intrinsics import flag_defects
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.suites import confirmation
from rvjdk.suites.api import ungenerated
from rvjdk.suites.context import Context
from rvjdk.suites.flags import callers, rules, starts
from rvjdk.suites.flags.rules import Breach
from rvjdk.suites.flags.starts import Outcome, Start
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait

_TESTS = ("intrinsics", "extensions", "rva", "kernels")


class FlagsSuite:
    name: ClassVar[str] = "flags"
    sharing: ClassVar[Sharing] = Sharing.NOTHING
    traits: ClassVar[Trait] = Trait.JUDGES_FLAGS
    cost: ClassVar[int] = 10

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        return [SuiteTest(test, test, stubs, ()) for test in _TESTS]

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started = time.monotonic()
        usual = starts.observed(context.target, Start(run.profile), folder / "usual", context.timeout)
        if usual.death:
            return [replace(usual.death, routine=None)]
        made, results = list(_starts(run, usual)), list[Result]()
        if not made:
            return [Result(None, Verdict.ABSENT, detail="this JDK has no flag for it")]
        # What is wrong without any forced flag is shown without one.
        seen = [(Start(run.profile), breach) for breach in rules.breaches(Start(run.profile), usual, usual)]
        survived = []
        for number, start in enumerate(made, 1):
            outcome = starts.observed(context.target, start, folder / str(number), context.timeout)
            if outcome.death and outcome.death.verdict == Verdict.ERROR and not _is_refusal_to_start(outcome):
                results.append(replace(outcome.death, routine=None, detail=f"{start}, {outcome.death.detail}"))
            elif found := list(rules.breaches(start, outcome, usual)):
                seen += [(start, breach) for breach in found]
            else:
                shutil.rmtree(folder / str(number))
            if not outcome.death and not rules.is_own_risk(start, outcome, usual):
                survived.append((start, outcome))
        results += [_result(context, start, breach) for start, breach in one_for_each_cause(seen)]
        if run.test == "intrinsics":
            results += ungenerated.check(context, run.profile, run.stubs, folder / "callers")
        with_callers = [stub for stub in run.stubs if stub not in context.probe(run.profile).too_recent]
        for number, (start, outcome, stubs) in enumerate(callers.pick_starts(with_callers, usual, survived), 1):
            faults = callers.find_faults(context, start, outcome, stubs, folder / f"callers-{number}")
            results += [_caused_by(start, fault) for fault in faults]
        results = results or [Result(None, Verdict.PASS, detail=ui.counted(len(made), "start"))]
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


def one_for_each_cause(seen: Iterable[tuple[Start, Breach]]) -> Iterator[tuple[Start, Breach]]:
    """The first start that shows each."""
    by_cause: dict[tuple[str | None, str], list[tuple[Start, Breach]]] = {}
    for start, breach in seen:
        by_cause.setdefault((breach.stub, breach.symptom), []).append((start, breach))
    for alike in by_cause.values():
        start, breach = alike[0]
        if kernels := [other.kernel for _, other in alike if other.kernel]:
            breach = breach._replace(symptom=f"{breach.symptom} on Linux {ui.all_listed(kernels)}")
        yield start, breach


def _starts(run: Run, usual: Outcome) -> Iterator[Start]:
    if run.test == "intrinsics":
        return starts.of_intrinsics(run.profile, run.stubs, usual)
    if run.test == "extensions":
        return starts.of_extensions(run.profile, usual)
    return starts.of_rva_profiles(run.profile, usual) if run.test == "rva" else starts.of_kernels(run.profile)


def _is_refusal_to_start(outcome: Outcome) -> bool:
    """The JVM itself gave up, which is no fault of the host's."""
    return outcome.death is not None and "during initialization of VM" in outcome.death.detail


def _result(context: Context, start: Start, breach: Breach) -> Result:
    command = ["rvjdk", "java", *context.spec.jdk_arguments, "--cpu", start.profile.spec, "--"]
    command += [*UNLOCK_FLAGS, *start.options, "-XX:+PrintFlagsFinal", "-version"]
    how = str(start) if start.kernel else f"see it with: {shlex.join(command)}"
    detail = "\n".join(filter(None, [breach.symptom, breach.detail, how]))
    advice = breach.advice if start.kernel else (*breach.advice, how)
    return _with_defect(Result(breach.stub, Verdict.FAIL, Kind.FLAGS, detail, symptom=breach.symptom, advice=advice))


def _caused_by(start: Start, result: Result) -> Result:
    """For what a stub's callers showed."""
    result = replace(result, detail=f"{start}, {result.detail}")
    if result.verdict != Verdict.FAIL or confirmation.is_doubtful(result):
        return result
    return _with_defect(replace(result, symptom=f"{result.symptom} {start.with_flags}"))


def _with_defect(fault: Result) -> Result:
    shown = f"{fault.kind}: {fault.symptom}"
    defect = next((d.name for d in flag_defects.DEFECTS if re.fullmatch(d.symptoms["flags"], shown)), None)
    return replace(fault, verdict=Verdict.KNOWN, defect=defect) if defect else fault
