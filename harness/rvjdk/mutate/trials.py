"""Runs a suite against mutants. A kill is a verdict that the same run does not give without the mutant."""

import functools
import itertools
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.jvm.stubmap import StubCode
from rvjdk.mutate.operators import Change
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import isa, legality
from rvjdk.riscv.decoder import decode
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Trait
from rvjdk.suites.registry import SUITES, suite_with
from rvjdk.suites.stubs import batch, execution
from rvjdk.suites.stubs.batch import Batch
from rvjdk.suites.stubs.execution import BatchRun

_SAMPLED_CASES, _LONGEST_SAMPLED = 40, 2500
_CONTROL_TIMEOUT, _SHORTEST_TIMEOUT, _SLOWDOWN = 600, 20, 5
_DIRECT_TIMEOUT = 1800


class StubFails(BadInput):
    """Without any mutant. A kill would then say nothing about the suite."""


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

    @functools.cached_property
    def is_scalar(self) -> bool:
        flow = self.original.flow
        return not (flow.leaves_stub or any(map(isa.is_vector, (self.change.word, *flow.instructions.values()))))

    @property
    def vlens(self) -> list[int]:
        return sorted({profile.vlen for profile in self.profiles})

    def behaviour_on(self, profile: Profile) -> object:
        """Equal for two profiles on which QEMU runs it in the same way."""
        vectors = None if self.is_scalar else (profile.vlen, profile.tail_ones, profile.mask_ones, profile.half_vl)
        is_known = decode(self.change.word) is not None
        illegal = legality.why_illegal(self.change.word, None, profile.extensions) if is_known else profile
        return vectors, illegal, profile.misaligned_scalar == "trap", profile.misaligned_vector == "trap"


@contextmanager
def _scratch(context: Context) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="trial-", dir=context.logs))
    yield folder
    shutil.rmtree(folder)


def _symptoms(run: BatchRun) -> set[str]:
    return {f"{group.fault.kind}: {symptom}" for symptom, group in run.faults.items()}


def _most_telling(symptoms: set[str]) -> str:
    return min(symptoms, key=lambda symptom: (not symptom.startswith(Kind.WRONG_RESULT), symptom))


def _earned_symptoms(run: BatchRun) -> set[str]:
    """For a run of all cases, which may lack symptoms only if it proves something."""
    if not run.faults and (gap := run.gap or run.audit_trouble):
        raise HarnessError(gap)
    return _symptoms(run)


class DirectTrial:
    """The stubs suite on one stub. Most mutants die of a few of its cases, so those are tried first, many to a JVM.

    Each method takes mutants of one variant.
    """

    def __init__(self, context: Context, stub: str) -> None:
        # The guest ends a call that spins, by its CPU time. This limit must not make a kill of a busy host.
        self._context, self._stub = replace(context, timeout=_DIRECT_TIMEOUT), stub
        self._whole = batch.standard(stub, context.seed)
        sampled = dict(itertools.islice(self._short_cases(), _SAMPLED_CASES))
        folder = Path(tempfile.mkdtemp(prefix="sample-", dir=context.logs))
        answers = [self._whole.answers[number] for number in sampled]
        self._sample = replace(
            batch.custom(self._whole.stub, list(sampled.values()), folder), answers=answers, audited=()
        )
        self._usual = functools.cache(self._without_mutant)

    def _short_cases(self) -> Iterator[tuple[int, tuple[Recipe | None, Case]]]:
        numbers = random.Random(self._context.seed).sample(range(self._whole.count), self._whole.count)
        longest = max(_LONGEST_SAMPLED, self._whole.stub.lengths.start)
        return ((number, case) for number in numbers if (case := self._whole.case(number))[1].length <= longest)

    def require_pass(self, profile: Profile) -> None:
        self._usual(profile)

    def short_cases(self, count: int) -> list[Case]:
        return [case for _, (_, case) in itertools.islice(self._short_cases(), count)]

    def kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        """Each mutant with what killed it; empty if it survived."""
        killers = dict(self.quick_kills(mutants))
        killers |= self.thorough_kills([mutant for mutant in mutants if mutant not in killers])
        return ((mutant, killers[mutant]) for mutant in mutants)

    def quick_kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        """Only those that the sample kills."""
        profile = mutants[0].profiles[0]
        for mutant, (_, run) in self._after_controls(profile, mutants, self._sample).items():
            # What the suite reports anyway is no kill.
            if new := _symptoms(run) - self._usual(profile):
                yield mutant, _most_telling(new)

    def thorough_kills(self, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, str]]:
        """Each mutant with what killed it in the whole suite, on any of its profiles; empty if it survived."""
        alive, plain = list(mutants), dict[tuple[Mutant, object], BatchRun]()
        for profile in mutants[0].profiles if mutants else ():
            due = [mutant for mutant in alive if (mutant, mutant.behaviour_on(profile)) not in plain]
            runs = self._after_controls(profile, due, self._whole) if due else {}
            for mutant in due:
                run = runs[mutant][1] if mutant in runs else self._alone(profile, mutant)
                plain[mutant, mutant.behaviour_on(profile)] = run
            for mutant in list(alive):
                run = plain[mutant, mutant.behaviour_on(profile)]
                if (found := _earned_symptoms(run)) and (new := found - self._usual(profile)):
                    alive.remove(mutant)
                    yield mutant, _most_telling(new)
        yield from ((mutant, "") for mutant in alive)

    def killing_case(self, mutant: Mutant, cases: Sequence[Case]) -> tuple[Case, str] | None:
        """The first that the original passes and the mutant fails, and how it fails."""
        with _scratch(self._context) as folder:
            singles = [batch.custom(self._whole.stub, [(None, case)], folder / str(n)) for n, case in enumerate(cases)]
            work = [replace(single, label=f"control-{n}") for n, single in enumerate(singles)]
            work += [_changed(single, mutant, f"mutant-{n}") for n, single in enumerate(singles)]
            runs = execution.execute(self._context, mutant.profiles[0], work, folder)
        for number, case in enumerate(cases):
            control, found = runs[f"control-{number}"], _symptoms(runs[f"mutant-{number}"])
            if control.faults and not _symptoms(control) <= self._usual(mutant.profiles[0]):
                file = self.saved(mutant, case, min(_symptoms(control)))
                ui.notice(f"{self._stub} itself fails on an input from the solver; if callers can pass it, see {file}")
            elif not control.gap and (new := found - _symptoms(control)):
                return case, _most_telling(new)
        return None

    def saved(self, mutant: Mutant, case: Case, failure: str) -> Path:
        return casefile.save(self._context.out, self._context.origin(mutant.profiles[0]), self._stub, case, failure)

    def _after_controls(
        self, profile: Profile, mutants: Sequence[Mutant], cases: Batch
    ) -> dict[Mutant, tuple[BatchRun, BatchRun]]:
        """Each mutant's control and its own run, all in one JVM. Left out if an earlier mutant damaged that JVM."""
        work = []
        for number, mutant in enumerate(mutants):
            work += [replace(self._sample, label=f"control-{number}"), _changed(cases, mutant, f"mutant-{number}")]
        with _scratch(self._context) as folder:
            runs = execution.execute(self._context, profile, work, folder)
        return {
            mutant: (runs[f"control-{number}"], runs[f"mutant-{number}"])
            for number, mutant in enumerate(mutants)
            if not (found := _symptoms(runs[f"control-{number}"])) or found <= self._usual(profile)
        }

    def _alone(self, profile: Profile, mutant: Mutant | None) -> BatchRun:
        whole = _changed(self._whole, mutant, "") if mutant else self._whole
        with _scratch(self._context) as folder:
            return execution.execute(self._context, profile, [whole], folder)[self._stub]

    def _without_mutant(self, profile: Profile) -> set[str]:
        """The symptoms of its known defects."""
        run = self._alone(profile, None)
        if run.deaths or run.done < self._whole.count:
            raise StubFails(f"{self._stub} cannot finish the suite on {profile.name} even without a mutant")
        symptoms = _earned_symptoms(run)
        for result in _direct_calls(self._context, profile, self._stub) if symptoms else ():
            if result.verdict == Verdict.FAIL:
                raise StubFails(
                    f"{self._stub} fails on {profile.name} even without a mutant: {result.kind}: {result.symptom}; "
                    "`rvjdk check` shows how"
                )
        return symptoms


def _changed(cases: Batch, mutant: Mutant, label: str) -> Batch:
    return replace(cases, change=(mutant.change.offset, mutant.change.code), label=label)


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
        if Trait.RUNS_UPSTREAM_TESTS not in self._suite.traits:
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
                    raise StubFails(
                        f"{self._stub} fails on {profile.name} even without a mutant: {min(failures)}; see {folder}"
                    )
            if _failures(results):
                return results
        if error := next((result for result in results if result.verdict == Verdict.ERROR), None):
            raise HarnessError(error.detail)
        return results


def _direct_calls(context: Context, profile: Profile, stub: str) -> list[Result]:
    name = suite_with(Trait.CALLS_DIRECTLY)
    with _scratch(context) as folder:
        return SUITES[name].run(context, Run(name, "", profile, (stub,)), folder)


def _failures(results: Sequence[Result]) -> set[str]:
    return {f"{result.kind} in {result.test}" for result in results if result.verdict == Verdict.FAIL}
