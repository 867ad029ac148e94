"""`rvjdk review`: what a change did to a JDK's intrinsics, on one page."""
