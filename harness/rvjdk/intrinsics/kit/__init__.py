"""What intrinsics are written with. `rvjdk.intrinsics` exports the public part."""
