"""Emulated CPUs: extensions, profiles and matrices, from the data in `qemu/`."""

from rvjdk.riscv.profiles.catalog import Catalog
from rvjdk.riscv.profiles.profile import Profile

__all__ = ["Catalog", "Profile"]
