"""From a check that has run to its report."""

import importlib.metadata
from typing import Any

from rvjdk.check.plan import Plan
from rvjdk.check.session import Session
from rvjdk.intrinsics import registry
from rvjdk.jvm.stubmap import StubCode
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.report import outcome
from rvjdk.report.model import Code, Cpu, Progress, Report
from rvjdk.riscv import disassembly
from rvjdk.suites.jtreg import runner


def report_of(plan: Plan, session: Session) -> Report:
    target, probes = plan.context.target, plan.context.probes
    order = {profile.name: index for index, profile in enumerate(plan.profiles)}
    results = sorted(session.results, key=lambda result: (order.get(result.profile, -1), result.suite))
    titles = dict.fromkeys((job.suite, job.test.title) for job in plan.jobs if job.test.title)
    tests = {suite: [title for owner, title in titles if owner == suite] for suite in plan.options.suites}
    shard = plan.options.shard and list(plan.options.shard)
    used = {result.defect for result in results}
    defects = [defect for defect in registry.defects().values() if defect.name in used]
    cpus = {}
    for profile in plan.profiles:
        found = probes[profile]
        notes = profile.strict_notes if target.machine.emulator.is_strict else profile.notes
        how = (target.machine.cpu(profile), target.flags(profile), notes)
        cpus[profile.name] = Cpu(profile.spec, profile.description, *how, found.variants, found.unchecked)
    judged = {result.routine for result in results}
    variants = {
        probes[profile].variants[name]: (name, code)
        for profile in plan.profiles
        for name, code in probes[profile].stubs.items()
        if name in judged
    }
    report = Report(
        str(plan.context.out),
        _environment(plan),
        Progress(session.finished, len(plan.jobs), round(session.seconds, 1), plan.selection, shard, tests),
        {defect.name: defect.explanation for defect in defects},
        cpus,
        {key: _code(*variant) for key, variant in variants.items()},
        results,
        {defect.name: defect.title for defect in defects},
    )
    return outcome.with_expectations(report)


def _code(routine: str, stub: StubCode) -> Code:
    return Code(routine, disassembly.shape(stub.code, stub.entry), disassembly.reachable(stub.code, stub.entry))


def _environment(plan: Plan) -> dict[str, Any]:
    context, options = plan.context, plan.options
    jdk, machine = context.target.jdk, context.target.machine
    qemu = machine.emulator
    shortened = [runner.is_shortened(context, test) for test in context.jtreg.tests]
    return {
        "rvjdk": importlib.metadata.version("rvjdk"),
        "jdk": {"home": str(jdk.home), "version": jdk.version, "argument": jdk.argument, "identity": jdk.identity},
        "qemu": {"path": str(qemu.path), "version": qemu.title, "blind_spots": qemu.blind_spots},
        "backend": machine.backend,
        "image": (machine.image.origin or "Debian's") if isinstance(machine, SystemMachine) else None,
        "seed": context.seed,
        "strict": options.strict,
        "required": list(options.required),
        "stubs": list(options.stubs),
        "narrowed": registry.leaves_out_crypto(options.stubs),
        "expected": list(options.expected),
        "upstream": context.jtreg.upstream,
        "shortened": "none" if not any(shortened) else "all" if all(shortened) else "some",
        "jvm_args": list(context.target.jvm_args),
        "test_root": context.jtreg.root and str(context.jtreg.root),
        "intrinsics": [file.path for file in plan.user_files],
        "auto": plan.reasons,
        "case": options.case and str(options.case),
    }
