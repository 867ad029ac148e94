"""The stubs suite: calls each generated stub directly, inside the live JVM."""
