"""Gives a report's listings their source, from few profiles, since each one's lines cost a start of the JVM."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from rvjdk.check.plan import Plan
from rvjdk.jvm import lines
from rvjdk.jvm.lines import Chain
from rvjdk.report.model import Code, Report
from rvjdk.results import Result

_Variants = Mapping[str, Mapping[str, str]]
"""By profile and stub: the variant's key."""


def add_source(plan: Plan, report: Report) -> Report:
    target = plan.context.target
    if why := lines.why_none(target.jdk):
        jdk = replace(report.environment.jdk, why_no_lines=why)
        return replace(report, environment=replace(report.environment, jdk=jdk))
    profiles, code = {profile.name: profile for profile in plan.profiles}, dict(report.code)
    variants = {name: cpu.code for name, cpu in report.profiles.items()}
    paid_for = {result.profile for result in report.results if result.blamed or result.changed}
    for name, stubs in choose_profiles(variants, report.code.keys(), paid_for):
        recorded, probe = lines.find_lines(target, profiles[name]), plan.context.probes[profiles[name]]
        for stub in stubs:
            found, key = recorded.get(stub), variants[name][stub]
            if found and lines.is_same_code(found.code, probe.stubs[stub]):
                code[key] = with_source(code[key], found.by_offset)
    return replace(report, code=code, results=[with_unreached_lines(result, code) for result in report.results])


def choose_profiles(
    variants: _Variants, wanted: Collection[str], paid_for: Collection[str]
) -> Iterator[tuple[str, list[str]]]:
    """Each profile, with the stubs to take from it. Those whose lines are known come first, and then the richest."""
    left = set(wanted)
    while True:
        offers = {name: [stub for stub, key in own.items() if key in left] for name, own in variants.items()}
        if not (useful := [name for name in offers if offers[name]]):
            return
        best = max(useful, key=lambda name: (name in paid_for, len(offers[name])))
        left -= set(variants[best].values())
        yield best, offers[best]


def with_source(code: Code, by_offset: Mapping[int, Chain]) -> Code:
    chains = [by_offset.get(int(instruction.split()[0], 16), ()) for instruction in code.listing]
    distinct = list(dict.fromkeys(line for chain in chains for line in chain))
    indexes = {line: index for index, line in enumerate(distinct)}
    return replace(
        code,
        source=[(str(line), line.text.strip()) for line in distinct],
        lines=[[indexes[line] for line in chain] for chain in chains] if distinct else [],
    )


def with_unreached_lines(result: Result, code: Mapping[str, Code]) -> Result:
    if not result.coverage or (variant := code.get(result.coverage["code"])) is None or not variant.lines:
        return result
    names = [*result.coverage["unreached"], *result.coverage.get("unaudited", ())]
    found = {name: list(variant.blames[name].lines) for name in names if name in variant.blames}
    return replace(result, coverage=result.coverage | {"lines": found}) if found else result
