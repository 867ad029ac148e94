"""Real JMH benchmarks: one jar, run under QEMU or on a board, or exported for one."""

import hashlib
import math
import os
import re
import shlex
import shutil
import tempfile
import urllib.request
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.resources import GUEST
from rvjdk.bench import operations, scores
from rvjdk.intrinsics import Stub
from rvjdk.intrinsics.kit import caller
from rvjdk.jvm import evidence, guestcode, off_switches
from rvjdk.jvm.launcher import Launcher
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import Target
from rvjdk.machines.board.mirror import TEMPORARY_FLAG
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.tools import toolchain
from rvjdk.tools.debian import parts
from rvjdk.tools.jdk import OLDEST_RELEASE

JAR = "rvjdk-jmh.jar"
# Debian has no JMH. The last one is only needed to compile.
_LIBRARIES = {
    "org/openjdk/jmh/jmh-core/1.37": "dc0eaf2bbf0036a70b60798c785d6e03a9daf06b68b8edb0f1ba9eb3421baeb3",
    "net/sf/jopt-simple/jopt-simple/5.0.4": "df26cc58f235f477db07f753ba5a3ab243ebe5789d9f89ecf68dd62ea9a66c28",
    "org/apache/commons/commons-math3/3.6.1": "1e56d7b058d28b65abd256b8458e3885b674c1d588fa43cd7d1cbb9c7ef2b308",
    "org/openjdk/jmh/jmh-generator-annprocess/1.37": "6a5604b5b804e0daca1145df1077609321687734a8b49387e49f10557c186c77",
}
# As in guest/jmh/rvjdk/Intrinsic.java.
_PRIMING_BYTES = 512
_ITERATIONS = {"-f": "1", "-wi": "3", "-w": "1s", "-i": "5", "-r": "1s"}
_SCRIPT = """\
#!/bin/sh
# Usage: [JAVA=path/to/java] [FLAGS='-XX:+UseZvkn'] sh run.sh [JMH OPTIONS]
# Then copy the folder `results` back, and run `rvjdk bench --import results`.
set -e
cd "$(dirname "$0")"
mkdir -p results
"""


def jar(stubs: Sequence[Stub] = (), sizes: Sequence[int] = ()) -> Path:
    """With the callers of those stubs that are measured through their `java`."""
    sources = [*sorted((GUEST / "jmh").rglob("*.java")), *sorted((GUEST / "java").rglob("*.java")), *caller.SOURCES]
    own = [
        path
        for stub in stubs
        for path in operations.own_classes(stub, _with_priming(operations.sizes_for(stub, sizes)))
    ]

    def build(folder: Path) -> None:
        libraries, classes = [_library(name, digest) for name, digest in _LIBRARIES.items()], folder / "classes"
        javac = [str(toolchain.host_jdk() / "bin/javac"), "-proc:full", "-Werror", "-Xlint:-options"]
        javac += ["-source", str(OLDEST_RELEASE), "-target", str(OLDEST_RELEASE)]
        path = os.pathsep.join(map(str, [guestcode.classes(), *libraries]))
        process.check([*javac, "-cp", path, "-d", classes, sources[0]])
        for more in (*own, guestcode.classes()):
            shutil.copytree(more, classes, dirs_exist_ok=True)
        for library in libraries[:-1]:
            with zipfile.ZipFile(library) as archive:
                archive.extractall(classes)
        (classes / "META-INF/MANIFEST.MF").write_text("Manifest-Version: 1.0\nMain-Class: org.openjdk.jmh.Main\n")
        # Stored, not deflated, so that reading it takes no time under emulation.
        with zipfile.ZipFile(folder / JAR, "w") as archive:
            for file in sorted(classes.rglob("*")):
                archive.write(file, file.relative_to(classes))
        shutil.rmtree(classes)

    key = cache.key_of(cache.key_of_files(sources), _LIBRARIES, own)
    return cache.build_once(cache.root() / "guest" / f"jmh-{key}", build) / JAR


def _with_priming(sizes: Sequence[int]) -> list[int]:
    return [*sizes, *(min(size, _PRIMING_BYTES) for size in sizes)]


def _library(name: str, digest: str) -> Path:
    file = "-".join(name.split("/")[-2:]) + ".jar"

    def download(folder: Path) -> None:
        try:
            with (
                ui.progress(f"Fetching {file}"),
                urllib.request.urlopen(f"{_repository()}/{name}/{file}", timeout=120) as answer,
            ):
                content = answer.read()
        except (OSError, ValueError) as error:
            raise HarnessError(f"cannot fetch {file} (RVJDK_MAVEN_MIRROR names another repository): {error}") from error
        if hashlib.sha256(content).hexdigest() != digest:
            raise HarnessError(f"{file} does not have the expected SHA-256")
        (folder / file).write_bytes(content)

    return cache.build_once(cache.root() / "maven" / digest[:16], download) / file


def _repository() -> str:
    """$RVJDK_MAVEN_MIRROR, or the repository that Maven itself starts from."""
    if chosen := os.environ.get("RVJDK_MAVEN_MIRROR", "").strip():
        return chosen.rstrip("/")
    with zipfile.ZipFile(next(parts.fetch("maven").root.rglob("maven*-model-builder*.jar"))) as archive:
        return str(re.findall("<url>(.*?)</url>", archive.read("org/apache/maven/model/pom-4.0.0.xml").decode())[0])


def _arguments(stub: Stub, sizes: Sequence[int], off_by: Sequence[str]) -> list[str]:
    # -Xbatch, so that compiling is over when the benchmark's set-up is.
    flags = [*UNLOCK_FLAGS, "-Xbatch", *operations.flags_on(stub), *off_by]
    labels = {
        "stub": stub.name,
        "intrinsic": "off" if off_by else "on",
        "operation": operations.benchmark(stub).operation,
        "bytes": ",".join(map(str, operations.sizes_for(stub, sizes))),
    }
    words = [word for name, value in labels.items() for word in ("-p", f"{name}={value}")]
    return [*words, "-jvmArgsPrepend", " ".join(flags), "-foe", "true", "-rf", "json"]


def _script_for(stub: Stub, sizes: Sequence[int]) -> str:
    java, off = '"${JAVA:-java}"', off_switches.by_name(stub.reported_name)
    runs = "".join(
        f"{java} -jar {JAR} {shlex.join(_arguments(stub, sizes, flags))} "
        f'${{FLAGS:+-jvmArgsAppend "$FLAGS"}} -rff results/{stub.name}-{side}.json "$@"\n'
        for side, flags in (("on", []), ("off", [off]))
    )
    if not stub.since:
        return runs
    # HotSpot refuses the name of an intrinsic that it does not have.
    is_known = f"{java} {shlex.join([*UNLOCK_FLAGS, off])} -version >/dev/null 2>&1"
    left_out = f'echo "Leaving out {stub.name}, which came with JDK {stub.since}." >&2'
    return f"if {is_known}; then\n{runs}else\n{left_out}\nfi\n"


def export(stubs: Sequence[Stub], sizes: Sequence[int], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(jar(stubs, sizes), folder / JAR)
    (folder / "run.sh").write_text(_SCRIPT + "".join(_script_for(stub, sizes) for stub in stubs))


@dataclass(frozen=True)
class Forks:
    """One run of JMH. `called` has the sizes at which the stub ran while JMH measured."""

    scores: list[scores.Score]
    called: frozenset[int]

    def require_called(self, stub: Stub) -> None:
        if not self.called:
            raise HarnessError(
                f"{stub.name} never ran while JMH measured: give it a larger --bytes or a longer warm-up"
            )


def run_forks(
    target: Target,
    profile: Profile,
    probe: Probe,
    stub: Stub,
    sizes: Sequence[int],
    off_by: Sequence[str],
    options: Sequence[str],
    folder: Path,
) -> Forks:
    """Each fork's own trace shows whether the stub was on or off."""
    folder.mkdir(parents=True, exist_ok=True)
    here = Path(tempfile.mkdtemp(prefix=f"{stub.name}-{'off' if off_by else 'on'}-", dir=folder))
    # On a board, one trap at each entry is all that a measurement then pays.
    flags = [f"-Drvjdk.tracedSizes={','.join(map(str, sizes))}", "-Drvjdk.entriesOnly=true"]
    with target.machine.launcher(profile, probe.trace_range) as emulator:
        launcher = Launcher(target, profile, emulator, here, flags)
        arguments = ["-Djmh.ignoreLock=true", "-jar", str(jar([stub], sizes)), *_arguments(stub, sizes, off_by)]
        arguments += ["-jvm", str(launcher.home / "bin/java"), "-jvmArgs", "", "-rff", "jmh.json"]
        _run_harness(target, profile, probe, [*arguments, *_with_defaults(options)], here)
    forks = [launch for launch in launcher.launches() if "ForkedMain" in (launch / "arguments.txt").read_text()]
    proofs = evidence.of_all(forks, probe.trace_range)
    windows = {size: [proof.entered(n) for proof in proofs if n in proof.windows] for n, size in enumerate(sizes, 1)}
    if off_by and not all(windows.values()):
        raise HarnessError(f"no fork of JMH shows that {stub.name} was off while it measured; see {here}")
    called = frozenset(size for size, own in windows.items() if any(stub.name in entered for entered in own))
    return Forks(scores.from_jmh(here / "jmh.json"), called)


def _with_defaults(options: Sequence[str]) -> list[str]:
    """JMH's own would take eight minutes for each size."""
    return [*(word for pair in _ITERATIONS.items() if pair[0] not in options for word in pair), *options]


def _run_harness(target: Target, profile: Profile, probe: Probe, arguments: list[str], folder: Path) -> None:
    """JMH runs natively, and its forks under QEMU. On a board it runs beside them, since they share a socket."""
    if target.machine.board is None:
        process.check([toolchain.host_jdk() / "bin/java", *arguments], cwd=folder, log=folder / "jmh.log")
        return
    java = [str(target.jdk.java), "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", TEMPORARY_FLAG]
    finished = target.machine.run(profile, [*java, *arguments], folder, math.inf, probe.trace_range)
    if finished.status != 0:
        raise HarnessError(f"JMH {finished.describe()}: {finished.last_lines()}")


def run(
    target: Target,
    profile: Profile,
    probe: Probe,
    stub: Stub,
    wanted_sizes: Sequence[int],
    options: Sequence[str],
    folder: Path,
) -> list[scores.Score]:
    """Once with the stub on, and once with it off."""
    sizes = operations.sizes_for(stub, wanted_sizes)

    def attempt_off(flags: list[str]) -> tuple[list[scores.Score], list[str]]:
        forks = run_forks(target, profile, probe, stub, sizes, flags, options, folder)
        return forks.scores, [stub.name] if forks.called else []

    on = run_forks(target, profile, probe, stub, sizes, [], options, folder)
    on.require_called(stub)
    called = {scores.name_of(stub.name, size) for size in on.called}
    both = on.scores + off_switches.turned_off([stub], attempt_off)[0]
    return [score if score.name in called else replace(score, name=f"{score.name} (stub not called)") for score in both]
