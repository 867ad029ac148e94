"""Runs a suite against mutants. A kill is a verdict that the same run does not give without the mutant."""

import functools
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate.operators import Change
from rvjdk.results import Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run
from rvjdk.suites.registry import SUITES
from rvjdk.suites.stubs import audit, batch, execution
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.execution import BatchRun

_SAMPLED_CASES, _LONGEST_SAMPLED = 40, 2500
_CONTROL_TIMEOUT, _SHORTEST_TIMEOUT, _SLOWDOWN = 600, 20, 5


@dataclass(frozen=True)
class Mutant:
    """`profiles` all have the variant `variant` of the stub. It is tried on each until one kills it."""

    stub: str
    variant: str
    original: StubCode
    change: Change
    profiles: tuple[Profile, ...]

    @property
    def key(self) -> str:
        return f"{self.stub} {self.variant} {self.change.offset} {self.change.code.hex()}"


@contextmanager
def _scratch(context: Context) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="trial-", dir=context.logs))
    yield folder
    shutil.rmtree(folder)


def _symptoms(run: BatchRun) -> set[str]:
    return {f"{group.fault.kind}: {symptom}" for symptom, group in run.faults.items()}


class DirectTrial:
    """The stubs suite on one stub. Most mutants die of a few of its cases, so those are tried first, many to a JVM."""

    def __init__(self, context: Context, stub: str) -> None:
        self._context, self._stub = context, stub
        self._whole = batch.standard(stub, context.seed)
        numbers = random.Random(context.seed).sample(range(self._whole.count), min(self._whole.count, 300))
        cases = (case for case in map(self._whole.case, numbers) if case[1].length <= _LONGEST_SAMPLED)
        sampled = [case for case, _ in zip(cases, range(_SAMPLED_CASES), strict=False)]
        self._sample = batch.custom(
            self._whole.stub, sampled, Path(tempfile.mkdtemp(prefix="sample-", dir=context.logs))
        )
        self._usual = functools.cache(lambda profile: self._thorough(profile, None))

    def kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        """Each mutant, all of one variant, with what killed it; empty if it survived."""
        profile = mutants[0].profiles[0]
        work = [
            replace(self._sample, label=f"{name}-{number}", change=change)
            for number, mutant in enumerate(mutants)
            for name, change in (("control", None), ("mutant", (mutant.change.offset, mutant.change.code)))
        ]
        with _scratch(self._context) as folder:
            runs = execution.execute(self._context, profile, work, folder)
        for number, mutant in enumerate(mutants):
            # An earlier mutant may have damaged that JVM, which the control just before this one would show.
            is_sound = _symptoms(runs[f"control-{number}"]) <= self._usual(profile)
            new = _symptoms(runs[f"mutant-{number}"]) - self._usual(profile) if is_sound else set()
            for other in mutant.profiles:
                new = new or self._thorough(other, mutant) - self._usual(other)
            yield mutant, min(new, default="")

    def _thorough(self, profile: Profile, mutant: Mutant | None) -> set[str]:
        whole: Batch = replace(self._whole, change=(mutant.change.offset, mutant.change.code) if mutant else None)
        with _scratch(self._context) as folder:
            run = execution.execute(self._context, profile, [whole], folder)[self._stub]
            audited = audit.run(self._context, profile, [run], folder / "audit").get(self._stub)
        if not run.faults and (gap := audit.gap(run, audited)):
            raise HarnessError(gap)
        if mutant is None and (run.deaths or run.done < whole.count):
            raise BadInput(f"{self._stub} cannot finish the suite on {profile.name} even without a mutant")
        return _symptoms(run)


class JavaTrial:
    """The api or jtreg suite on one stub. The agent changes the stub in each JVM as that starts."""

    def __init__(self, context: Context, suite: str, stub: str) -> None:
        self._stub, self._suite = stub, SUITES[suite]
        self._context = replace(context, direct_calls=functools.cache(functools.partial(_direct_calls, context)))
        self._tests = [test.key for test in self._suite.tests(context, (stub,))]
        self._time_limit = functools.cache(self._control)

    def kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        for mutant in mutants:
            new: set[str] = set()
            for profile in mutant.profiles:
                new = new or _failures(self._results(profile, mutant, self._time_limit(profile)))
            yield mutant, min(new, default="")

    def _control(self, profile: Profile) -> float:
        """Require a pass without a mutant. Returns how long a JVM may take before it counts as hung."""
        results = self._results(profile, None, _CONTROL_TIMEOUT)
        if not any(result.verdict == Verdict.PASS for result in results):
            raise BadInput(f"the {self._suite.name} suite never runs {self._stub} on {profile.name}")
        if self._suite.name != "jtreg":
            return self._context.timeout
        return max(_SHORTEST_TIMEOUT, _SLOWDOWN * max(result.seconds for result in results))

    def _results(self, profile: Profile, mutant: Mutant | None, timeout: float) -> list[Result]:
        """Up to the first test that fails."""
        context, results = replace(self._context, timeout=timeout), list[Result]()
        if mutant:
            change = f"{mutant.change.offset} {mutant.change.code.hex()} {mutant.original.blob}"
            flags = (*context.target.jvm_args, f"-Drvjdk.mutant={change}")
            context = replace(context, target=replace(context.target, jvm_args=flags))
        for test in self._tests:
            with _scratch(context) as folder:
                results += self._suite.run(context, Run(self._suite.name, test, profile, (self._stub,)), folder)
                if mutant is None and (failures := _failures(results)):
                    raise BadInput(
                        f"{self._stub} fails on {profile.name} even without a mutant: {min(failures)}; see {folder}"
                    )
            if _failures(results):
                return results
        if error := next((result for result in results if result.verdict == Verdict.ERROR), None):
            raise HarnessError(error.detail)
        return results


def _direct_calls(context: Context, profile: Profile, stub: str) -> list[Result]:
    with _scratch(context) as folder:
        return SUITES["stubs"].run(context, Run("stubs", "", profile, (stub,)), folder)


def _failures(results: Sequence[Result]) -> set[str]:
    return {f"{result.kind} in {result.test}" for result in results if result.verdict == Verdict.FAIL}
