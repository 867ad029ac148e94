"""The target: a JDK on a machine, and the JVM flags that it gets on each profile."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError
from rvjdk.machines.protocol import Machine
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.tools.jdk import Jdk

STARTUP_TIMEOUT = 120


@dataclass(frozen=True)
class Target:
    jdk: Jdk
    machine: Machine
    jvm_args: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Changes whenever the JDK or the emulator does."""
        return cache.key_of(self.jdk.fingerprint, self.machine.key)

    @property
    def plain(self) -> "Target":
        """The same JDK in user mode, without the user's own arguments."""
        return Target(self.jdk, self.machine.user_mode)

    def flags(self, profile: Profile) -> list[str]:
        """The profile's flags for this JDK, then the user's own."""
        return [*profile.jvm_flags(known_flags(self)), *self.jvm_args]


def parse_flags(output: str) -> dict[str, str]:
    """The table that -XX:+PrintFlagsFinal prints."""
    return {name: value.strip() for name, value in re.findall(r"^ *\w+ (\w+) +:?= (.*?) *\{", output, re.M)}


@functools.cache
def known_flags(target: Target) -> frozenset[str]:
    """The flags that this JDK has, from the JDK itself."""

    def ask(folder: Path) -> None:
        # The flags are printed before any Java runs, so a JDK that then crashes still answers.
        command = [
            str(target.jdk.java),
            *UNLOCK_FLAGS,
            "-XX:+PrintFlagsFinal",
            "-XX:-UsePerfData",
            "-Xint",
            "-Xmx64m",
        ]
        finished = target.plain.machine.run(Profile(), [*command, "-version"], folder, STARTUP_TIMEOUT)
        if not parse_flags(finished.output):
            raise HarnessError(f"{target.jdk.java} does not start: it {finished.describe()}: {finished.last_lines()}")

    folder = cache.build_once(cache.root() / "probes" / target.plain.key / "flags", ask, quiet=True)
    return frozenset(parse_flags((folder / "output.log").read_text(errors="replace")))
