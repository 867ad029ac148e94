"""What a new user waits for, each from a fresh clone and an empty cache.

Usage: .venv/bin/python benchmarks/cold_start.py [make-run] [build-jdk] [strict-qemu]
"""

import os
import subprocess
import tempfile
from pathlib import Path

from stopwatch import chosen, cost_of

RVJDK = ".venv/bin/rvjdk"
# What comes first and is not timed, and what is.
STEPS = {
    "make-run": ([], ["make", "run"]),
    "build-jdk": ([["make", "setup"]], [RVJDK, "build-jdk"]),
    "strict-qemu": (
        [["make", "setup"], [RVJDK, "java", "--", "-version"]],
        [RVJDK, "java", "--qemu", "strict", "--", "-version"],
    ),
}


def measure(name: str) -> None:
    preparation, command = STEPS[name]
    with tempfile.TemporaryDirectory() as folder:
        clone, environment = Path(folder, "clone"), {**os.environ, "RVJDK_CACHE": f"{folder}/cache"}
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parent.parent, clone], check=True)
        for step in preparation:
            cost_of(step, clone, environment)
        print(f"{name}: {cost_of(command, clone, environment)}", flush=True)


if __name__ == "__main__":
    for step in chosen(STEPS):
        measure(step)
