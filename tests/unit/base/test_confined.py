import os
import signal

import pytest

from rvjdk.base.confined import Limits, run_confined
from rvjdk.base.errors import BadInput, HarnessError

LIMITS = Limits(1, 1900)


def after_one(action):
    def work():
        yield 1
        action()
        yield 2

    return run_confined(work, LIMITS)


def spin():
    while True:
        pass


def refuse():
    raise BadInput("a mistake in the user's file")


def test_work_within_its_limits_gives_all():
    assert after_one(lambda: None) == ([1, 2], "")


@pytest.mark.parametrize(
    ("action", "limit"), [(spin, "1 CPU-seconds"), (lambda: bytearray(2 << 30), "1,900 MB of memory")]
)
def test_a_limit_ends_the_work_and_keeps_what_it_gave(action, limit):
    assert after_one(action) == ([1], limit)


@pytest.mark.parametrize(
    ("action", "kind", "message"),
    [
        (refuse, BadInput, "user's file"),
        (lambda: 1 // 0, HarnessError, "ZeroDivisionError"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), HarnessError, "status -9"),
    ],
)
def test_work_that_breaks_off_is_never_taken_as_done(action, kind, message):
    with pytest.raises(kind, match=message):
        after_one(action)
