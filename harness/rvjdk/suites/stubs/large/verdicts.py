"""From a stub that passed its ordinary cases to what its long calls add: a failure, a gap, or nothing."""

import functools
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from rvjdk.base import cache
from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit import huge, large
from rvjdk.intrinsics.kit.large import Count, LargeCase, Shape
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.jvm import headers
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import isa
from rvjdk.riscv.dryrun.machine import SLACK
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, seedcache
from rvjdk.suites.context import Context
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.judge import Fault
from rvjdk.suites.stubs.large import calls, sparse, suspects
from rvjdk.suites.stubs.large.calls import NoFault
from rvjdk.suites.stubs.large.suspects import Problem, Subject, Suspect

_T = TypeVar("_T")
_FIRST_PROBE = 20
# A bound is not reached by all data, and a signed limit is half the unsigned one.
_MARGIN = 4


@dataclass(frozen=True)
class _Finding:
    """`remark` is for the detail of a pass."""

    remark: str = ""
    gap: str = ""
    fault: Fault | None = None
    case: LargeCase | None = None


def add_to(results: list[Result], context: Context, profile: Profile, run: BatchRun, folder: Path) -> list[Result]:
    """`results` are those of the run. A stub that has failed already is left alone, and so is a replay."""
    stub = run.batch.stub
    if context.replay or run.code is None or any(result.is_bad for result in results):
        return results
    if not (shapes := _shapes(stub, context.seed)):
        return results
    header = headers.size(context.target, context.probe(profile).flags)
    others = [code for code in run.neighbours if code.address != run.code.address and run.code.flow.leaves_stub]
    unreached = frozenset(offset for result in results if result.reach for offset, _ in result.reach.unexamined)
    subject = Subject(stub, run.code, others, profile.vlen, profile.cboz_blocksize, header, unreached)
    # A known defect would show in the result of a long call too.
    can_be_exact = all(result.kind != Kind.WRONG_RESULT for result in results)
    places = [(code.address - subject.code.address, code.entry, code.code) for code in (subject.code, *others)]
    flow = run.code.flow
    vlen = subject.vlen if flow.leaves_stub or any(map(isa.depends_on_vlen, flow.instructions.values())) else None
    key = cache.key_of(places, vlen, subject.cache_block, subject.header, sorted(unreached))
    survey = _kept(context.seed, f"dry-runs-{key}", stub, lambda: suspects.survey(subject, shapes))

    def examine() -> _Finding:
        return _Examination(context, profile, stub, folder / f"long-{stub.name}", can_be_exact).run(survey)

    # What a real call shows also depends on the tables, and an isolated verdict must not rest on a JVM's.
    closure = context.probe(profile).closures[stub.name].key if context.is_isolated else None
    name = f"long-{cache.key_of(stub.name, key, closure, can_be_exact, context.target.key, context.target.jvm_args)}"
    finding = _once_in_this_check(context, name, examine) if survey.suspect or survey.unfollowed else examine()
    if finding.fault and finding.case:
        failure = _failure(context, profile, stub, finding.case, finding.fault)
        return [*(result for result in results if result.verdict != Verdict.PASS), replace(failure, gap=results[0].gap)]
    return [
        replace(
            result,
            detail=result.detail + finding.remark * (result.verdict == Verdict.PASS),
            gap="\n".join(filter(None, (result.gap, finding.gap))),
        )
        for result in results
    ]


def replay(context: Context, profile: Profile, stubs: Sequence[str], case: LargeCase, folder: Path) -> list[Result]:
    started = time.monotonic()
    results = [_replay(context, profile, registry.stubs()[stub], case, folder) for stub in stubs]
    return [replace(result, seconds=time.monotonic() - started) for result in results]


def _replay(context: Context, profile: Profile, stub: Stub, case: LargeCase, folder: Path) -> Result:
    (verdict,) = calls.run(context, profile, stub, [case], folder)
    if isinstance(verdict, Fault):
        return _failure(context, profile, stub, case, verdict)
    call = f"call of {case.length:,} bytes"
    if verdict is NoFault.UNFINISHED:
        return Result(stub.name, Verdict.ERROR, detail=f"the {call} did not end within {sparse.MOST_SECONDS} s")
    return Result(stub.name, Verdict.PASS, detail=f"one {call}")


def _failure(context: Context, profile: Profile, stub: Stub, case: LargeCase, fault: Fault) -> Result:
    file = casefile.save(context.out, context.origin(profile), stub.name, case, f"{fault.kind}: {fault.symptom}")
    detail = f"{fault.symptom}\ncase: {case.recipe.label}\n{fault.detail}"
    return Result(stub.name, Verdict.FAIL, fault.kind, detail, case=str(file), symptom=fault.symptom, sites=fault.sites)


def _kept(seed: int, name: str, stub: Stub, make: Callable[[], _T]) -> _T:
    return _pickled(functools.partial(seedcache.of_stub, seed, name, stub.name), make)


def _once_in_this_check(context: Context, name: str, make: Callable[[], _T]) -> _T:
    """Real calls give a verdict, and only check/verdicts.py may carry one over to another check."""
    return _pickled(functools.partial(cache.build_once, context.logs / ".long-calls" / name, quiet=True), make)


def _pickled(entry: Callable[[Callable[[Path], None]], Path], make: Callable[[], _T]) -> _T:
    def build(folder: Path) -> None:
        (folder / "pickle").write_bytes(pickle.dumps(make()))

    kept: _T = pickle.loads((entry(build) / "pickle").read_bytes())
    return kept


def _shapes(stub: Stub, seed: int) -> list[tuple[Shape, Count | None]]:
    def make() -> list[tuple[Shape, Count | None]]:
        pairs = [(shape, large.returned_count(stub, shape)) for shape in large.shapes(stub, seed)]
        # A search whose result depends on its data has found something, and rightly ends there.
        return [(shape, count) for shape, count in pairs if count or not (stub.sweep and stub.sweep.has_positions)]

    return _kept(seed, "shapes", stub, make)


@dataclass(frozen=True)
class _Examination:
    context: Context
    profile: Profile
    stub: Stub
    folder: Path
    can_be_exact: bool

    def run(self, survey: suspects.Survey) -> _Finding:
        if survey.suspect:
            finding = self._try_suspect(survey.suspect)
        elif survey.unfollowed:
            finding = self._probe(survey.unfollowed)
        else:
            finding = _Finding()
        if finding.fault and finding.case and not large.is_limit_known(self.stub):
            symptom, length = finding.fault.symptom, finding.case.length
            return _Finding(gap=f"{symptom}, of {length:,} bytes: say with `longest_call` whether callers go so far")
        return replace(finding, remark=finding.remark or f", and dry runs of up to {survey.longest:,} bytes")

    def _try_suspect(self, suspect: Suspect) -> _Finding:
        where = f" at {suspect.site}" if suspect.site else ""
        doubt = (
            f"in a dry run of {suspect.recipe.length:,} bytes, {suspect.problem.value.format(suspect.buffer)}{where}"
        )
        cases, is_conclusive = self._exact_cases(suspect) if suspect.doubt else ([], False)
        if suspect.untouched or not suspect.doubt:
            # The stub may touch a few bytes beside what it uses.
            margin = SLACK // 4 if suspect.problem is Problem.SKIPS else 0
            hole = suspect.buffer, suspect.untouched.start + margin, suspect.untouched.stop - margin
            cases.insert(0, LargeCase(suspect.recipe, self.context.seed, hole=hole if suspect.untouched else None))
        for case in cases:
            (verdict,) = calls.run(self.context, self.profile, self.stub, [case], self.folder)
            if isinstance(verdict, Fault):
                blame = f"\nthe first result that does not fit is that of {suspect.site}" if suspect.site else ""
                sites = (suspect.site,) if suspect.site else ()
                return _Finding(fault=replace(verdict, detail=verdict.detail + blame, sites=sites), case=case)
            if verdict is NoFault.UNFINISHED:
                return _Finding(gap=f"{doubt}; a real call did not end within {sparse.MOST_SECONDS} s")
        return _Finding() if is_conclusive else _Finding(gap=f"{doubt}, which no real call confirmed or ruled out")

    def _exact_cases(self, suspect: Suspect) -> tuple[list[LargeCase], bool]:
        """With the data that makes sums greatest. Also whether right results of them all clear the suspect."""
        recipe, seed = suspect.recipe._replace(pattern="ones"), self.context.seed
        further = recipe.length * _MARGIN - recipe.length * (_MARGIN - 1) % self.stub.lengths.step
        lengths = dict.fromkeys([recipe.length, min(further, suspect.longest)])
        most = 0.0
        if self.can_be_exact and huge.is_stream(self.stub):
            by_time = sparse.MOST_SECONDS / huge.seconds_per_byte(self.stub, recipe, seed)
            most = min(huge.most_bytes(self.stub, recipe, seed), by_time)
        cases = [LargeCase(recipe._replace(length=n), seed, is_exact=True) for n in lengths if n <= most]
        return cases, len(cases) == len(lengths) and suspect.problem is Problem.OVERFLOWS

    def _probe(self, longest: Recipe) -> _Finding:
        """For code that a dry run cannot follow: a call just beyond each power of two must get to its middle."""
        untested = _Finding(f", and none beyond {self.stub.lengths[-1]:,} bytes")
        # So short a buffer has no room for a hole, and no length that overflows 32 bits.
        if longest.length < 1 << _FIRST_PROBE:
            return untested
        shape = large.shape_of(self.stub, longest, self.context.seed)
        assert shape is not None
        powers = ((1 << bits) + shape.recipe.length for bits in range(_FIRST_PROBE, longest.length.bit_length()))
        cases = []
        for call in map(shape.at, [*(length for length in powers if length < longest.length), longest.length]):
            buffer = max(call.buffers, key=lambda one: (one.size > 4 * SLACK, not one.writable, one.size))
            hole = buffer.name, SLACK, buffer.size - SLACK
            cases.append(LargeCase(longest._replace(length=call.length), self.context.seed, hole=hole))
        verdicts = calls.run(self.context, self.profile, self.stub, cases, self.folder)
        # It refuses a megabyte, as Montgomery's stubs do, and nothing says that callers pass one.
        if verdicts[0] is not NoFault.RIGHT and not large.is_limit_known(self.stub):
            return untested
        # If the shortest does not get there either, this stub need not: it may have found what it looks for.
        if verdicts[0] is not NoFault.RIGHT or NoFault.UNFINISHED in verdicts:
            return _Finding(gap=f"no dry run or sparse call shows what it does beyond {self.stub.lengths[-1]:,} bytes")
        for case, verdict in zip(cases, verdicts, strict=True):
            if isinstance(verdict, Fault):
                return _Finding(fault=verdict, case=case)
        return _Finding(f", and only the start of calls of up to {longest.length:,} bytes")
