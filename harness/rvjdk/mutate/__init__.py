"""`rvjdk mutate`: how many one-instruction faults a suite catches."""
