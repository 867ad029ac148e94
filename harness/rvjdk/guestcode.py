"""Compiles the C and Java that run in the guest, natively and once."""

import functools
from collections.abc import Sequence
from pathlib import Path

from rvjdk import cache, process, toolchain, ui
from rvjdk.intrinsics import BLOB_WORDS
from rvjdk.jdk import OLDEST_RELEASE
from rvjdk.resources import GUEST

# rv64gc alone, so that the code runs on every profile.
_C_FLAGS = ["-march=rv64gc", "-std=gnu2x", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-Werror"]


def compile_library(sources: Sequence[Path], output: Path, extra: Sequence[str] = ()) -> None:
    """Build a riscv64 shared library that may use JNI and JVMTI."""
    headers = toolchain.host_jdk() / "include"
    options = [*_C_FLAGS, "-shared", "-fPIC", "-fvisibility=hidden", f"-I{headers}", f"-I{headers / 'linux'}"]
    process.check([*toolchain.cross_gcc(), *options, *extra, *sources, "-o", output])


@functools.cache
def agent() -> Path:
    files = [file for file in GUEST.iterdir() if file.suffix in (".c", ".h", ".S")]
    words = "-DBLOB_WORDS=" + ",".join(f'"{word}"' for word in BLOB_WORDS)

    def build(folder: Path) -> None:
        ui.notice("Compiling rvjdk's JVM agent ...")
        compile_library([file for file in files if file.suffix != ".h"], folder / "librvjdk.so", [words])

    key = cache.digest(cache.digest_files(files), words, _C_FLAGS)
    return cache.build_once(cache.root() / "guest" / f"agent-{key}", build) / "librvjdk.so"


@functools.cache
def init() -> Path:
    """Process 1 of a system-mode guest. It is static, so that it runs in any image."""
    files = sorted((GUEST / "init").iterdir())

    def build(folder: Path) -> None:
        sources = [file for file in files if file.suffix == ".c"]
        process.check([*toolchain.cross_gcc(), *_C_FLAGS, "-static", "-s", *sources, "-o", folder / "init"])

    key = cache.digest(cache.digest_files(files), _C_FLAGS)
    return cache.build_once(cache.root() / "guest" / f"init-{key}", build) / "init"


@functools.cache
def classes() -> Path:
    """The class path of the api suite."""
    sources = sorted((GUEST / "java").rglob("*.java"))

    def build(folder: Path) -> None:
        # Inline concatenation, because linking invokedynamic is slow under emulation.
        options = ["--release", str(OLDEST_RELEASE), "-Xlint:all", "-Werror", "-XDstringConcat=inline"]
        process.check([toolchain.host_jdk() / "bin/javac", *options, "-d", folder, *sources])

    return cache.build_once(cache.root() / "guest" / f"classes-{cache.digest_files(sources)}", build)
