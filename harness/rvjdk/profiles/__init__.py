"""Emulated CPUs: extensions, profiles and matrices, from the data in `qemu/`."""

from rvjdk.profiles.catalog import Catalog
from rvjdk.profiles.profile import Profile

__all__ = ["Catalog", "Profile"]
