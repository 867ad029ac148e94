"""Decides whether claims about terms hold for all values. It knows nothing of machine code or of any algorithm."""
