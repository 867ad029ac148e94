"""Starting a watched JVM, probing it, and the C and Java that run in it."""
