"""Starting jtreg on a test. jtreg and javac run natively; only the test's JVMs are emulated."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.jvm.launcher import Launcher
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import description
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.tools import toolchain

_QUICK_HOST_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]
# jtreg 8.3 writes javac's arguments to a file without quotes, so a space in a path would split it.
_JAVAC = """\
#!/bin/sh
for argument; do
    case $argument in @*.jta) sed -i -e '/^"/b' -e 's/[\\\\"]/\\\\&/g' -e 's/.*/"&"/' "${{argument#@}}";; esac
done
exec {javac} "$@"
"""


def file_of(context: Context, test: JtregTest) -> Path:
    if context.jtreg.root is None:
        raise HarnessError(context.jtreg.why_no_root)
    if not (file := context.jtreg.root / test.path).is_file():
        raise HarnessError(f"this JDK's tests have no {test.path}")
    return file


def actions_of(context: Context, test: JtregTest) -> list[Action]:
    actions = description.actions(test, file_of(context, test).read_text(errors="surrogateescape"))
    if unmatched := set(test.stubs).difference(*(action.stubs for action in actions)):
        raise HarnessError(f"no @run line of {test.name} matches the rule for {', '.join(sorted(unmatched))}")
    return actions


def is_shortened(context: Context, test: JtregTest) -> bool:
    return not context.jtreg.upstream and bool(test.flags or test.arguments)


def javac_options(context: Context, test: JtregTest) -> list[str]:
    """Under emulation, linking one invokedynamic or changing the module graph takes longer than a short test."""
    if not is_shortened(context, test):
        return []
    exports = [f"--add-exports={package}=ALL-UNNAMED" for package in test.compile_only_exports]
    return ["-XDstringConcat=inline", *exports]


def rewritten(context: Context, test: JtregTest, kept: list[Action], folder: Path) -> Path:
    """The test with only the `kept` runs, shortened if it is to be, in a mirror of its tree under `folder`."""
    file = file_of(context, test)
    assert context.jtreg.root is not None
    if not is_shortened(context, test):
        test = replace(test, flags=(), arguments=(), compile_only_exports=())
    content = description.shortened(test, file.read_text(errors="surrogateescape"), kept)
    return description.overlay(file, content, context.jtreg.root, folder / "overlay")


def _compiler(host: Path, home: Path) -> Path:
    (home / "bin").mkdir(parents=True)
    for name in ("bin/java", "release"):
        (home / name).symlink_to(host / name)
    javac = shlex.join([str(host / "bin/javac"), *(f"-J{flag}" for flag in _QUICK_HOST_JVM)])
    (home / "bin/javac").write_text(_JAVAC.format(javac=javac), errors="surrogateescape")
    (home / "bin/javac").chmod(0o755)
    return home


def jtreg(
    context: Context, launcher: Launcher, file: Path, folder: Path, javac_options: Sequence[str]
) -> process.Finished:
    host = toolchain.host_jdk()
    temporary = folder / "work/tmp"
    temporary.mkdir(parents=True)
    command: list[str | Path] = [host / "bin/java", *_QUICK_HOST_JVM, f"-Djava.io.tmpdir={temporary}"]
    command += [
        "-jar",
        toolchain.jtreg_home() / "lib/jtreg.jar",
        f"-compilejdk:{_compiler(host, folder / 'work/compiler-jdk')}",
        f"-jdk:{launcher.home}",
    ]
    command += [f"-workDir:{folder / 'work'}", "-noreport", "-othervm", "-concurrency:1", "-verbose:summary"]
    command += [f"-javacoption:{option}" for option in javac_options]
    # jtreg's limits are meant for hardware, so the launcher keeps the time instead.
    command += ["-timeoutFactor:100", f"-javaoption:-Djdk.test.lib.random.seed={context.seed}", file]
    return process.run(
        command,
        cwd=folder,
        log=folder / "jtreg.log",
        tick=lambda: launcher.kill_overdue(context.timeout),
    )
