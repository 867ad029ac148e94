"""The system backend: a real Linux kernel under qemu-system-riscv64."""
