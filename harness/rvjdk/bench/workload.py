"""A user's own Java program with some intrinsics on and off."""

import math
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.bench.scores import Score
from rvjdk.intrinsics import registry
from rvjdk.jvm import evidence, off_switches
from rvjdk.jvm.launcher import Launcher
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile

Runs = tuple[list[float], set[str]]


def run(
    target: Target,
    profile: Profile,
    probe: Probe,
    stubs: Sequence[str],
    arguments: Sequence[str],
    pattern: re.Pattern[str] | None,
    repeats: int,
    folder: Path,
) -> tuple[list[Score], list[str]]:
    """The scores, and those of `stubs` that the program is proven to use. The error is a standard deviation."""

    def attempt(flags: list[str]) -> Runs:
        name = f"off-{cache.key_of(flags)[:6]}" if flags else "on"
        with target.machine.launcher(profile, probe.trace_range) as emulator:
            launcher = Launcher(target, profile, emulator, folder / name, flags)
            logs = [folder / name / f"output-{number}.log" for number in range(repeats)]
            values = [_score(process.run([launcher.home / "bin/java", *arguments], log=log), pattern) for log in logs]
        return values, evidence.entered_in_any(launcher.launches(), probe.trace_range) & set(stubs)

    on, used = attempt([])
    if not used:
        raise BadInput(f"this program never ran {', '.join(stubs) if len(stubs) < 4 else 'any of those stubs'}")
    off, _ = off_switches.turned_off([registry.stubs()[stub] for stub in stubs], attempt)
    unit = "score" if pattern else "runs/h"
    return [
        Score("workload", side, statistics.mean(values), statistics.stdev(values) if values[1:] else math.nan, unit)
        for side, values in (("on", on), ("off", off))
    ], sorted(used)


def _score(finished: process.Finished, pattern: re.Pattern[str] | None) -> float:
    if finished.status != 0:
        raise HarnessError(f"the program {finished.describe()}: {finished.last_lines()}")
    if pattern is None:
        return 3600 / finished.seconds
    try:
        return float(pattern.findall(finished.output)[-1].replace(",", ""))
    except (IndexError, ValueError) as error:
        raise BadInput(f"--score finds no number in the program's output: {finished.last_lines()}") from error
