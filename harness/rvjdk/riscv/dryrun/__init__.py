"""A dry run: a stub's control flow and address arithmetic, followed on the host without its data.

Lengths and pointers are exact, and data has only an upper bound (values.py, vectors.py). machine.py executes
instructions on those, and loops.py skips the middle of each loop, so that 2^31 bytes cost no more than a few hundred.
"""
