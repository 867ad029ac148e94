"""`rvjdk debug`: QEMU and GDB, wired together."""
