"""Gives a report's listings their source, from few profiles, since each one's lines cost a start of the JVM."""

from collections.abc import Mapping
from dataclasses import replace

from rvjdk.check.blame import Variants, choose_profiles, list_variants, record_variants
from rvjdk.check.plan import Plan
from rvjdk.jvm import lines
from rvjdk.jvm.lines import Chain
from rvjdk.report.model import Code, Report
from rvjdk.results import Result

_ENOUGH_PROFILES, _ENOUGH_VARIANTS = 2, 40


def add_source(plan: Plan, report: Report) -> Report:
    """After `blame.add_lines`, whose recordings it uses again."""
    target = plan.context.target
    if why := lines.why_none(target.jdk):
        jdk = replace(report.environment.jdk, why_no_lines=why)
        return replace(report, environment=replace(report.environment, jdk=jdk))
    found = record_variants(plan, choose_listings(report, list_variants(plan)))
    code = report.code | {key: with_source(report.code[key], own.by_offset) for key, own in found.items()}
    return replace(report, code=code, results=[with_unreached_lines(result, code) for result in report.results])


def choose_listings(report: Report, variants: Variants) -> dict[str, list[str]]:
    """By profile, the stubs that get source: all that the results point into, one variant of each, and a few more."""
    blamed, missed = set[str](), dict[str, dict[str, int]]()
    for result in report.results:
        key = variants.get(result.profile, {}).get(result.routine or "", "")
        if result.blamed or result.changed:
            blamed.add(key)
        if result.coverage and (count := len([*result.coverage["unreached"], *result.coverage.get("unaudited", ())])):
            missed.setdefault(str(result.routine), {})[key] = count
    paid_for = dict(choose_profiles(variants, blamed))
    at_hand = {key for name in paid_for for key in variants[name].values()}
    # Code that nothing excuses is blamed already. Of the rest, a stub's worst variant stands for the others.
    worst = {max((count, key in at_hand, key) for key, count in own.items())[-1] for own in missed.values()}
    needed = (blamed | worst) & report.code.keys()
    chosen = dict(choose_profiles(variants, needed, paid_for))
    bare, added = {code.routine for code in report.code.values()}.difference(*chosen.values()), 0
    for name, stubs in choose_profiles(variants, report.code.keys() - needed, {*paid_for, *chosen}):
        has_room = added < _ENOUGH_VARIANTS and (name in chosen or len(chosen) < _ENOUGH_PROFILES)
        if taken := [stub for stub in stubs if has_room or stub in bare]:
            chosen.setdefault(name, []).extend(taken)
            bare -= set(taken)
            added += len(taken)
    return chosen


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
