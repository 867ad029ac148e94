"""What a page for the public leaves out."""

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import secrets
from rvjdk.report.findings import Finding
from rvjdk.results import Kind, Result

WITHHELD = "a defect whose details are withheld"
WHY = (
    "Details are withheld where a defect may be a vulnerability and is not new, since JDKs in use have it too. "
    "OpenJDK takes such reports in private, through its Vulnerability Group. `--disclose` includes them."
)
_IN_ANY_STUB = (Kind.OUT_OF_BOUNDS, Kind.TIMING_LEAK, Kind.CRASH, Kind.HANG)
_IN_CRYPTO = (Kind.WRONG_RESULT, Kind.ABI, Kind.TEST_FAILED)


def is_security_relevant(result: Result) -> bool:
    """A stub that this rvjdk does not know may have secrets."""
    stub = registry.stubs().get(result.routine or "")
    return result.kind in _IN_ANY_STUB or (result.kind in _IN_CRYPTO and (stub is None or secrets.has_secrets(stub)))


def is_risk(finding: Finding) -> bool:
    return any(map(is_security_relevant, finding.results))


def is_released_risk(finding: Finding) -> bool:
    """A known defect is one that released JDKs have, and a fault that looks like it gives it away."""
    return any(result.likeness for result in finding.results) and is_risk(finding)
