"""Shrinks each failure to a shorter and plainer case that fails in the same way."""

from collections.abc import Sequence
from pathlib import Path

from rvjdk.check.plan import Plan
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.stubs import batch, execution, selection
from rvjdk.suites.stubs.contracts import contract_of
from rvjdk.suites.stubs.execution import Finding, Outcome
from rvjdk.suites.stubs.recipe import Recipe

# A round at least halves the distance to the shortest failing length.
_MOST_ROUNDS = 24
_SHORT_ENOUGH = 16


def shrink(plan: Plan, profile: Profile, outcomes: Sequence[Outcome], folder: Path) -> None:
    """Each round tries the candidates of all findings in one JVM. Hangs and dead JVMs cost too much to repeat."""
    open_findings = [
        (outcome.batch.stub, finding)
        for outcome in outcomes
        for finding in outcome.findings.values()
        if finding.fault.kind not in (Kind.HANG, Kind.MISALIGNED) and not outcome.deaths
        if finding.case.length > max(_SHORT_ENOUGH, contract_of(outcome.batch.stub).shortest)
    ]
    for number in range(1, _MOST_ROUNDS + 1):
        candidates: dict[str, list[Recipe]] = {}
        for stub, finding in open_findings:
            if finding.recipe and (simpler := selection.simpler(contract_of(stub), finding.recipe)):
                candidates.setdefault(stub, []).extend(simpler)
        here = folder / f"shrink-{number}"
        work = [
            batch.custom(s, batch.of_recipes(s, recipes, plan.options.seed), here) for s, recipes in candidates.items()
        ]
        tried = execution.execute(plan, profile, work, here)
        open_findings = [(s, finding) for s, finding in open_findings if s in tried and _improve(finding, tried[s])]


def _improve(finding: Finding, tried: Outcome) -> bool:
    contract, best = contract_of(tried.batch.stub), tried.findings.get(finding.fault.symptom)
    if not best or not best.recipe or not finding.recipe:
        return False
    if selection.complexity(contract, best.recipe) >= selection.complexity(contract, finding.recipe):
        return False
    finding.fault, finding.recipe, finding.case = best.fault, best.recipe, best.case
    return True
