"""Stubs with other code, in place of those that a probe saw. They run in isolation, so no JVM starts.

The control run of a known defect, on another CPU, gets the real stub.
"""

from dataclasses import replace

from assembler import assemble
from checks import ONE_LAYOUT
from rvjdk.jvm.closure import Closure, Piece
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import confirmation
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run
from rvjdk.suites.registry import SUITES


def results_with(context, profile, stubs, folder):
    """Of the stubs suite. `stubs` has a StubCode for each name, which keeps the real stub's tables."""
    found = context.probe(profile)
    closures = {
        name: Closure((Piece(stub.address, stub.code, is_code=True), *found.closures[name].pieces[1:]), stub.code.hex())
        for name, stub in stubs.items()
    }
    # With the layout chosen, no second probe brings the real stubs back.
    target = replace(context.target, jvm_args=(ONE_LAYOUT.removeprefix("--jvm-arg="),))
    changed = replace(context, target=target, probes={profile: replace(found, stubs=stubs, closures=closures)})
    results = confirmation.confirmed_run(SUITES["stubs"], changed, Run("stubs", "", profile, tuple(stubs)), folder)
    assert all(result.isolated for result in results), "a JVM has tested the real stub instead"
    return results


def results_after(prologue, name, cpu, folder):
    """Of a stock stub that runs these instructions first. Its own stay where they are."""
    context, profile = Context.start(TargetSpec(), folder), Catalog().cpu(cpu)
    real, start = context.probe(profile).stubs[name], assemble(f".option norvc; {prologue}", folder)
    assert real.entry == 0
    changed = replace(real, address=real.address - len(start), code=start + real.code)
    return results_with(context, profile, {name: changed}, folder / "run")
