"""Never tests the same code twice: takes what it can of a run from earlier checks, and keeps what the rest shows.

A verdict is kept under the least that is known to decide it. That is the stub's closure if no JVM took part, the
closures and the source outside the stubs for a test of call sites, and otherwise the whole JDK.
"""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.check import verdict_keys, verdict_store
from rvjdk.check.verdict_store import Dependency, Record
from rvjdk.jvm import closure, headers
from rvjdk.jvm.probe import Probe
from rvjdk.request import Request
from rvjdk.results import AT_LIMIT, Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, Trait
from rvjdk.suites.registry import SUITES, has_trait

Make = Callable[[Context, Run], list[Result]]
_Jvm = tuple[Profile, tuple[str, ...]]
"""A CPU, and a JVM's own arguments."""
_ISOLATED = "isolated"
# The host may have a part in any other, and it takes its logs to understand it.
_REPEATABLE = (
    *(Kind.WRONG_RESULT, Kind.OUT_OF_BOUNDS, Kind.ABI, Kind.ILLEGAL_INSTRUCTION, Kind.MISALIGNED),
    *(Kind.TORN_ELEMENT, Kind.TIMING_LEAK, Kind.FLAGS),
)


def reuse_or_make(context: Context, run: Run, inputs: str, make: Make, request: Request) -> list[Result]:
    """`inputs` are those of the run's `SuiteTest`."""
    needs_inputs = has_trait(run.suite, Trait.RUNS_UPSTREAM_TESTS) and not inputs
    if context.replay is not None or needs_inputs or not closure.has_plain_flags(context.target):
        return make(context, run)
    keeper = _Keeper(context, run, inputs)
    found = {} if request.fresh else {part: keeper.find(part) for part in keeper.parts}
    kept = {part: results for part, results in found.items() if results is not None and may_reuse(results, request)}
    reused = [result for results in kept.values() for result in results]
    if not (rest := [part for part in keeper.parts if part not in kept]):
        return _each_once(reused)
    asked: set[_Jvm] = {(run.profile, context.target.jvm_args)}
    left = replace(run, stubs=tuple(stub for part in rest for stub in part))
    made = [keeper.with_lasting_reach(result) for result in make(replace(context, asked=asked), left)]
    for part in rest:
        keeper.keep(part, [r for r in made if r.routine in part or r.routine not in left.stubs], asked)
    return _each_once([*(replace(result, stubs_run=()) for result in made), *reused])


def may_reuse(results: Sequence[Result], request: Request) -> bool:
    """A proof that met a limit costs the most, and another try seldom decides it.

    So it is tried again only where the exit status rests on it: in a check with no suite that tests results.
    """
    met_limit = any(result.is_undecided and result.symptom == AT_LIMIT for result in results)
    return not met_limit or request.has_suite(Trait.JUDGES_RESULTS)


def _each_once(results: Sequence[Result]) -> list[Result]:
    """What a run finds outside its stubs is kept with each of them."""
    return [r for n, r in enumerate(results) if not r.reused or not any(_is_same(r, other) for other in results[:n])]


def _is_same(one: Result, other: Result) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("routine", "test", "verdict", "kind", "detail"))


def is_lasting(result: Result) -> bool:
    """Whether another run would give the same. Code that no case reached stays so, unlike any other gap."""
    if result.verdict == Verdict.ERROR or result.with_reach(None).gap or result.disagreement:
        return False
    return result.kind is None or result.kind in _REPEATABLE or result.verdict == Verdict.KNOWN


class _Keeper:
    """`parts` are the groups of the run's stubs that are kept apart."""

    def __init__(self, context: Context, run: Run, inputs: str) -> None:
        self._context, self._run, self._inputs = context, run, inputs
        self._tests_call_sites = has_trait(run.suite, Trait.CALLS_FROM_JAVA)
        self._is_by_stub = self._tests_call_sites or SUITES[run.suite].sharing == Sharing.EACH_STUB
        self.parts = [(stub,) for stub in run.stubs] if self._is_by_stub else [run.stubs]
        self._probe = functools.cache(self._ask)

    def find(self, part: tuple[str, ...]) -> list[Result] | None:
        for key in self._keys(part).values():
            record = verdict_store.load(key)
            if record and all(
                self._view(one.profile, one.jvm_args, one.stub) == one.view for one in record.dependencies
            ):
                return [self._restored(result, record) for result in record.results]
        return None

    def keep(self, part: tuple[str, ...], results: Sequence[Result], asked: set[_Jvm]) -> None:
        keys, found = self._keys(part), self._context.probe(self._run.profile)
        # What an earlier check kept must not outlive a fresh run that says otherwise.
        for key in keys.values():
            verdict_store.forget(key)
        judged, out = {result.routine for result in results}, str(self._context.out)
        is_whole = bool(judged) if not self._is_by_stub else part[0] in judged or part[0] not in found.variants
        if not is_whole or not all(is_lasting(result) and out not in result.detail for result in results):
            return
        key, dependencies = next(self._ways_to_keep(part, keys, results, asked))
        cases = {Path(result.case).name: Path(result.case).read_text() for result in results if result.case}
        stored = [replace(r, case=r.case and Path(r.case).name, seconds=0.0, stubs_run=()) for r in results]
        verdict_store.save(key, Record(stored, cases, dependencies))

    def with_lasting_reach(self, result: Result) -> Result:
        """Results pool what they reached by this key, which must then be the same for a reused one and a new one."""
        own = self._context.probe(self._run.profile).closures.get(result.routine or "")
        if not result.reach or own is None:
            return result
        distances = [piece.address - own.pieces[0].address for piece in own.pieces if piece.is_code]
        return replace(result, reach=replace(result.reach, code=cache.key_of(own.key, distances)))

    def _keys(self, part: tuple[str, ...]) -> dict[str, str]:
        """By what they stand for, the narrowest first."""
        context, jdk = self._context, self._context.target.jdk
        question = verdict_keys.of_question(context, self._run, part, self._inputs)
        keys: dict[str, str] = {}
        if self._is_by_stub and (view := self._view(self._run.profile, context.target.jvm_args, part[0])):
            scope = verdict_keys.of_call_sites(jdk) if self._tests_call_sites else _ISOLATED
            keys |= {"stub": f"{question}-{view}-{scope}"} if scope else {}
        return keys | {"jdk": f"{question}-{verdict_keys.of_whole_jdk(jdk)}"}

    def _ways_to_keep(
        self, part: tuple[str, ...], keys: dict[str, str], results: Sequence[Result], asked: set[_Jvm]
    ) -> Iterator[tuple[str, list[Dependency]]]:
        if "stub" in keys and (stubs := self._deciding_stubs(part[0], results)):
            jvms = asked | {(cpu, (*arguments, *self._layout_flags())) for cpu, arguments in asked}
            views = {(*jvm, stub): self._view(*jvm, stub) for jvm in jvms for stub in stubs}
            if all(views.values()):
                yield keys["stub"], [Dependency(*place, str(view)) for place, view in views.items()]
        yield keys["jdk"], []

    def _deciding_stubs(self, stub: str, results: Sequence[Result]) -> set[str]:
        """Empty if more than some stubs' closures may have decided these results."""
        if not self._tests_call_sites:
            return {stub} if results and all(r.isolated and r.routine == stub for r in results) else set()
        ran = {name for result in results for name in result.stubs_run}
        return ran | {stub} if stub in ran or stub not in self._context.probe(self._run.profile).variants else set()

    def _layout_flags(self) -> list[str]:
        """A test may ask for the other object headers, under which a stub may have other code."""
        flags = headers.flags(self._context.target, self._run.test)
        return flags if flags == headers.other_flags(self._context.probe(self._run.profile).flags) else []

    def _view(self, profile: Profile, jvm_args: tuple[str, ...], stub: str) -> str | None:
        return verdict_keys.of_view(self._probe(profile, jvm_args), stub)

    def _ask(self, profile: Profile, jvm_args: tuple[str, ...]) -> Probe:
        context = self._context
        if jvm_args == context.target.jvm_args and profile in context.probes:
            return context.probes[profile]
        return replace(context, target=replace(context.target, jvm_args=jvm_args), probes={}).early_probe(profile)

    def _restored(self, result: Result, record: Record) -> Result:
        context, profile = self._context, self._run.profile
        if result.case:
            text = record.cases[result.case]
            # A proof's counterexample may fail only where agnostic elements are filled.
            cpu = profile.filled if json.loads(text)["cpu"] == profile.filled.spec else profile
            file = casefile.save_again(context.out, context.origin(cpu), result.case, text)
            result = replace(result, case=str(file))
        if result.coverage and result.routine:
            result = replace(
                result, coverage=result.coverage | {"code": context.probe(profile).variants[result.routine]}
            )
        return replace(result, reused=True)
