"""Which stubs a report may call proved."""

from rvjdk.report.model import Report
from rvjdk.results import Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait


def proved_stubs(report: Report) -> set[str | None]:
    """Those whose proofs all hold, and cover each variant that any suite met."""
    present = [result for result in report.results if result.routine and not result.is_absence]
    proofs = [result for result in present if has_trait(result.suite, Trait.PROVES)]
    stubs = {proof.routine for proof in proofs} - {proof.routine for proof in proofs if proof.verdict != Verdict.PASS}
    recoded = _only_for_their_encodings(report)
    met = {_variant(report, result) for result in present if result.routine in stubs and result.profile not in recoded}
    return stubs - {stub for stub, _ in met - {_variant(report, proof) for proof in proofs}}


def _variant(report: Report, result: Result) -> tuple[str | None, str]:
    """Code of which the report has no listing is a variant of its own on each profile."""
    cpu = report.profiles.get(result.profile)
    code = report.code.get(cpu.code.get(str(result.routine), "")) if cpu else None
    return result.routine, code.shape if code else result.profile


def _only_for_their_encodings(report: Report) -> set[str]:
    """`auto` meets each variant on other profiles, and then calls it again in its longest and shortest encodings."""
    if not report.environment.auto:
        return set()
    return {cpu.name for cpu in report.cpus if "c" not in cpu.extensions or "zcb" in cpu.extensions}
