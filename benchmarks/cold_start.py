"""What a new user waits for, each from a fresh clone and an empty cache.

Usage: [EARLIER=DIR] .venv/bin/python benchmarks/cold_start.py [make-run] [first-test] [build-jdk] [strict-qemu]
EARLIER is a checkout of the release to compare `make run` with. first-test stops `make run` when its tests begin.
The bytes are all that this host received meanwhile, so let nothing else use the network.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from stopwatch import chosen, cost_of, print_table

HERE = Path(__file__).parent.parent
RVJDK = ".venv/bin/rvjdk"
# What comes first and is not timed, and what is.
BUILDS = {
    "build-jdk": ([["make", "setup"]], [RVJDK, "build-jdk"]),
    "strict-qemu": (
        [["make", "setup"], [RVJDK, "java", "--", "-version"]],
        [RVJDK, "java", "--qemu", "strict", "--", "-version"],
    ),
}
FIRST_TEST = re.compile(r"Running [\d,]+ test")
# Stock JDK 26 has known defects. The earlier release only counts them in its lines of progress.
FINDING = re.compile(r"^Found: |\b[\d,]+ (known|fail)\b")
MOST_MEGABYTES, MOST_LINES, MOST_OF_EARLIER = 500, 60, 0.55


@dataclass
class Run:
    """Each line of stdout and stderr has the seconds from the start."""

    seconds: float = 0
    megabytes: float = 0
    result: list[tuple[float, str]] = field(default_factory=list)
    progress: list[tuple[float, str]] = field(default_factory=list)

    def time_of(self, pattern: re.Pattern[str]) -> float:
        return next((when for when, line in self.progress if pattern.search(line)), self.seconds)

    def result_lines(self) -> int:
        """All of stdout after make's echo of the command."""
        echoes = [number for number, (_, line) in enumerate(self.result) if line.startswith(f"{RVJDK} ")]
        return len(self.result) - echoes[0] - 1


@contextmanager
def fresh_clone(checkout: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """With the environment to use in it."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", checkout, f"{folder}/clone"], check=True)
        # Under `make benchmarks`, make would say which folder it enters.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        yield Path(folder, "clone"), inherited | {"RVJDK_CACHE": f"{folder}/cache"}


def received_bytes() -> int:
    """Of the real devices. A bridge or a tunnel would count the same bytes again."""
    devices = list(Path("/sys/class/net").iterdir())
    real = [one for one in devices if (one / "device").exists()] or [one for one in devices if one.name != "lo"]
    return sum(int((one / "statistics/rx_bytes").read_text()) for one in real)


def make_run(checkout: Path, *, until_first_test: bool = False) -> Run:
    def read(stream: IO[str], lines: list[tuple[float, str]]) -> None:
        for line in stream:
            lines.append((time.monotonic() - started, line))
            print(f"{lines[-1][0]:6.1f} {line}", end="", file=sys.stderr)
            if until_first_test and FIRST_TEST.search(line):
                os.killpg(make.pid, signal.SIGTERM)

    with fresh_clone(checkout) as (clone, environment):
        run, before, started, pipe = Run(), received_bytes(), time.monotonic(), subprocess.PIPE
        with subprocess.Popen(
            ["make", "run"], cwd=clone, env=environment, stdout=pipe, stderr=pipe, text=True, process_group=0
        ) as make:
            assert make.stderr is not None
            reader = threading.Thread(target=read, args=(make.stdout, run.result))
            reader.start()
            try:
                read(make.stderr, run.progress)
            except KeyboardInterrupt:
                os.killpg(make.pid, signal.SIGTERM)
                raise
            finally:
                reader.join()
        run.seconds, run.megabytes = time.monotonic() - started, (received_bytes() - before) / 1e6
    if make.returncode != (-signal.SIGTERM if until_first_test else 0):
        sys.exit(f"status {make.returncode} from make run in a clone of {checkout}")
    return run


def compare_make_run() -> list[str]:
    """Gives the targets that were missed."""
    runs = {"this": make_run(HERE)}
    if earlier := os.environ.get("EARLIER"):
        runs["earlier"] = make_run(Path(earlier))
    rows = []
    for name, run in runs.items():
        times = [f"{seconds:.0f} s" for seconds in (run.seconds, run.time_of(FIRST_TEST), run.time_of(FINDING))]
        rows.append([name, *times, f"{run.megabytes:.0f} MB", run.result_lines()])
    print_table(["make run", "in all", "first test", "first finding", "fetched", "lines of the result"], rows)
    this = runs["this"]
    targets = {
        f"at most {MOST_MEGABYTES} MB": this.megabytes <= MOST_MEGABYTES,
        f"at most {MOST_LINES} lines": this.result_lines() <= MOST_LINES,
        "a finding within half of the run": this.time_of(FINDING) <= this.seconds / 2,
    }
    if earlier:
        share = this.seconds / runs["earlier"].seconds
        print(f"make run takes {share:.2f} of the earlier release's time.\n")
        targets[f"at most {MOST_OF_EARLIER} of the earlier time"] = share <= MOST_OF_EARLIER
    return [target for target, is_met in targets.items() if not is_met]


def measure_build(name: str) -> None:
    preparation, command = BUILDS[name]
    with fresh_clone(HERE) as (clone, environment):
        for step in preparation:
            cost_of(step, clone, environment)
        print(f"{name}: {cost_of(command, clone, environment)}", flush=True)


def main() -> None:
    steps, missed = chosen(["make-run", "first-test", *BUILDS]), []
    if "make-run" in steps:
        missed = compare_make_run()
    elif "first-test" in steps:
        run = make_run(HERE, until_first_test=True)
        print(f"first-test: {run.time_of(FIRST_TEST):.0f} s, {run.megabytes:.0f} MB", flush=True)
    for name in BUILDS:
        if name in steps:
            measure_build(name)
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
