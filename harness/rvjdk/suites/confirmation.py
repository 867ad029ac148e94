"""A second run for the faults that could also come from the host, or from the user's own JVM flags."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import mistakes
from rvjdk.jvm import deaths
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites import isolation, misalignment
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Suite, Trait

UNUSED_BY_FLAGS = "--jvm-arg keeps the JVM from calling it"


def confirmed_run(suite: Suite, context: Context, run: Run, folder: Path) -> list[Result]:
    if Trait.NEEDS_ONLY_CLOSURES in suite.traits:
        return isolation.isolated_or_live(functools.partial(_confirmed, suite), context, run, folder)
    return _confirmed(suite, context, run, folder)


def _confirmed(suite: Suite, context: Context, run: Run, folder: Path) -> list[Result]:
    results = suite.run(context, run, folder)
    if doubted := list(filter(is_doubtful, results)):
        results = repeated(results, suite.run(context, _narrowed(run, doubted), folder / "confirmation"))
    plain = context.target.without_users_flags
    if plain != context.target and (unused := [result for result in results if result.kind == Kind.NOT_EXECUTED]):
        without_flags = replace(context, target=plain, probes={}, direct_calls=None)
        control = suite.run(without_flags, _narrowed(run, unused), folder / "without-jvm-args")
        results = excused(results, control)
    if Trait.CALLS_DIRECTLY not in suite.traits:
        results = [misalignment.with_known_trap(context, run.profile, result) for result in results]
    if context.target.machine.emulator.is_strict:
        # The stubs suite must not ask itself whether a fault is known.
        asking = replace(context, direct_calls=None) if Trait.CALLS_DIRECTLY in suite.traits else context
        results = misalignment.with_misaligned(asking, run.profile, results, folder)
    return list(map(_with_doubt_about_callers, results))


def is_doubtful(result: Result) -> bool:
    """A disk that is full for a moment leaves a hole in a trace, and any process can send a signal."""
    return result.kind == Kind.NOT_EXECUTED or result.symptom == deaths.UNEXPLAINED


def repeated(results: Sequence[Result], again: Sequence[Result]) -> list[Result]:
    """A doubtful fault that did not happen again becomes an error."""
    seen_twice = {(result.routine, result.kind) for result in again}
    return [
        deaths.unconfirmed(result)
        if is_doubtful(result) and (result.routine, result.kind) not in seen_twice
        else result
        for result in results
    ]


def excused(results: Sequence[Result], control: Sequence[Result]) -> list[Result]:
    """A stub that only the user's flags keep from running is absent. `control` is the run without them."""

    def judged(result: Result) -> Result:
        own = [other for other in control if other.routine in (result.routine, None)]
        if result.kind != Kind.NOT_EXECUTED or any(other.kind == Kind.NOT_EXECUTED for other in own):
            return result
        if any(other.routine and other.verdict not in (Verdict.ERROR, Verdict.ABSENT) for other in own):
            return Result(result.routine, Verdict.ABSENT, detail=UNUSED_BY_FLAGS, test=result.test)
        detail = f"{result.detail}, and the run without --jvm-arg does not show whether that is the cause"
        return Result(result.routine, Verdict.ERROR, detail=detail, test=result.test)

    return list(map(judged, results))


def _with_doubt_about_callers(result: Result) -> Result:
    """A user's own Java may be what misses the stub, and a mistake in their file is never a `fail`."""
    stub = registry.stubs().get(result.routine or "")
    if result.kind != Kind.NOT_EXECUTED or stub is None or not mistakes.is_users(stub):
        return result
    file, line = mistakes.place_of(stub, "java")
    detail = f"{result.detail}. Either C2 does not use the stub, or the caller at {file}:{line} does not reach it"
    return Result(stub.name, Verdict.ERROR, detail=detail, test=result.test)


def _narrowed(run: Run, results: Sequence[Result]) -> Run:
    named = {result.routine for result in results}
    return replace(run, stubs=tuple(stub for stub in run.stubs if stub in named)) if named <= set(run.stubs) else run
