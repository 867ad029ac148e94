"""`rvjdk check`: planning, shared runs, the journal, workers and the pytest session."""
