"""Runs the timing suite on one profile, and turns its leaks into results."""

import pickle
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from rvjdk.base import ui
from rvjdk.base.errors import HarnessError
from rvjdk.intrinsics import Stub, registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.jvm.stubmap import StubCode
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv import disassembly
from rvjdk.riscv.latency import Promise
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, gaps, known, seedcache
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, SuiteTest, Trait
from rvjdk.suites.stubs import batch, execution, history
from rvjdk.suites.stubs.batch import Batch, Mode
from rvjdk.suites.stubs.execution import BatchRun
from rvjdk.suites.stubs.suite import failing_cases
from rvjdk.suites.timing import casejson, judge, state
from rvjdk.suites.timing.judge import Finding
from rvjdk.suites.timing.leaks import Leak, Sort

_MOST_LINKS_SHOWN, _MOST_LEAKS_SHOWN = 8, 6


class TimingSuite:
    name: ClassVar[str] = casejson.FORM.suite
    sharing: ClassVar[Sharing] = Sharing.EACH_STUB
    traits: ClassVar[Trait] = Trait.DEFAULT | Trait.FOLLOWS_SECRETS
    cost: ClassVar[int] = 6

    def tests(self, context: Context, stubs: tuple[str, ...]) -> list[SuiteTest]:
        with_secrets = tuple(stub for stub in stubs if secrets.has_secrets(registry.stubs()[stub]))
        return [SuiteTest("", "secrets", with_secrets, with_secrets)] if with_secrets else []

    def run(self, context: Context, run: Run, folder: Path) -> list[Result]:
        started, profile = time.monotonic(), run.profile
        stubs = [registry.stubs()[name] for name in context.present(profile, run.stubs)]
        groups = {stub.name: _groups(context, stub) for stub in stubs}
        work = [one for stub in stubs for one in _batches(stub, groups[stub.name], folder)]
        runs = execution.execute(context, profile, work, folder)
        results = []
        for stub in stubs:
            plain, stepped = runs[stub.name], runs[f"{stub.name}-stepped"]
            if obstacle := _obstacle(context, profile, plain, stepped, folder / stub.name):
                results.append(obstacle)
            else:
                results += _verdicts(context, profile, groups[stub.name], plain, stepped)
        for file in folder.rglob(f"*{batch.SUFFIX}"):
            file.unlink()
        return [replace(result, seconds=(time.monotonic() - started) / len(results)) for result in results]


def _groups(context: Context, stub: Stub) -> list[list[Case]]:
    if isinstance(context.replay, Secrets):
        first, *others = context.replay.cases
        *earlier, last = first.with_history()
        return [*([case] for case in earlier), [last, *others]]

    def build(folder: Path) -> None:
        (folder / "groups").write_bytes(pickle.dumps(secrets.groups(stub, context.seed)))

    return list(pickle.loads((seedcache.of_stub(context.seed, "timing", stub.name, build) / "groups").read_bytes()))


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


def _verdicts(
    context: Context, profile: Profile, groups: list[list[Case]], plain: BatchRun, stepped: BatchRun
) -> list[Result]:
    stub = plain.batch.stub
    assert plain.code is not None
    recordings = _recordings(stepped)
    try:
        judgement = judge.find_leaks(
            stub, ([(case, next(recordings)) for case in group] for group in groups), profile.vlen
        )
    except HarnessError as error:
        return [Result(stub.name, Verdict.ERROR, detail=str(error))]
    # A leak that two inputs really show comes first.
    findings = sorted(judgement.findings.values(), key=lambda finding: -len(finding.cases))
    if findings and not stub.variable_time:
        return _faults(context, profile, stub, plain.code, findings)
    lengths = [group[0].length for group in groups]
    gap = "" if context.replay else gaps.find_gap_in_sample(stub, context.seed, plain.code, plain.executed, lengths)
    if findings:
        detail = f"not constant-time, as declared: {stub.variable_time}\n{_described(plain.code, findings)}"
        sites = _sites(plain.code, findings)
        return [Result(stub.name, Verdict.PASS, detail=detail, declared=stub.variable_time, sites=sites, gap=gap)]
    reachable = gaps.reachable_offsets(plain.code)
    missed = sorted(reachable - {address - plain.code.address for address in judgement.followed})
    detail = (
        f"{ui.counted(plain.batch.count, 'case')} in {ui.counted(len(groups), 'group')} of equal public inputs; "
        f"secrets followed through {len(reachable) - len(missed):,} of {len(reachable):,} instructions"
    )
    relies_on = tuple(str(promise) for promise in (Promise.ZKT, Promise.ZVKT) if promise in judgement.promises)
    unfollowed = tuple(map(plain.code.instruction, missed))
    result = Result(stub.name, Verdict.PASS, detail=detail, relies_on=relies_on, unfollowed=unfollowed, gap=gap)
    return [replace(result, left_behind=_left_behind(plain.code, judgement))]


def _left_behind(code: StubCode, judgement: judge.Judgement) -> tuple[str, ...]:
    return tuple(_named(code, *store) for store in sorted(judgement.left_behind.items()))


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
    result = Result(stub, Verdict.FAIL, fault.kind, detail, case=file, symptom=fault.symptom)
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
