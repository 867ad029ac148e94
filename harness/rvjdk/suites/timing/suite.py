"""Runs the timing suite on one profile, and turns its leaks into results."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import disassembly
from rvjdk.riscv.latency import Promise
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, gaps, known
from rvjdk.suites.context import Context
from rvjdk.suites.coverage import Coverage, Surroundings
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait
from rvjdk.suites.stubs import batch, execution, history
from rvjdk.suites.stubs.batch import Batch, Mode
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.suite import failing_cases
from rvjdk.suites.timing import aimed, casejson, judge, state
from rvjdk.suites.timing.groups import standard_groups
from rvjdk.suites.timing.judge import Finding
from rvjdk.suites.timing.leaks import Leak, Sort

_MOST_LINKS_SHOWN, _MOST_LEAKS_SHOWN = 8, 6


class TimingSuite:
    name: ClassVar[str] = casejson.FORM.suite
    sharing: ClassVar[Sharing] = Sharing.EACH_STUB
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.FOLLOWS_SECRETS | Trait.NEEDS_ONLY_CLOSURES
    cost: ClassVar[int] = 6

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        with_secrets = tuple(stub for stub in stubs if secrets.has_secrets(registry.stubs()[stub]))
        return [SuiteTest("", "secrets", with_secrets, with_secrets)] if with_secrets else []

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started, profile = time.monotonic(), run.profile
        stubs = [registry.stubs()[name] for name in context.present(profile, run.stubs)]
        results = []
        for first in _step(context, profile, {stub: _groups(context, stub) for stub in stubs}, folder):
            results += [first] if isinstance(first, Result) else _verdicts(profile, first, folder)
        for file in folder.rglob(f"*{batch.SUFFIX}"):
            file.unlink()
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


@dataclass(frozen=True)
class _Round:
    """One stub's groups, as one JVM stepped through them."""

    context: Context
    stub: Stub
    code: StubCode
    groups: list[list[Case]]
    stepped: BatchRun
    surroundings: Surroundings
    judgement: judge.Judgement

    @property
    def followed(self) -> set[int]:
        return {address - self.code.address for address in self.judgement.followed}


def _groups(context: Context, stub: Stub) -> list[list[Case]]:
    if isinstance(context.replay, Secrets):
        first, *others = context.replay.cases
        *earlier, last = first.with_history()
        return [*([case] for case in earlier), [last, *others]]
    return standard_groups(stub, context.seed)


def _batches(stub: Stub, groups: list[list[Case]], folder: Path) -> tuple[Batch, Batch]:
    """The plain calls prove that the stub itself runs, and that stepping does not change what it does."""
    plain = batch.custom(stub, [(None, case) for group in groups for case in group], folder)
    return replace(plain, mode=Mode.RECORDED), replace(plain, mode=Mode.STEPPED, label=f"{stub.name}-stepped")


def _obstacle(context: Context, profile: Profile, plain: BatchRun, stepped: BatchRun, folder: Path) -> Result | None:
    """The verdict on a stub whose steps cannot be judged."""
    stub = plain.batch.stub
    if plain.faults:
        return _plain_fault(context, profile, plain, plain, folder)
    if plain.gap:
        return Result(stub.name, Verdict.ERROR, detail=plain.gap)
    in_steps = None if stepped.faults else state.outcomes(stub, stepped.records)
    if in_steps == state.outcomes(stub, plain.records):
        return None
    # The stepped calls came second, so they also met whatever the plain ones left behind.
    twice = state.run_twice(context, profile, plain, folder)
    if twice.faults:
        return _plain_fault(context, profile, plain, twice, folder)
    if in_steps == state.outcomes(stub, twice.records[plain.batch.count :]):
        return None
    detail = "it does something else when it runs step by step, so its timing cannot be judged"
    return Result(stub.name, Verdict.ERROR, detail=detail)


def _step(
    context: Context, profile: Profile, groups: dict[Stub, list[list[Case]]], folder: Path
) -> Iterator[_Round | Result]:
    """A result is the verdict on a stub whose steps cannot be judged."""
    work = [one for stub, own in groups.items() for one in _batches(stub, own, folder)]
    runs = execution.execute(context, profile, work, folder)
    for stub, own in groups.items():
        plain, stepped = runs[stub.name], runs[f"{stub.name}-stepped"]
        if obstacle := _obstacle(context, profile, plain, stepped, folder / stub.name):
            yield obstacle
            continue
        assert plain.code is not None
        recordings = _recordings(stepped)
        recorded = ([(case, next(recordings)) for case in group] for group in own)
        try:
            judgement = judge.find_leaks(stub, recorded, profile.vlen)
        except HarnessError as error:
            yield Result(stub.name, Verdict.ERROR, detail=str(error))
        else:
            yield _Round(context, stub, plain.code, own, stepped, plain.surroundings, judgement)


def _verdicts(profile: Profile, first: _Round, folder: Path) -> list[Result]:
    """Code that the first round did not reach gets further ones."""
    rounds, context, leaks = [first], first.context, _leaks(profile, first)
    if context.replay is not None:
        return leaks or [_passed(rounds, _coverage(first, profile))]
    coverage = _coverage(first, profile)
    for other, header in aimed.both_layouts(context, profile):
        if not _are_known(leaks):
            break
        groups = aimed.find_groups(coverage, first.stepped, context.seed, header)
        further = _step_aimed(other, profile, first.stub, groups, folder / f"aimed-{first.stub.name}-{header}")
        if isinstance(further, Result):
            return [*leaks, further]
        if further is None:
            continue
        seen = {leak.defect for leak in leaks}
        leaks += [leak for leak in _leaks(profile, further) if leak.defect not in seen]
        if further.code.code == first.code.code:
            rounds.append(further)
            coverage = replace(coverage, executed=coverage.executed | further.followed)
    # More leaks would change neither a failure nor the pass of a stub that declares them.
    reach = coverage.reach(TimingSuite.name) if _are_known(leaks) else None
    results, gap = leaks or [_passed(rounds, coverage)], gaps.find_gap(first.stub, context.seed)
    return [result if result.is_bad else replace(result, gap=gap).with_reach(reach) for result in results]


def _coverage(first: _Round, profile: Profile) -> Coverage:
    return Coverage(first.stub, first.code, first.surroundings, frozenset(first.followed), profile.vlen)


def _are_known(leaks: list[Result]) -> bool:
    return all(leak.verdict == Verdict.KNOWN for leak in leaks)


def _step_aimed(
    context: Context, profile: Profile, stub: Stub, groups: list[list[Case]], folder: Path
) -> _Round | Result | None:
    try:
        return next(_step(context, profile, {stub: groups}, folder)) if groups else None
    except HarnessError as error:
        # The new path may take more steps than the stepper records. It then stays unexamined.
        swallowed(error)
        return None


def _leaks(profile: Profile, shown: _Round) -> list[Result]:
    context, stub, code = shown.context, shown.stub, shown.code
    # A leak that two inputs really show comes first.
    findings = sorted(shown.judgement.findings.values(), key=lambda finding: -len(finding.cases))
    if not findings or not stub.variable_time:
        return _faults(context, profile, stub, code, findings)
    detail = f"not constant-time, as declared: {stub.variable_time}\n{_described(code, findings)}"
    return [Result(stub.name, Verdict.PASS, detail=detail, declared=stub.variable_time, sites=_sites(code, findings))]


def _passed(rounds: list[_Round], coverage: Coverage) -> Result:
    stub, code = coverage.stub, coverage.code
    groups = [group for one in rounds for group in one.groups]
    missed = sorted(coverage.unreached - coverage.assertions)
    total = len(coverage.routine.words) - len(coverage.unreached & coverage.assertions)
    detail = (
        f"{ui.counted(sum(map(len, groups)), 'case')} in {ui.counted(len(groups), 'group')} of equal public inputs; "
        f"secrets followed through {total - len(missed):,} of {total:,} instructions"
    )
    promises = {promise for one in rounds for promise in one.judgement.promises}
    stores = {store for one in rounds for store in one.judgement.left_behind.items()}
    return Result(
        stub.name,
        Verdict.PASS,
        detail=detail,
        relies_on=tuple(str(promise) for promise in (Promise.ZKT, Promise.ZVKT) if promise in promises),
        unfollowed=tuple(map(coverage.name_of, missed)),
        left_behind=tuple(_named(code, *store) for store in sorted(stores)),
    )


def _recordings(stepped: BatchRun) -> Iterator[bytes]:
    """The guest leaves out steps that are the same as the last."""
    last = b""
    for record in stepped.records:
        last = record.steps or last
        yield last


def _plain_fault(context: Context, profile: Profile, plain: BatchRun, run: BatchRun, folder: Path) -> Result:
    """One that `run` shows without the stepper. `plain` has each of the stub's cases once."""
    group = min(run.faults.values(), key=lambda group: group.case.length)
    if group.fault is state.UNSTABLE:
        # It takes all the cases, twice, to show it again.
        *earlier, last = (plain.batch.case(number)[1] for number in range(plain.batch.count))
        shown, remark = replace(last, earlier=tuple(earlier)), ""
    else:
        history.confirm(context, profile, [(run, group)], folder)
        shown, remark = group.case, history.remark(group)
    stub, fault, file = run.batch.name, group.fault, None
    if group.is_repeatable:
        failure = f"{fault.kind}: {fault.symptom}"
        file = str(casefile.save(context.out, context.origin(profile), stub, Secrets([shown]), failure))
    detail = "\n".join(filter(None, [fault.symptom, f"case: {group.case.label}", fault.detail, remark]))
    result = Result(stub, Verdict.FAIL, fault.kind, detail, case=file, symptom=fault.symptom, sites=fault.sites)
    return replace(result, failing_cases=failing_cases(context, run, list(run.faults.values())))


def _faults(context: Context, profile: Profile, stub: Stub, code: StubCode, findings: list[Finding]) -> list[Result]:
    by_defect: dict[str | None, list[Finding]] = {}
    for finding in findings:
        seen = known.Sighting(
            TimingSuite.name,
            profile,
            stub.name,
            Kind.TIMING_LEAK,
            _symptom(finding.leak),
            finding.cases[0].length,
            is_direct=True,
        )
        by_defect.setdefault(known.defect_behind(context, seen, lambda *_: False), []).append(finding)
    results = []
    for defect, own in by_defect.items():
        leak, symptom = own[0].leak, _symptom(own[0].leak)
        shown = Secrets(own[0].cases, leak.pc - code.address if leak.pc in code.addresses else None)
        file = casefile.save(context.out, context.origin(profile), stub.name, shown, f"{Kind.TIMING_LEAK}: {symptom}")
        result = Result(stub.name, Verdict.KNOWN if defect else Verdict.FAIL, Kind.TIMING_LEAK, _described(code, own))
        results.append(replace(result, defect=defect, case=str(file), symptom=symptom, sites=_sites(code, own)))
    return results


def _symptom(leak: Leak) -> str:
    if leak.sort is Sort.OPERAND:
        return f"{leak.sort} {disassembly.of_word(leak.word).split()[0]}, which is outside Zkt and Zvkt"
    return leak.sort.value


def _named(code: StubCode, pc: int, word: int) -> str:
    if pc in code.addresses:
        return code.instruction(pc - code.address)
    return f"{disassembly.of_word(word)} (outside the stub)"


def _sites(code: StubCode, findings: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(_named(code, finding.leak.pc, finding.leak.word) for finding in findings)


def _described(code: StubCode, findings: Sequence[Finding]) -> str:
    (leak, cases), (site, *others) = (findings[0].leak, findings[0].cases), _sites(code, findings)
    lines = [f"{_symptom(leak)}, at {site}"]
    argument, links = leak.path()
    if argument:
        ends = _MOST_LINKS_SHOWN // 2
        shown = [_named(code, *link) for link in (links if len(links) <= 2 * ends else links[:ends] + links[-ends:])]
        if len(links) > 2 * ends:
            shown.insert(ends, f"{len(links) - 2 * ends:,} more")
        lines.append(f"the secret `{argument}` gets there " + (f"through {'; '.join(shown)}" if shown else "directly"))
    if cases[1:]:
        lines += [f"it runs differently for: {cases[0].label}", f"and for the secrets of: {cases[1].label}"]
    else:
        lines.append(f"no two of the inputs ran differently there; one that reaches it: {cases[0].label}")
    if others:
        lines.append(f"also at {ui.listed(others, _MOST_LEAKS_SHOWN)}")
    return "\n".join(lines)
