"""The type of the `rvjdk_profile` fixture, under the name that users' tests import."""

from rvjdk.riscv.profiles import Catalog, Profile

__all__ = ["Catalog", "Profile"]
