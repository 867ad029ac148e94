"""The time of `make test-unit`. It fails if that is 30 s or more.

Usage: .venv/bin/python benchmarks/unit_tests.py
"""

import sys
from pathlib import Path

from stopwatch import cost_of

MOST_SECONDS = 30

if __name__ == "__main__":
    cost = cost_of(["make", "test-unit"], cwd=Path(__file__).parents[1])
    print(f"make test-unit: {cost}")
    if cost.seconds >= MOST_SECONDS:
        sys.exit(f"it must take under {MOST_SECONDS} s")
