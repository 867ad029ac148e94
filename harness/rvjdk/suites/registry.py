"""The suites by name, in the order in which a check lists them."""

from rvjdk.suites.api.suite import ApiSuite
from rvjdk.suites.flags.suite import FlagsSuite
from rvjdk.suites.jtreg.suite import JtregSuite
from rvjdk.suites.kernel.suite import KernelSuite
from rvjdk.suites.protocol import Suite
from rvjdk.suites.stubs.suite import StubsSuite
from rvjdk.suites.timing.suite import TimingSuite

_ALL: list[Suite] = [StubsSuite(), ApiSuite(), TimingSuite(), FlagsSuite(), JtregSuite(), KernelSuite()]
SUITES = {suite.name: suite for suite in _ALL}
DEFAULT = ("stubs", "api", "timing")
