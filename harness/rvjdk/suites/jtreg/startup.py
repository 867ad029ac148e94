"""Makes the JVMs of a shortened test start sooner. Under emulation, starting takes longer than the test."""

import re
import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import cache
from rvjdk.jvm import watched
from rvjdk.jvm.target import Target, known_flags
from rvjdk.suites.jtreg import compiler
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.tools import toolchain

_JARS = ("javatest.jar", "jtreg.jar")
# The file that jtreg writes for an action names its class.
_INSTALLER_BYPASS = """\
for argument; do
    case $argument in */driver.*.jta)
        ! grep -aq 'jdk\\.test\\.lib\\.helpers\\.ClassFileInstaller' "$argument" || exec {java} "$@";;
    esac
done"""


def flags(target: Target, test: JtregTest, source: str, actions: Sequence[Action]) -> list[str]:
    # Reflection through method handles has to generate classes first.
    chosen = [*watched.QUICK_START, "-Djdk.reflect.useNativeAccessorOnly=true"]
    if "ArchiveRelocationMode" in known_flags(target):
        chosen.append("-XX:ArchiveRelocationMode=0")
    # jtreg's search for the newer forms of `main` takes most of a second.
    if _has_classic_main(test, source, actions):
        chosen.append("-Dtest.allowModernMain=false")
    return chosen


def _has_classic_main(test: JtregTest, source: str, actions: Sequence[Action]) -> bool:
    name = re.escape(test.name)
    runs_itself = all(action.is_helper or re.search(rf"[ .]{name}( |$)", action.line) for action in actions)
    declarations = (rf"(?m)^public\s+(final\s+)?class\s+{name}\b", r"public\s+static\s+void\s+main\s*\(\s*String")
    return runs_itself and all(re.search(pattern, source) for pattern in declarations)


def installer_bypass(java: Path) -> str:
    """Shell code that runs ClassFileInstaller on the host's `java`. It only copies class files."""
    return _INSTALLER_BYPASS.format(java=shlex.join([str(java), *compiler.QUICK_HOST_JVM]))


def class_path_hook() -> str:
    """Shell code that puts jtreg's unpacked classes in place of its jars, whose index takes half a second to read."""
    jars = [toolchain.jtreg_home() / "lib" / name for name in _JARS]

    def unpack(folder: Path) -> None:
        for jar in jars:
            with zipfile.ZipFile(jar) as archive:
                archive.extractall(folder, [name for name in archive.namelist() if not name.startswith("META-INF")])

    unpacked = cache.build_once(cache.root() / "guest" / f"jtreg-{cache.key_of(*jars)}", unpack, quiet=True)
    old, new = shlex.quote(":".join(map(str, jars))), shlex.quote(str(unpacked))
    return f'jars={old}\ncase $CLASSPATH in *:"$jars") CLASSPATH=${{CLASSPATH%"$jars"}}{new};; esac'
