"""Real JMH benchmarks: one jar, run under QEMU or exported for a board."""

import hashlib
import os
import re
import shlex
import shutil
import urllib.request
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import HarnessError
from rvjdk.base.resources import GUEST
from rvjdk.bench import operations, scores
from rvjdk.jvm import guestcode
from rvjdk.jvm.launcher import Launcher
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.target import Target
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.suites.jtreg.verdicts import stubs_by_window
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
_ITERATIONS = ["-f", "1", "-wi", "3", "-w", "1s", "-i", "5", "-r", "1s"]
_SCRIPT = """\
#!/bin/sh
# Usage: [JAVA=path/to/java] [FLAGS='-XX:+UseZvkn'] sh run.sh [JMH OPTIONS]
# Then copy the folder `results` back, and run `rvjdk bench --import results`.
set -e
cd "$(dirname "$0")"
mkdir -p results
"""


def jar() -> Path:
    sources = [*sorted((GUEST / "jmh").rglob("*.java")), *sorted((GUEST / "java").rglob("*.java"))]

    def build(folder: Path) -> None:
        libraries, classes = [_library(name, digest) for name, digest in _LIBRARIES.items()], folder / "classes"
        javac = [str(toolchain.host_jdk() / "bin/javac"), "--release", str(OLDEST_RELEASE), "-proc:full", "-Werror"]
        path = os.pathsep.join(map(str, [guestcode.classes(), *libraries]))
        process.check([*javac, "-cp", path, "-d", classes, sources[0]])
        shutil.copytree(guestcode.classes(), classes, dirs_exist_ok=True)
        for library in libraries[:-1]:
            with zipfile.ZipFile(library) as archive:
                archive.extractall(classes)
        (classes / "META-INF/MANIFEST.MF").write_text("Manifest-Version: 1.0\nMain-Class: org.openjdk.jmh.Main\n")
        # Stored, not deflated, so that reading it takes no time under emulation.
        with zipfile.ZipFile(folder / JAR, "w") as archive:
            for file in sorted(classes.rglob("*")):
                archive.write(file, file.relative_to(classes))
        shutil.rmtree(classes)

    return (
        cache.build_once(cache.root() / "guest" / f"jmh-{cache.key_of(cache.key_of_files(sources), _LIBRARIES)}", build)
        / JAR
    )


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


def _arguments(stub: str, side: str, sizes: Sequence[int], off_by: str) -> list[str]:
    # -Xbatch, so that compiling is over when the benchmark's set-up is.
    flags = [*UNLOCK_FLAGS, "-Xbatch", operations.OPEN_PROVIDER, *operations.flags_on(stub)]
    flags += [off_by] * (side == "off")
    labels = {
        "stub": stub,
        "intrinsic": side,
        "operation": operations.operation(stub),
        "bytes": ",".join(map(str, sizes)),
    }
    words = [word for name, value in labels.items() for word in ("-p", f"{name}={value}")]
    return [*words, "-jvmArgsPrepend", " ".join(flags), "-foe", "true", "-rf", "json"]


def export(stubs: Sequence[str], sizes: Sequence[int], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(jar(), folder / JAR)
    lines = [
        f'"${{JAVA:-java}}" -jar {JAR} {shlex.join(_arguments(stub, side, sizes, operations.ways_off(stub)[0]))} '
        f'${{FLAGS:+-jvmArgsAppend "$FLAGS"}} -rff results/{stub}-{side}.json "$@"\n'
        for stub in stubs
        for side in ("on", "off")
    ]
    (folder / "run.sh").write_text(_SCRIPT + "".join(lines))


def run(
    target: Target,
    profile: Profile,
    probe: Probe,
    stub: str,
    sizes: Sequence[int],
    options: Sequence[str],
    folder: Path,
) -> list[scores.Score]:
    """JMH itself runs natively, and its forks under QEMU, whose trace shows that the stub was on or off."""

    def attempt(side: str, off_by: str) -> tuple[list[scores.Score], set[int]]:
        """The scores, and the trace windows in which the stub ran."""
        here = folder / f"{stub}-{side}-{cache.key_of(profile.spec, target.key, off_by)[:6]}"
        with target.machine.launcher(profile, probe.trace_range) as emulator:
            launcher = Launcher(target, profile, emulator, here, [f"-Drvjdk.tracedSizes={','.join(map(str, sizes))}"])
            command = [str(toolchain.host_jdk() / "bin/java"), "-Djmh.ignoreLock=true", "-jar", str(jar())]
            command += [*_arguments(stub, side, sizes, off_by), "-jvm", str(launcher.home / "bin/java"), "-jvmArgs", ""]
            process.check([*command, "-rff", "jmh.json", *(options or _ITERATIONS)], cwd=here, log=here / "jmh.log")
        forks = [launch for launch in launcher.launches() if "ForkedMain" in (launch / "arguments.txt").read_text()]
        windows = {number for number, stubs in stubs_by_window(forks, probe.trace_range).items() if stub in stubs}
        return scores.from_jmh(here / "jmh.json"), windows

    def attempt_off(flag: str) -> tuple[list[scores.Score], bool]:
        found, windows = attempt("off", flag)
        return found, bool(windows)

    on, windows = attempt("on", "")
    called = {scores.name_of(stub, size) for window, size in enumerate(sizes, 1) if window in windows}
    if not called:
        raise HarnessError(f"{stub} never ran while JMH measured: give it a larger --bytes or a longer warm-up")
    both = on + operations.turned_off(stub, attempt_off)[0]
    return [score if score.name in called else replace(score, name=f"{score.name} (stub not called)") for score in both]
