"""The boot JDK, which runs on the host and compiles the build's Java."""

import re
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import swallowed
from rvjdk.tools import toolchain
from rvjdk.tools.build import tools
from rvjdk.tools.debian import parts


def check(home: Path) -> int:
    """The release of the user's `--boot-jdk`."""
    if not (home / "bin/javac").is_file():
        raise BadInput(f"--boot-jdk {home} is not a JDK: it has no bin/javac")
    tools.require_plain(home, "the boot JDK's path", "move it")
    try:
        banner = process.check([home / "bin/javac", "-version"], timeout=120)
    except HarnessError as error:
        raise BadInput(f"--boot-jdk {home} must run on this host, not on riscv64: {error}") from error
    if not (found := re.search(r"^javac (?:1\.)?(\d+)", banner, re.M)):
        raise BadInput(f"--boot-jdk {home}: its javac gives no version")
    return int(found[1])


def choose(given: Path | None, acceptable: list[int]) -> Path:
    """The user's, or else the host JDK, or else another of Debian's."""
    needed = f"this source needs JDK {' or '.join(map(str, acceptable))} to build it"
    if given:
        if (release := check(given)) not in acceptable:
            raise BadInput(f"--boot-jdk {given} is JDK {release}, but {needed}")
        return given
    if toolchain.host_release() in acceptable:
        return toolchain.host_jdk_of(toolchain.host_release())
    for release in sorted(acceptable, key=lambda release: parts.cached("boot-jdk", release) is None):
        try:
            return toolchain.host_jdk_of(release)
        except parts.NotInDebian as error:
            swallowed(error)
            continue
    raise BadInput(f"{needed}, and Debian has none: give one with --boot-jdk")
