"""Compiles the C and Java that run in the guest, natively and once."""

import functools
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.resources import GUEST
from rvjdk.intrinsics import unchecked
from rvjdk.intrinsics.kit import caller, pressure
from rvjdk.jvm import checksum_callers
from rvjdk.tools import toolchain
from rvjdk.tools.jdk import OLDEST_RELEASE

_SHARED_WITH_AGENT = (
    *("audit.c", "call.c", "callout.S", "fail.c", "instruction.c", "mutant.c", "results.c", "roundkeys.c"),
    *("runner.c", "sparse.c", "stepper.c", "trampoline.S", "translator.c"),
)


def compile_library(sources: Sequence[Path], output: Path, extra: Sequence[str] = ()) -> None:
    """Build a riscv64 shared library that may use JNI and JVMTI."""
    _compile(sources, output, ["-shared", "-fPIC", "-fvisibility=hidden", *extra])


def _compile(sources: Sequence[Path], output: Path, extra: Sequence[str]) -> None:
    process.check([*toolchain.cross_gcc(), *toolchain.C_FLAGS, *extra, *sources, "-o", output])


@functools.cache
def agent() -> Path:
    files = [file for file in GUEST.iterdir() if file.suffix in (".c", ".h", ".S")]
    words = "-DBLOB_WORDS=" + ",".join(f'"{word}"' for word in unchecked.WORDS)

    def build(folder: Path) -> None:
        ui.notice("Compiling rvjdk's JVM agent ...")
        compile_library([file for file in files if file.suffix != ".h"], folder / "librvjdk.so", [words])

    key = cache.key_of(cache.key_of_files(files), words, toolchain.C_FLAGS)
    return cache.build_once(cache.root() / "guest" / f"agent-{key}", build) / "librvjdk.so"


@functools.cache
def isolated_program() -> Path:
    """It is static, so that it starts at once, and is the same whatever libraries the JDK needs."""
    sources = [*sorted((GUEST / "isolated").iterdir()), *(GUEST / name for name in _SHARED_WITH_AGENT)]
    # A signal handler and the audit run while gp holds whatever the stub has put there.
    options = ["-DIS_ISOLATED=true", "-static", "-Wl,--no-relax-gp"]

    def build(folder: Path) -> None:
        _compile(sources, folder / "call-stub", options)

    key = cache.key_of(cache.key_of_files([*sources, *GUEST.glob("*.h")]), options, toolchain.C_FLAGS)
    return cache.build_once(cache.root() / "guest" / f"isolated-{key}", build) / "call-stub"


@functools.cache
def classes() -> Path:
    """The class path of the api suite."""
    sources = [*sorted((GUEST / "java").rglob("*.java")), *caller.SOURCES]
    generated = {checksum_callers.FILE: checksum_callers.source(), **pressure.sources()}

    def build(folder: Path) -> None:
        for name, text in generated.items():
            (folder / name).write_text(text)
        # Inline concatenation, because linking invokedynamic is slow under emulation.
        options = ["-Xlint:all,-options", "-Werror", "-XDstringConcat=inline", "-J-XX:TieredStopAtLevel=1"]
        options += ["-source", str(OLDEST_RELEASE), "-target", str(OLDEST_RELEASE)]
        process.check([toolchain.host_jdk() / "bin/javac", *options, "-d", folder, *sources, *folder.glob("*.java")])

    key = cache.key_of(cache.key_of_files(sources), generated)
    return cache.build_once(cache.root() / "guest" / f"classes-{key}", build)
