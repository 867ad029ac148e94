"""Python's collector of reference cycles."""

import gc

_ALLOCATIONS_BETWEEN_RUNS = 200_000


def collect_rarely() -> None:
    """Cases and steps are millions of small objects with no cycles, which it would go through again and again."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_RUNS)


def spare_at_exit() -> None:
    """For a process that is about to end, which would spend a tenth of a second on freeing its modules."""
    gc.freeze()
