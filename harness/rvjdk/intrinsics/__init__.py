"""The intrinsics that rvjdk checks."""
