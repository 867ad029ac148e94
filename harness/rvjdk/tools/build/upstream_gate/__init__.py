"""Compiling edited files as upstream's riscv64 gate does: debug, no precompiled headers, all features, no warnings."""
