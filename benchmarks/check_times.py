"""Wall time, CPU time and the largest process of the checks that docs/performance.md quotes.

Their reports stay in rvjdk-out/benchmarks.

Usage: .venv/bin/python benchmarks/check_times.py [NAME...] [-- MORE ARGUMENTS FOR rvjdk check]
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

CHECKS = {
    "one-profile": ["--cpu", "zvkn", "--suite", "stubs"],
    "quick": ["--matrix", "quick", "--suite", "stubs,api"],
    "core-jtreg": ["--matrix", "core", "--suite", "jtreg"],
    "full-stubs": ["--matrix", "full", "--suite", "stubs"],
}


def measure(name: str, more: list[str]) -> str:
    out, started = Path("rvjdk-out/benchmarks", name), time.monotonic()
    child = subprocess.Popen([sys.executable, "-m", "rvjdk", "check", *CHECKS[name], *more, "--out", out])
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.monotonic() - started
    results = json.loads((out / "report.json").read_text())["results"]
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(r["verdict"] for r in results).items())
    times = f"{wall:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU-s, largest process {usage.ru_maxrss >> 10} MiB"
    return f"{name}: {times}; exit status {os.waitstatus_to_exitcode(status)}; {verdicts}"


if __name__ == "__main__":
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    print("\n".join([measure(name, sys.argv[cut + 1 :]) for name in sys.argv[1:cut] or CHECKS]))
