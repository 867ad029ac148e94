"""A user's own Java program with some intrinsics on and off."""

import math
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.bench import operations
from rvjdk.bench.scores import Score
from rvjdk.jvm.launcher import Launcher
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg.verdicts import stubs_entered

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

    def attempt(name: str, flags: list[str]) -> Runs:
        with target.machine.launcher(profile, probe.trace_range) as emulator:
            launcher = Launcher(target, profile, emulator, folder / name, flags)
            logs = [folder / name / f"output-{number}.log" for number in range(repeats)]
            values = [_score(process.run([launcher.home / "bin/java", *arguments], log=log), pattern) for log in logs]
        return values, stubs_entered(launcher.launches(), probe.trace_range) & set(stubs)

    on, used = attempt("on", [])
    if not used:
        raise BadInput(f"this program never ran {', '.join(stubs) if len(stubs) < 4 else 'any of those stubs'}")
    flags = {stub: operations.ways_off(stub) for stub in stubs}
    off, still_on = attempt("off", [ways[0] for ways in flags.values()])
    if still_on:
        off, still_on = attempt("off-by-switch", [ways[stub in still_on] for stub, ways in flags.items()])
    if still_on:
        raise HarnessError(f"no flag turns off {', '.join(sorted(still_on))}")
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
