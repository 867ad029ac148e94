"""`rvjdk reproduce`: a failing case as a Java test that needs no rvjdk."""
