"""What runs a riscv64 program: the protocol, user mode and system mode."""
