"""The modules behind rvjdk-gdb.py. They need only GDB and its Python, 3.9 or later."""
