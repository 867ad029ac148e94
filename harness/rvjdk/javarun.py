"""Runs a user's Java class with proof of execution. The `rvjdk` fixture gives a Runner."""

import functools
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from rvjdk.base import process, userfiles
from rvjdk.intrinsics import registry
from rvjdk.jvm import watched
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, probe, working_probe
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.jtreg.verdicts import stubs_entered
from rvjdk.tools import toolchain
from rvjdk.tools.jdk import OLDEST_RELEASE


@dataclass(frozen=True)
class JavaRun:
    """`output` has both streams. `stubs_run` are those that QEMU saw entered after the JVM had started."""

    status: int | None
    output: str
    stubs_run: frozenset[str]
    folder: Path

    def assert_ran(self, *stubs: str) -> None:
        __tracebackhide__ = True
        if not stubs:
            raise TypeError("assert_ran() needs the name of a stub")
        if missed := [stub for stub in registry.select(stubs) if stub not in self.stubs_run]:
            ran = ", ".join(sorted(self.stubs_run)) or "none"
            pytest.fail(f"{', '.join(missed)} never ran (the stubs that did: {ran}); logs in {self.folder}")


class Runner:
    def __init__(self, target: Target, profile: Profile, folder: Path) -> None:
        self.profile = profile
        self._target, self._folder = target, folder

    @property
    def stubs(self) -> frozenset[str]:
        """The stubs that the JDK generates on this profile."""
        return frozenset(self._probe.variants)

    def skip_unless(self, *stubs: str) -> None:
        """Skip the test, with the reason, where one of these stubs is absent."""
        __tracebackhide__ = True
        absences = Absences(lambda other: probe(self._target.plain, other, self._folder, STARTUP_TIMEOUT))
        for stub in registry.select(stubs):
            if stub not in self.stubs:
                pytest.skip(f"{stub} is absent: {absences.reason(stub, self.profile, has_jvm_args=False)}")

    def run(
        self,
        source: Path | str,
        *arguments: str,
        jvm_args: Sequence[str] = (),
        timeout: float = 600,
        check: bool = True,
    ) -> JavaRun:
        """Compile a .java file on the host, and run its class. With `check`, any status but 0 fails the test."""
        __tracebackhide__ = True
        source, folder = Path(source).absolute(), Path(tempfile.mkdtemp(prefix="java-", dir=self._folder))
        package = re.search(r"(?m)^\s*package\s+([\w.]+)\s*;", userfiles.read_text(source))
        # The host's javac cannot target a newer release than its own, so the oldest that rvjdk checks serves all.
        javac = [str(toolchain.host_jdk() / "bin/javac"), "--release", str(OLDEST_RELEASE)]
        compiled = process.run([*javac, "-d", folder / "classes", "-sourcepath", source.parent, source])
        if compiled.status != 0:
            pytest.fail(f"{source.name} does not compile:\n{compiled.output}")
        main, traced = f"{package[1]}.{source.stem}" if package else source.stem, self._probe.trace_range
        command = [*jvm_args, "-cp", "classes", main, *arguments]
        finished = watched.run(self._target, self.profile, command, folder, timeout, traced)
        if check and finished.status != 0:
            pytest.fail(f"{watched.bad_end(finished, folder).detail}\n{finished.output[-4000:]}\nlogs in {folder}")
        return JavaRun(finished.status, finished.output, frozenset(stubs_entered([folder], traced)), folder)

    @functools.cached_property
    def _probe(self) -> Probe:
        return working_probe(self._target, self.profile, self._folder)
