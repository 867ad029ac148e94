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
from rvjdk.check.plan import Plan, Run
from rvjdk.mutate.operators import Change
from rvjdk.results import Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import suite as api_suite
from rvjdk.suites.jtreg import suite as jtreg_suite
from rvjdk.suites.stubs import audit, batch, execution
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.execution import Outcome

_SAMPLED_CASES, _LONGEST_SAMPLED = 40, 2500
_CONTROL_TIMEOUT, _SHORTEST_TIMEOUT, _SLOWDOWN = 600, 20, 5


@dataclass(frozen=True)
class Mutant:
    """`profiles` all have the variant `code` of the stub. It is tried on each until one kills it."""

    stub: str
    code: str
    change: Change
    profiles: tuple[Profile, ...]

    @property
    def key(self) -> str:
        return f"{self.stub} {self.code} {self.change.offset} {self.change.code.hex()}"


@contextmanager
def _scratch(plan: Plan) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="trial-", dir=plan.logs))
    yield folder
    shutil.rmtree(folder)


def _symptoms(outcome: Outcome) -> set[str]:
    return {f"{finding.fault.kind}: {symptom}" for symptom, finding in outcome.findings.items()}


class DirectTrial:
    """The stubs suite on one stub. Most mutants die of a few of its cases, so those are tried first, many to a JVM."""

    def __init__(self, plan: Plan, stub: str) -> None:
        self._plan, self._stub = plan, stub
        self._whole = batch.standard(stub, plan.options.seed)
        numbers = random.Random(plan.options.seed).sample(range(self._whole.count), min(self._whole.count, 300))
        cases = (case for case in map(self._whole.case, numbers) if case[1].length <= _LONGEST_SAMPLED)
        sampled = [case for case, _ in zip(cases, range(_SAMPLED_CASES), strict=False)]
        self._sample = batch.custom(stub, sampled, Path(tempfile.mkdtemp(prefix="sample-", dir=plan.logs)))
        self._usual = functools.cache(lambda profile: self._thorough(profile, None))

    def kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        """Each mutant, all of one variant, with what killed it; empty if it survived."""
        profile = mutants[0].profiles[0]
        work = [
            replace(self._sample, label=f"{name}-{number}", change=change)
            for number, mutant in enumerate(mutants)
            for name, change in (("control", None), ("mutant", (mutant.change.offset, mutant.change.code)))
        ]
        with _scratch(self._plan) as folder:
            outcomes = execution.execute(self._plan, profile, work, folder)
        for number, mutant in enumerate(mutants):
            # An earlier mutant may have damaged that JVM, which the control just before this one would show.
            is_sound = _symptoms(outcomes[f"control-{number}"]) <= self._usual(profile)
            new = _symptoms(outcomes[f"mutant-{number}"]) - self._usual(profile) if is_sound else set()
            for other in mutant.profiles:
                new = new or self._thorough(other, mutant) - self._usual(other)
            yield mutant, min(new, default="")

    def _thorough(self, profile: Profile, mutant: Mutant | None) -> set[str]:
        whole: Batch = replace(self._whole, change=(mutant.change.offset, mutant.change.code) if mutant else None)
        with _scratch(self._plan) as folder:
            outcome = execution.execute(self._plan, profile, [whole], folder)[self._stub]
            audit.run(self._plan, profile, [outcome], folder / "audit")
        if mutant is None and (outcome.deaths or outcome.done < whole.count):
            raise BadInput(f"{self._stub} cannot finish the suite on {profile.name} even without a mutant")
        return _symptoms(outcome)


class JavaTrial:
    """The api or jtreg suite on one stub. The agent changes the stub in each JVM as that starts."""

    def __init__(self, plan: Plan, stub: str) -> None:
        self._plan, self._stub, self._suite = plan, stub, plan.options.suites[0]
        tests = [test.path for test in plan.tests if stub in test.stubs]
        self._tests = tests if self._suite == "jtreg" else api_suite.header_modes(plan.target)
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
            raise BadInput(f"the {self._suite} suite never runs {self._stub} on {profile.name}")
        if self._suite != "jtreg":
            return self._plan.options.timeout
        return max(_SHORTEST_TIMEOUT, _SLOWDOWN * max(result.seconds for result in results))

    def _results(self, profile: Profile, mutant: Mutant | None, timeout: float) -> list[Result]:
        """Up to the first test that fails."""
        plan = replace(self._plan, options=replace(self._plan.options, stubs=(self._stub,), timeout=timeout))
        flags, results = [], list[Result]()
        if mutant:
            change = f"{mutant.change.offset} {mutant.change.code.hex()} {plan.probe(profile).blobs[self._stub]}"
            flags.append(f"-Drvjdk.mutant={change}")
        for test in self._tests:
            run = Run(self._suite, test, profile, (self._stub,))
            with _scratch(plan) as folder:
                if self._suite == "jtreg":
                    results += jtreg_suite.run_test(plan, run, folder, flags)
                else:
                    target = replace(plan.target, jvm_args=(*plan.target.jvm_args, *flags))
                    results += api_suite.perform(replace(plan, target=target), run, folder)
                if mutant is None and (failures := _failures(results)):
                    raise BadInput(
                        f"{self._stub} fails on {profile.name} even without a mutant: {min(failures)}; see {folder}"
                    )
            if _failures(results):
                return results
        if error := next((result for result in results if result.verdict == Verdict.ERROR), None):
            raise HarnessError(error.detail)
        return results


def _failures(results: Sequence[Result]) -> set[str]:
    return {f"{result.kind} in {result.test}" for result in results if result.verdict == Verdict.FAIL}
