"""The one rule for which stubs are tested with no JVM, and for when such a test counts.

A stub is tested alone, with nothing around it but its closure, so its verdict depends on no other part of the JDK.
One that reaches for anything else, crashes, hangs or meets an error is tested again from the start in a live JVM.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.jvm.isolated import Escape
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run

FOLDER, REASON = "isolated", "escaped.txt"
Make = Callable[[Context, Run, Path], list[Result]]


def isolated_or_live(make: Make, context: Context, run: Run, folder: Path) -> list[Result]:
    """What `make` gives for each of the run's stubs alone, where that counts, and for the others together."""
    closures = context.with_library(run.stubs).probe(run.profile).closures
    results, live = [], []
    for stub in run.stubs:
        own = _try(make, context, replace(run, stubs=(stub,)), folder / FOLDER / stub) if stub in closures else []
        results += own
        live += [] if own else [stub]
    if live or not results:
        results += make(context, replace(run, stubs=tuple(live)), folder)
    order = {stub: number for number, stub in enumerate(run.stubs)}
    return sorted(results, key=lambda result: order.get(result.routine or "", len(order)))


def _try(make: Make, context: Context, run: Run, folder: Path) -> list[Result]:
    """Empty if the stub has escaped."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        results = make(_isolated(context), run, folder)
        for result in results:
            if result.verdict == Verdict.ERROR or result.kind in (Kind.CRASH, Kind.HANG):
                raise Escape(f"{result.kind or result.verdict}: {result.detail}")
    except (Escape, HarnessError) as error:
        swallowed(error)
        (folder / REASON).write_text(f"{run.stubs[0]} is tested in a JVM instead: {error}\n", errors="replace")
        return []
    return [replace(result, isolated=True) for result in results]


def _isolated(context: Context) -> Context:
    def direct_calls(profile: Profile, stub: str) -> list[Result]:
        assert context.direct_calls is not None
        results = context.direct_calls(profile, stub)
        if not all(result.isolated for result in results):
            raise Escape("its verdict rests on direct calls in a JVM")
        return results

    return replace(context, is_isolated=True, direct_calls=direct_calls if context.direct_calls else None)
