"""A saved case that passes alone may need the cases that ran before it, if the stub keeps state."""

from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import ApiCase, registry
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import casejson, cases, execution
from rvjdk.suites.api.execution import TierRun
from rvjdk.suites.context import Context

_REMARK = "it fails only after the other cases of its seed: the stub keeps state between calls"


def add_mismatches(context: Context, profile: Profile, tiers: list[TierRun], flags: list[str], folder: Path) -> None:
    """Run all the seed's cases, as the check did that saved this one, and give `tiers` the mismatches of this one."""
    saved = context.replay
    if not isinstance(saved, ApiCase) or not tiers or any(tier.mismatches or tier.death for tier in tiers):
        return
    stub, stored = tiers[0].stub, casejson.to_json(saved)
    same = [case for case in cases.of_seed(registry.stubs()[stub], context.seed) if casejson.to_json(case) == stored]
    if not same:
        return
    among_others = execution.execute(replace(context, replay=None), profile, [stub], flags, folder / "whole-seed")
    for tier, again in zip(tiers, among_others, strict=False):
        for mismatch in again.mismatches.values():
            if mismatch.case in same:
                tier.mismatches[0] = replace(mismatch, case=saved, detail=f"{mismatch.detail}\n{_REMARK}".lstrip())
