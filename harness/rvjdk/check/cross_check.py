"""Replays under QEMU each case that a board has judged. If the two disagree, one of them is wrong."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.check import emulator
from rvjdk.results import Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, confirmation
from rvjdk.suites.casefile import AnyCase
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run
from rvjdk.suites.registry import SUITES

_BLAME = "so the emulator or the silicon is wrong, unless the stub relies on what the ISA leaves open"


def with_disagreements(context: Context, run: Run, results: Sequence[Result], folder: Path) -> list[Result]:
    if context.target.machine.board is None:
        return list(results)
    return [_compared(context, run, result, folder / f"under-qemu-{n}") for n, result in enumerate(results)]


def _compared(context: Context, run: Run, result: Result, folder: Path) -> Result:
    if result.routine and result.verdict == Verdict.PASS and context.replay is not None:
        suite, case, jvm_args = run.suite, context.replay, context.target.jvm_args
    elif result.routine and result.is_fault and result.case:
        saved = casefile.load(Path(result.case))
        if saved.origin.cpu != context.origin(run.profile).cpu:
            return result
        suite, case, jvm_args = saved.suite, saved.case, tuple(saved.origin.jvm_args)
    else:
        return result
    try:
        fault = _fault_under_qemu(_on_qemu(context, run.profile, case, jvm_args, folder), run, suite, result.routine)
    except HarnessError as error:
        swallowed(error)
        return replace(result, detail=f"{result.detail}\nQEMU could not replay this case: {error}")
    if bool(fault) == result.is_fault:
        return result
    if fault is None:
        return replace(result, disagreement=f"it fails on the board, and passes on QEMU's copy of that CPU, {_BLAME}")
    text = f"it passes on the board, and QEMU's copy of that CPU fails it ({fault.symptom or fault.kind}), {_BLAME}"
    return replace(result, disagreement=text, gap="\n".join(filter(None, [result.gap, "QEMU fails this case"])))


def _on_qemu(context: Context, profile: Profile, case: AnyCase, jvm_args: tuple[str, ...], folder: Path) -> Context:
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    target = replace(context.target, machine=context.target.machine.user_mode, jvm_args=jvm_args)
    spec = replace(context.spec.under_qemu, jvm_args=jvm_args)
    own = Context(spec, target, folder, context.seed, context.timeout, case)
    return emulator.on_strict_qemu(own) if emulator.list_unseen([profile]) else own


def _fault_under_qemu(context: Context, run: Run, suite: str, stub: str) -> Result | None:
    tests = SUITES[suite].tests(context, (stub,))
    test = next((test for test in tests if (suite, test.key) == (run.suite, run.test)), tests[0])
    results = confirmation.confirmed_run(
        SUITES[suite], context, Run(suite, test.key, run.profile, (stub,)), context.logs
    )
    fault = next((result for result in results if result.is_fault), None)
    if fault is None and (not results or any(result.verdict != Verdict.PASS for result in results)):
        raise HarnessError(results[0].detail if results else "the JDK has no such stub there")
    return fault
