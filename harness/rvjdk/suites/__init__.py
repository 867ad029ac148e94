"""The suites, and the protocol that they share."""
