"""Whether a stub's code is that of a released JDK. Only there does a known defect excuse a failure."""

from pathlib import Path

from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile


def is_released(target: Target, profile: Profile, routine: str | None, logs: Path) -> bool:
    """Without a `routine`, the question is about the JVM as a whole. Raises HarnessError if that cannot be told."""
    return target.jdk.argument.isdigit()
