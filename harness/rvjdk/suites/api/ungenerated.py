"""Stubs whose flag is on and which the JDK did not generate.

Most of C2's call sites look for a null entry and leave the work to Java. Some trust the flag, and jump to address 0.
Only running the callers tells which.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.jvm import deaths
from rvjdk.results import Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import execution
from rvjdk.suites.api.execution import TIERS, TierRun
from rvjdk.suites.context import Context


def to_try(context: Context, profile: Profile, stubs: Iterable[str]) -> list[str]:
    probe = context.probe(profile)
    return [stub for stub in stubs if probe.is_on_without_stub(stub) and not registry.is_library(stub)]


def check(context: Context, profile: Profile, stubs: Iterable[str], folder: Path) -> list[Result]:
    """The faults that their callers show, in a JVM of their own."""
    tiers = execution.execute(context, profile, to_try(context, profile, stubs), [], folder)
    return [result for tier in tiers for result in judge(context, tier, tiers)]


def judge(context: Context, tier: TierRun, tiers: Iterable[TierRun]) -> list[Result]:
    """Nothing if the callers do without the stub, which is then absent. `tiers` are all of the same run."""
    switch = registry.stubs()[tier.stub].switch
    cause = f"{switch} is on" if switch else "no flag turns the intrinsic off"
    cause += ", but the JDK did not generate the stub"
    # Without the stub, its callers use plain Java and other stubs, whose faults are not this one's.
    is_alone = tier.tier != TIERS[0] and tier.entered.isdisjoint(registry.default())
    if death := tier.death:
        is_its_own = death.symptom == deaths.CALLS_NULL or (is_alone and death.routine is None)
        if death.verdict == Verdict.FAIL and is_its_own:
            return [replace(death, routine=tier.stub, detail=f"{cause}\n{death.detail}")]
        return [death]
    is_java_right = not any(other.mismatches for other in tiers if (other.stub, other.tier) == (tier.stub, TIERS[0]))
    if tier.mismatches and is_alone and is_java_right:
        first = tier.mismatches[min(tier.mismatches)]
        detail = f"{cause}\n{first.symptom}, first in {first.case.label}\n{first.detail}".strip()
        return [Result(tier.stub, Verdict.FAIL, first.kind, detail, symptom=first.symptom)]
    # A user's own flags may forbid compiling.
    if tier.tier == TIERS[-1] and tier.made and not tier.in_tier and not context.target.jvm_args:
        return [
            Result(tier.stub, Verdict.ERROR, detail=f"{cause}, and the JVM did not compile its callers to try them")
        ]
    return []
