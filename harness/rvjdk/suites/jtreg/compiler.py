"""The JDK with which jtreg compiles a test. It runs natively, and its classes are for the JDK under test."""

import re
import shlex
from pathlib import Path

from rvjdk.tools.jdk import Jdk

QUICK_HOST_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]
# jtreg 8.3 writes javac's arguments to a file without quotes, so a space in a path would split it.
# A test that names a release of its own keeps it.
_JAVAC = """\
#!/bin/sh
own='^"?(--?source|--?target|--release|--system)("|=|$)' has_own=
for argument; do
    case $argument in
        @*.jta)
            sed -i -e '/^"/b' -e 's/[\\\\"]/\\\\&/g' -e 's/.*/"&"/' "${{argument#@}}"
            ! grep -Eq "$own" "${{argument#@}}" || has_own=yes;;
        -source|--source|-target|--target|--release|--release=*|--system) has_own=yes;;
    esac
done
[ -n "$has_own" ] || set -- {targeting} "$@"
exec {javac} "$@"
"""
_OF_ANOTHER_RELEASE = re.compile(
    r"error: (cannot find symbol|package \S+ does not exist|module not found|method does not override|cannot access"
    r"|incompatible types|no suitable|invalid (source|target) release|release version"
    r"|.*(preview|not supported in -source|cannot be applied|does not override abstract|has \w+ access|is not public))"
    r"|UnsupportedClassVersionError: Preview|UnsupportedClassVersionError: .* was compiled with preview"
)


def prepare_compiler(home: Path, host: Path, host_release: int, jdk: Jdk) -> Path:
    """Lay it out in `home`. `host` is a JDK for this machine."""
    (home / "bin").mkdir(parents=True)
    for name in ("bin/java", "bin/jar", "bin/javap", "release"):
        (home / name).symlink_to(host / name)
    targeting = []
    if jdk.release < host_release:
        # --release would hide the JDK's internal packages.
        targeting = ["-source", str(jdk.release), "-target", str(jdk.release), "-Xlint:-options"]
        if (jdk.home / "lib/jrt-fs.jar").is_file() and (jdk.home / "lib/modules").is_file():
            targeting += ["--system", str(jdk.home)]
    javac = shlex.join([str(host / "bin/javac"), *(f"-J{flag}" for flag in QUICK_HOST_JVM)])
    script = _JAVAC.format(javac=javac, targeting=shlex.join(targeting))
    (home / "bin/javac").write_text(script, errors="surrogateescape")
    (home / "bin/javac").chmod(0o755)
    return home


def may_need_own_release(jtreg_output: str, work: Path) -> bool:
    """Whether a test went wrong in a way that the javac of the JDK's own release could cure."""
    records = [file.read_text(errors="replace") for file in work.rglob("*.jtr")]
    failed = [text for text in records if not re.search(r"(?m)^test result: Passed", text)]
    return any(_OF_ANOTHER_RELEASE.search(text) for text in (jtreg_output, *failed))
