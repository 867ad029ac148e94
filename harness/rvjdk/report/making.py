"""From a check that has run to its report."""

import importlib.metadata
from typing import Any

from rvjdk.check.plan import SUITES, Plan
from rvjdk.check.session import Session
from rvjdk.intrinsics import defects
from rvjdk.jvm import probe
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.report.model import Code, Cpu, Progress, Report
from rvjdk.riscv import disassembly


def report_of(plan: Plan, session: Session) -> Report:
    target = plan.target
    order = {profile.name: index for index, profile in enumerate(plan.profiles)}
    results = sorted(session.results, key=lambda result: (order.get(result.profile, -1), result.suite))
    titles = {suite: [job.title for job in plan.jobs if job.suite == suite and job.title] for suite in SUITES}
    tests = {suite: list(dict.fromkeys(titles[suite])) for suite in plan.options.suites}
    shard = plan.options.shard and list(plan.options.shard)
    used = {result.defect for result in results}
    cpus = {}
    for profile in plan.profiles:
        found = plan.probes[profile]
        how = (target.machine.cpu(profile), target.flags(profile), profile.notes)
        cpus[profile.name] = Cpu(profile.spec, profile.description, *how, found.variants, found.unchecked)
    judged = {result.routine for result in results}
    variants = {key: stub for cpu in cpus.values() for stub, key in cpu.code.items() if stub in judged}
    return Report(
        str(plan.options.out),
        _environment(plan),
        Progress(session.finished, len(plan.jobs), round(session.seconds, 1), plan.selection, shard, tests),
        {defect.name: defect.explanation for defect in defects.DEFECTS if defect.name in used},
        cpus,
        {key: _code(stub, probe.code_of(key)) for key, stub in variants.items()},
        results,
    )


def _code(routine: str, code: bytes) -> Code:
    return Code(routine, disassembly.shape(code), disassembly.reachable(code))


def _environment(plan: Plan) -> dict[str, Any]:
    jdk, machine, options = plan.target.jdk, plan.target.machine, plan.options
    qemu = machine.emulator
    return {
        "rvjdk": importlib.metadata.version("rvjdk"),
        "jdk": {"home": str(jdk.home), "version": jdk.version, "argument": jdk.argument, "identity": jdk.identity},
        "qemu": {"path": str(qemu.path), "version": qemu.version, "blind_spots": qemu.blind_spots},
        "backend": machine.backend,
        "image": (machine.image.origin or "Debian's") if isinstance(machine, SystemMachine) else None,
        "seed": options.seed,
        "strict": options.strict,
        "required": list(options.required),
        "stubs": list(options.stubs),
        "expected": list(options.expected),
        "upstream": options.upstream,
        "jvm_args": list(plan.target.jvm_args),
        "test_root": plan.test_root and str(plan.test_root),
        "case": options.case and str(options.case),
    }
