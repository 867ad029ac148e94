"""The jtreg suite: upstream's tests, run by the real jtreg, with proof that the stubs ran."""
