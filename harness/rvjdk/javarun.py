"""Runs a user's Java class with proof of execution. The `rvjdk` fixture gives a Runner."""

import functools
import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from rvjdk.base import process, userfiles
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.intrinsics import registry, unchecked
from rvjdk.intrinsics.kit import mistakes
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import boards, watched
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, probe, working_probe
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target
from rvjdk.riscv.profiles import Profile
from rvjdk.tools import toolchain


@dataclass(frozen=True)
class JavaRun:
    """`output` has both streams. `stubs_run` are the crypto stubs, and the user's, that ran after start-up."""

    status: int | None
    output: str
    stubs_run: frozenset[str]
    folder: Path
    all_stubs_run: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """With the other stubs too, such as `jbyte_arraycopy`. Nearly every program runs some of those."""
    all_stubs: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """All that this JVM generated."""
    is_on_board: bool = field(default=False, repr=False, compare=False)

    def assert_ran(self, *stubs: str) -> None:
        __tracebackhide__ = True
        if not stubs:
            raise TypeError("assert_ran() needs the name of a stub")
        ran = self.stubs_run | self.all_stubs_run
        if missed := [stub for stub in _meant(stubs) if stub not in ran]:
            for stub in missed:
                if self.is_on_board and stub in self.all_stubs and stub not in registry.stubs():
                    raise BadInput(f"a board shows only stubs that rvjdk knows: describe {stub} in --rvjdk-intrinsics")
                if stub not in self.all_stubs and stub not in registry.stubs() and registry.is_near_miss(stub):
                    raise registry.unknown_stub(stub)
            others = ", ".join(sorted(self.stubs_run if _of_interest(missed) == set(missed) else ran)) or "none"
            absent = [stub for stub in missed if self.all_stubs and stub not in self.all_stubs]
            why = f"; this JVM has no {', '.join(absent)}" if absent else ""
            pytest.fail(f"{', '.join(missed)} never ran (the stubs that did: {others}){why}; logs in {self.folder}")


class Runner:
    def __init__(self, target: Target, profile: Profile, folder: Path) -> None:
        self.profile = boards.fit(target, profile)
        self._target, self._folder = replace(target, watches_all_code=True), folder

    @property
    def stubs(self) -> frozenset[str]:
        """The crypto stubs, and the user's, that the JDK generates on this profile."""
        return _of_interest(self._probe.variants)

    def skip_unless(self, *stubs: str) -> None:
        """Skip the test, with the reason, where one of these stubs is absent. A name that no CPU can meet fails it."""
        __tracebackhide__ = True
        if not stubs:
            raise TypeError("skip_unless() needs the name of a stub")

        def ask(profile: Profile) -> Probe:
            return probe(self._target.plain, profile, self._folder, STARTUP_TIMEOUT, is_early=True)

        absences = Absences(ask, for_library=any(map(registry.is_library, _meant(stubs))))
        absent = [stub for stub in _meant(stubs) if stub not in self._probe.variants]
        for stub in absent:
            if isinstance(registry.stubs().get(stub), Inlined):
                raise BadInput(f"{stub} is no stub: C2 inlines it, and only `rvjdk check` can tell where")
            if stub not in registry.stubs() and stub not in ask(absences.richest).variants:
                raise registry.unknown_stub(stub)
        if absent:
            pytest.skip(f"{absent[0]} is absent: {absences.reason(absent[0], self.profile, has_jvm_args=False)}")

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
        compiled = self._compile(source, folder / "classes")
        if compiled.status != 0:
            pytest.fail(f"{source.name} does not compile:\n{compiled.output}")
        main, traced = f"{package[1]}.{source.stem}" if package else source.stem, self._probe.trace_range
        command = [*jvm_args, "-cp", "classes", main, *arguments]
        jvm = watched.run(self._target, self.profile, command, folder, timeout, traced)
        if check and jvm.death:
            pytest.fail(f"{jvm.death.detail}\n{jvm.finished.output[-4000:]}\nlogs in {folder}")
        entered = frozenset(jvm.evidence.ever_entered() if jvm.evidence else ())
        generated = frozenset(jvm.evidence.stub_map.stubs if jvm.evidence else ())
        seen = (_of_interest(entered), folder, entered, generated, bool(self._target.machine.board))
        return JavaRun(jvm.finished.status, jvm.finished.output, *seen)

    def _compile(self, source: Path, classes: Path) -> process.Finished:
        """For the API of the JDK under test, or as near to it as a javac for the host can be had."""

        def attempt(home: Path, release: int) -> process.Finished:
            options = ["--release", str(release), "-d", str(classes), "-sourcepath", str(source.parent)]
            return process.run([home / "bin/javac", *options, source])

        wanted, usual = self._target.jdk.release, toolchain.host_release()
        compiled = attempt(toolchain.host_jdk_of(usual), min(wanted, usual))
        if compiled.status != 0 and wanted > usual:
            with ignoring(HarnessError):
                return attempt(toolchain.host_jdk_of(wanted), wanted)
        return compiled

    @functools.cached_property
    def _probe(self) -> Probe:
        return working_probe(self._target, self.profile, self._folder)


def _of_interest(stubs: Collection[str]) -> frozenset[str]:
    own = {stub.name for stub in registry.stubs().values() if mistakes.is_users(stub)}
    return frozenset(stub for stub in stubs if stub in own or unchecked.is_crypto(stub))


def _meant(texts: Sequence[str]) -> list[str]:
    """Besides the names that --stub takes, that of any stub."""
    meanings = {name.lower(): members for name, members in registry.meanings(with_library=False).items()}
    return [stub for name in registry.names_in(texts) for stub in meanings.get(name.lower(), [name])]
