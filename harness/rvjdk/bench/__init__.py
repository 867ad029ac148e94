"""`rvjdk bench` and `rvjdk profile`: what an intrinsic saves."""
