"""Starting jtreg on a test. jtreg and javac run natively; only the test's JVMs are emulated."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.jvm.launcher import Launcher
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import classes, compiler, description, fit, groups, tree, turns
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.tools import toolchain
from rvjdk.tools.debian import parts


def file_of(context: Context, test: JtregTest) -> Path:
    if context.jtreg.root is None or not (file := context.jtreg.root / test.file).is_file():
        raise HarnessError(fit.why_unfit(context.jtreg, test))
    return file


def actions_of(context: Context, test: JtregTest) -> list[Action]:
    actions = description.actions(test, file_of(context, test).read_text(errors="surrogateescape"))
    if not actions:
        raise HarnessError(f"{test.path} has no @test description")
    return actions


def is_shortened(context: Context, test: JtregTest) -> bool:
    return not context.jtreg.upstream and bool(test.flags or test.arguments or test.replacements)


def javac_options(context: Context, test: JtregTest) -> list[str]:
    """Under emulation, linking one invokedynamic or changing the module graph takes longer than a short test."""
    if not is_shortened(context, test):
        return []
    exports = [f"--add-exports={package}=ALL-UNNAMED" for package in test.compile_only_exports]
    return ["-XDstringConcat=inline", *exports]


def rewritten(context: Context, test: JtregTest, kept: list[Action], folder: Path, joint_tags: str = "") -> Path:
    """The test with only the `kept` runs, shortened if it is to be, in a mirror of its tree under `folder`."""
    file = file_of(context, test)
    assert context.jtreg.root is not None
    if not is_shortened(context, test):
        test = replace(test, flags=(), arguments=(), compile_only_exports=(), replacements=())
    content = description.shortened(test, file.read_text(errors="surrogateescape"), kept, joint_tags)
    mirrored = description.overlay(file, content, context.jtreg.root, folder / "overlay", test.replacements)
    if joint_tags:
        turns.add_sources(mirrored)
    return mirrored


def jtreg(
    context: Context,
    launcher: Launcher,
    file: Path,
    part: str,
    folder: Path,
    javac_options: Sequence[str],
    flags: Sequence[str] = (),
    kept_classes: Path | None = None,
) -> process.Finished:
    """Run one description of the file, or all without a `part`. Another javac is fetched only if the test needs it.

    `flags` are those of the launcher's that change what is tested. `kept_classes` is the test's entry in the cache.
    """
    jdk, work = context.target.jdk, folder / "work"

    def compiled_by(release: int, host: Path) -> process.Finished:
        javac = compiler.prepare_compiler(work / "compiler-jdk", host, release, jdk)
        options = [f"-compilejdk:{javac}", *(f"-javacoption:{option}" for option in javac_options)]
        options += [f"-javaoption:{flag}" for flag in declared_flags(flags)]
        return _jtreg(context, launcher, [*options, *_names_for(file, part)], folder)

    if kept_classes:
        classes.restore(kept_classes, work)
    finished = compiled_by(toolchain.host_release(), toolchain.host_jdk())
    is_own = jdk.release == toolchain.host_release() and toolchain.is_whole(toolchain.host_jdk())
    is_settled = finished.status == 0 or is_own
    if is_settled or not compiler.may_need_own_release(finished.output, work):
        if kept_classes:
            classes.keep(kept_classes, work)
        return finished
    try:
        own = toolchain.host_jdk_of(jdk.release)
    except parts.NotInDebian as error:
        swallowed(error)
        return finished
    shutil.rmtree(work)
    launcher.forget()
    return compiled_by(jdk.release, own)


def declared_flags(flags: Iterable[str]) -> list[str]:
    """Those of the launcher's flags that jtreg is told of, for `@requires` and the test library.

    A JVM then gets them twice, which an agent would not bear.
    """
    return [flag for flag in flags if flag.startswith("-X") and not flag.startswith("-Xrun") and len(flag.split()) == 1]


def _names_for(file: Path, part: str) -> list[str]:
    # Given a file with several descriptions at the top of its suite, jtreg 8.3 says that it is not a test.
    if not part and tree.suite_root(file) == file.parent and len(ids := tree.ids(tree.read(file), file.suffix)) > 1:
        return [groups.with_part(str(file), own) for own in ids]
    return [groups.with_part(str(file), part)]


def _jtreg(context: Context, launcher: Launcher, arguments: list[str], folder: Path) -> process.Finished:
    temporary = folder / "work/tmp"
    temporary.mkdir(parents=True)
    command: list[str | Path] = [toolchain.host_jdk() / "bin/java", *compiler.QUICK_HOST_JVM]
    command += [f"-Djava.io.tmpdir={temporary}", "-jar", toolchain.jtreg_home() / "lib/jtreg.jar"]
    command += [f"-jdk:{launcher.home}", f"-workDir:{folder / 'work'}"]
    command += ["-noreport", "-othervm", "-concurrency:1", "-verbose:summary"]
    # As in `make test`: no test that needs a person, and none marked @ignore.
    command += ["-automatic", "-ignore:quiet"]
    # jtreg's limits are meant for hardware, so the launcher keeps the time instead.
    command += ["-timeoutFactor:100", f"-javaoption:-Djdk.test.lib.random.seed={context.seed}", *arguments]
    return process.run(
        command,
        cwd=folder,
        log=folder / "jtreg.log",
        tick=lambda: launcher.kill_overdue(context.timeout),
    )
