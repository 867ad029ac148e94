"""The suites as pytest tests. rvjdk.pytest_plugin gives each of them its jobs."""

from collections.abc import Callable

from rvjdk.check.plan import Job


def test_jtreg(job: Job, check: Callable[[Job], None]) -> None:
    check(job)


def test_api(job: Job, check: Callable[[Job], None]) -> None:
    check(job)


def test_stubs(job: Job, check: Callable[[Job], None]) -> None:
    check(job)


def test_kernel(job: Job, check: Callable[[Job], None]) -> None:
    check(job)
