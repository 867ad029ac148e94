"""The errors that the fixtures raise, under the names that users' tests import."""

from rvjdk.base.errors import BadInput, GuestLost, HarnessError, RvjdkError

__all__ = ["BadInput", "GuestLost", "HarnessError", "RvjdkError"]
