"""Runs one check of a review."""

from dataclasses import replace

from rvjdk.base import cache
from rvjdk.check import journal, planning, session
from rvjdk.check.plan import Options, Plan
from rvjdk.intrinsics import registry
from rvjdk.report import files, making
from rvjdk.report.model import Report
from rvjdk.review.scope import Duties
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.suites.registry import SUITES


def check(context: Context, settings: Options, duties: Duties, reason: str) -> Report | None:
    """Its report is also written to the context's folder. None if the duties come to no test."""
    pairs = {pair for duty in duties.values() for pair in duty if pair[0] in settings.suites}
    suites = tuple(suite for suite in SUITES if any(suite == own for own, _ in pairs))
    stubs = tuple(stub for stub in registry.stubs() if any(stub == own for _, own in pairs))
    profiles, catalog = [profile for profile, duty in duties.items() if duty & pairs], Catalog()
    if not profiles:
        return None
    arguments = {profile.name: catalog.argument_for(profile) for profile in profiles}
    context = replace(context, cpu_arguments=arguments, probes={}).with_library(stubs)
    plan = Plan(context, replace(settings, suites=suites, stubs=stubs), profiles, cache.key_of(sorted(pairs)), duties)
    plan.reasons = [reason]
    planning.complete(plan, profiles, is_quiet=True)
    if not plan.jobs:
        return None
    journal.start(plan, {})
    ended = session.run(plan, [], lambda: None)
    if ended.interrupted:
        raise KeyboardInterrupt
    report = making.report_of(plan, ended)
    files.write(report)
    return report
