"""The kernel suite: checks that need a real kernel, and so system mode."""
