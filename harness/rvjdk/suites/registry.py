"""The suites by name, in the order in which a check lists them."""

from rvjdk.suites.api.suite import ApiSuite
from rvjdk.suites.flags.suite import FlagsSuite
from rvjdk.suites.jtreg.suite import JtregSuite
from rvjdk.suites.kernel.suite import KernelSuite
from rvjdk.suites.proof.suite import ProofSuite
from rvjdk.suites.protocol import Suite, Trait
from rvjdk.suites.stubs.suite import StubsSuite
from rvjdk.suites.timing.suite import TimingSuite

_ALL: list[Suite] = [StubsSuite(), ApiSuite(), TimingSuite(), ProofSuite(), FlagsSuite(), JtregSuite(), KernelSuite()]
SUITES = {suite.name: suite for suite in _ALL}


def suites_with(trait: Trait) -> tuple[str, ...]:
    """Those that have any of the traits in `trait`."""
    return tuple(name for name, suite in SUITES.items() if suite.traits & trait)


def suite_with(trait: Trait) -> str:
    """For a trait that only one suite has."""
    (name,) = suites_with(trait)
    return name


def has_trait(name: str, trait: Trait) -> bool:
    """False for a name that is no suite's, as in a result of the check itself."""
    return name in SUITES and bool(SUITES[name].traits & trait)
