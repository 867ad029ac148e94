"""The parts of host_faults.py."""
