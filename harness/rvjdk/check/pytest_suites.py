"""A pytest test for each suite, such as `test_stubs`. pytest_plugin.py gives each of them its jobs."""

from collections.abc import Callable

from rvjdk.check.plan import Job
from rvjdk.suites.registry import SUITES

_Check = Callable[[Job], None]


def _test_of(suite: str) -> Callable[[Job, _Check], None]:
    def test(job: Job, check: _Check) -> None:
        check(job)

    test.__name__ = f"test_{suite}"
    return test


globals().update({test.__name__: test for test in map(_test_of, SUITES)})
