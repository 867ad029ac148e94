"""The flags suite: the JVM with each flag forced on and off, and on older kernels."""
