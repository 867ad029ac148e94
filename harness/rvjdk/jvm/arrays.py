"""Whether a JDK's arrays are as the isolated program makes them. It has no JVM to ask, and AES keys come from Java."""

import functools
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import swallowed
from rvjdk.jvm import guestcode, headers, watched
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target, parse_flags
from rvjdk.riscv.profiles import Profile


def are_usual(target: Target) -> bool:
    """Headers of 12 or 16 bytes that end with the length, and round keys as FIPS 197 has them."""
    is_resized = any("UseCompressedClassPointers" in argument for argument in target.jvm_args)
    return not is_resized and _are_usual(replace(target.plain, library=(), watches_all_code=False))


@functools.cache
def _are_usual(target: Target) -> bool:
    def ask(folder: Path) -> None:
        arguments = ["-Drvjdk.keys=true", "-XX:+PrintFlagsFinal", "-Xint", *watched.fixed_archive(target), "-version"]
        jvm = watched.run(target, Profile(), arguments, folder, STARTUP_TIMEOUT, None)
        if jvm.death:
            raise watched.unexplained_end(jvm)
        header = headers.size(target, parse_flags(jvm.finished.output))
        if f"rvjdk: usual keys after {header} bytes" in jvm.finished.output.splitlines():
            (folder / "usual").touch()

    entry = cache.root() / "probes" / target.key / f"arrays-{cache.key_of(guestcode.agent())}"
    try:
        return (cache.build_once(entry, ask, quiet=True) / "usual").exists()
    except HarnessError as error:
        # The JVMs that test the stubs then say what is wrong.
        swallowed(error)
        return False
