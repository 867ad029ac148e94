"""The target: a JDK on a machine, and the JVM flags that it gets on each profile."""

import functools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError
from rvjdk.machines.protocol import Machine
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.tools.jdk import Jdk

STARTUP_TIMEOUT = 120
_AGENTS = ("-agentpath:", "-agentlib:", "-javaagent:")


@dataclass(frozen=True)
class Target:
    jdk: Jdk
    machine: Machine
    jvm_args: tuple[str, ...] = ()
    watches_all_code: bool = False
    """Whether the agent lists all generated code, and not just the crypto stubs and the user's."""
    library: tuple[str, ...] = ()
    """The routines of the class library that its JVMs are asked about."""

    @property
    def key(self) -> str:
        """Changes whenever the JDK or the emulator does."""
        return cache.key_of(self.jdk.fingerprint, self.machine.key)

    @property
    def plain(self) -> "Target":
        """The same JDK in user mode, without the user's own arguments."""
        return replace(self, machine=self.machine.user_mode, jvm_args=())

    @property
    def without_users_flags(self) -> "Target":
        """A user's agents stay, since they are part of what is checked."""
        return replace(self, jvm_args=tuple(word for word in self.jvm_args if word.startswith(_AGENTS)))

    def require_same_jdk(self) -> None:
        """After each JVM: what it showed belongs to this JDK only if a rebuild has not replaced that meanwhile."""
        if not self.jdk.is_unchanged():
            raise HarnessError(f"the JDK at {self.jdk.home} was changed while rvjdk used it")

    def flags(self, profile: Profile) -> list[str]:
        """The profile's flags for this JDK, then the user's own."""
        return [*self.profile_flags(profile), *self.jvm_args]

    def profile_flags(self, profile: Profile) -> list[str]:
        known, board = known_flags(self), self.machine.board
        surplus = board.surplus(profile) if board else ()
        return profile.jvm_flags(known, is_strict=self.machine.emulator.is_strict or bool(board), surplus=surplus)


def parse_flags(output: str) -> dict[str, str]:
    """The table that -XX:+PrintFlagsFinal prints; empty unless it goes all the way to Z."""
    flags = {name: value.strip() for name, value in re.findall(r"^ *\w+ (\w+) +:?= (.*?) *\{", output, re.M)}
    return flags if any(name.startswith("Z") for name in flags) else {}


@functools.cache
def known_flags(target: Target) -> frozenset[str]:
    """The flags that this JDK has, from the JDK itself."""

    def ask(folder: Path) -> None:
        # The flags are printed before any Java runs, so a JDK that then crashes still answers.
        options = [*UNLOCK_FLAGS, "-XX:+PrintFlagsFinal", "-XX:-UsePerfData", "-Xint", "-Xmx64m", "-version"]
        finished = target.machine.user_mode.run(Profile(), [target.jdk.java, *options], folder, STARTUP_TIMEOUT)
        target.require_same_jdk()
        if not (flags := parse_flags(finished.output)):
            raise HarnessError(f"{target.jdk.java} does not start: it {finished.describe()}: {finished.last_lines()}")
        (folder / "names").write_text(" ".join(flags))

    folder = cache.build_once(cache.root() / "probes" / target.plain.key / "flag-names", ask, quiet=True)
    return frozenset((folder / "names").read_text().split())
