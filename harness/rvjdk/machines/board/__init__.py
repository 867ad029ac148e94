"""The board backend: a real riscv64 machine, reached through the user's own ssh."""
