"""The stubs suite: calls each generated stub directly, in isolation or inside the live JVM."""
