"""What the benchmarks share: running rvjdk, the cost of a command, and Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

OUT = Path("rvjdk-out/benchmarks")
RVJDK = (sys.executable, "-m", "rvjdk")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    largest_process_mib: int

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} CPU-s, largest process {self.largest_process_mib} MiB"


def cost_of(
    command: Sequence[object],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    statuses: Sequence[int] = (0,),
) -> Cost:
    """Of the command and all that it starts. Its output goes to stderr, and a failure ends the benchmark."""
    words, started = list(map(str, command)), time.monotonic()
    child = subprocess.Popen(words, stdout=sys.stderr, cwd=cwd, env=env)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        sys.exit(f"status {child.returncode} from {' '.join(words)}")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def chosen(names: Iterable[str]) -> list[str]:
    """Those on the command line, or else all."""
    known = list(names)
    if unknown := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"no benchmark is called {unknown[0]}; there are {', '.join(known)}")
    return sys.argv[1:] or known


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)
