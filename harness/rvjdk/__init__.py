"""Check OpenJDK's RISC-V crypto and checksum intrinsics under QEMU."""
