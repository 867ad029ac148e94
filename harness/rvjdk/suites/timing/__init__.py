"""The timing suite: no branch, address or slow instruction of a stub may depend on a secret."""
