"""From a plan and its results to a report."""

import importlib.metadata
from multiprocessing.pool import ThreadPool
from typing import Literal

from rvjdk.check import emulator, shared_runs
from rvjdk.check.auto import choice
from rvjdk.check.executor import Execution
from rvjdk.check.plan import Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm import buffers
from rvjdk.jvm.stubmap import StubCode
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.report.model import Code, Cpu, Environment, JdkUsed, Progress, QemuUsed, Report, board_used
from rvjdk.report.reach import pooled
from rvjdk.riscv import disassembly
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg import runner
from rvjdk.tools import jdk_choice


def build_report(plan: Plan, execution: Execution, seconds: float) -> Report:
    probes = plan.context.probes
    order = {profile.name: index for index, profile in enumerate(plan.profiles)}
    results = sorted(pooled(execution.results), key=lambda result: (order.get(result.profile, -1), result.suite))
    met = {result.likeness for result in results}
    defects = [defect for defect in registry.defects().values() if defect.name in met]
    judged = {result.routine for result in results}
    variants = {
        probes[profile].variants[name]: (name, code)
        for profile in plan.profiles
        for name, code in probes[profile].stubs.items()
        if name in judged
    }
    with ThreadPool(plan.request.workers) as pool:
        code = dict(zip(variants, pool.starmap(_code, variants.values()), strict=True))
    rooms = [buffers.on_cpu(probes[profile].rooms, profile.name) for profile in plan.profiles]
    return Report(
        out=str(plan.context.out),
        environment=_environment(plan),
        run=_progress(plan, execution, seconds),
        defects={defect.name: defect.explanation for defect in defects},
        profiles={profile.name: _cpu(plan, profile) for profile in plan.profiles},
        code=code,
        results=results,
        sharing=shared_runs.RULE,
        defect_titles={defect.name: defect.title for defect in defects},
        request=plan.request.to_json(),
        stub_buffers=buffers.tightest([*rooms, plan.rooms]),
    )


def _progress(plan: Plan, execution: Execution, seconds: float) -> Progress:
    request = plan.request
    titles = dict.fromkeys((job.suite, job.test.title) for job in plan.jobs if job.test.title and job.test.can_run)
    return Progress(
        finished=execution.finished,
        planned=len(plan.jobs) - execution.left_out,
        seconds=round(seconds, 1),
        selection=request.key,
        shard=request.shard,
        tests={suite: [title for owner, title in titles if owner == suite] for suite in request.suites},
        left_out=execution.left_out,
    )


def _cpu(plan: Plan, profile: Profile) -> Cpu:
    target, found = plan.context.target, plan.context.probes[profile]
    notes = profile.strict_notes if target.machine.emulator.is_strict else profile.notes
    if target.machine.board:
        notes = list(profile.input_notes)
    how = (target.machine.cpu(profile), target.flags(profile), notes)
    return Cpu(profile.spec, profile.description, *how, found.variants, found.unchecked)


def _code(routine: str, stub: StubCode) -> Code:
    return Code(routine, disassembly.shape(stub.code, stub.entry), disassembly.reachable(stub.code, stub.entry))


def _environment(plan: Plan) -> Environment:
    context, request = plan.context, plan.request
    jdk, machine = context.target.jdk, context.target.machine
    source = context.spec.source
    title = jdk_choice.describe(jdk.argument, source)
    shortened = [runner.is_shortened(context, test) for test in context.jtreg.tests]
    # From the request, so that all shards say the same. `auto` has the profiles of `quick`.
    asked = [*request.named_profiles, *(choice.usual_profiles() if request.auto else ())]
    unseen = [] if machine.emulator.is_strict or machine.board else emulator.list_unseen(asked)
    return Environment(
        rvjdk=importlib.metadata.version("rvjdk"),
        jdk=JdkUsed(
            str(jdk.home),
            jdk.version,
            jdk.argument,
            jdk.identity,
            title=title,
            source=str(source.folder) if source else None,
        ),
        qemu=QemuUsed(str(machine.emulator.path), machine.emulator.title, machine.emulator.blind_spots, unseen),
        backend=machine.backend,
        image=(machine.image.origin or "Debian's") if isinstance(machine, SystemMachine) else None,
        seed=request.seed,
        strict=request.strict,
        required=list(request.required),
        upstream=request.upstream.unshortened,
        jvm_args=list(context.target.jvm_args),
        test_root=str(context.jtreg.root) if context.jtreg.root else None,
        test_version=context.jtreg.version,
        case=str(request.case_file) if request.case_file else None,
        stubs=list(request.stubs),
        named=list(request.named),
        narrowed=registry.leaves_out_crypto(request.stubs),
        expected=list(request.expected),
        shortened=_how_many(shortened),
        intrinsics=[file.path for file in request.intrinsics],
        auto=list(plan.reasons),
        rvjdk_key=plan.source_key,
        board=board_used(machine),
    )


def _how_many(truths: list[bool]) -> Literal["none", "some", "all"]:
    if not any(truths):
        return "none"
    return "all" if all(truths) else "some"
