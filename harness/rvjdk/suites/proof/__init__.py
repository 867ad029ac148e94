"""The proof suite: a stub's own code on unknown data, against its specification."""
