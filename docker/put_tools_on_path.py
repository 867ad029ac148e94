"""Writes a small script for each of the cache's tools into the folder given, for use by hand in the shell."""

import shlex
import sys
from pathlib import Path

from rvjdk.debug import session
from rvjdk.machines.system.machine import firmware_options
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.debian import parts
from rvjdk.tools.qemu import find_qemu


def commands() -> dict[str, list[str | Path]]:
    host, cross, system = toolchain.host_jdk(), parts.fetch("cross-gxx").root, find_qemu(backend="system")
    gdb, environment = session.gdb_command()
    found: dict[str, list[str | Path]] = {
        # It is the same JDK in any folder, an OpenJDK tree too.
        "java": ["rvjdk", "java", "--no-config", "--jdk", jdk.default().argument, "--"],
        "javac": [host / "bin/javac"],
        "jtreg": [host / "bin/java", "-jar", toolchain.jtreg_home() / "lib/jtreg.jar"],
        "qemu-riscv64": [find_qemu().path, "-L", jdk.sysroot(jdk.default())],
        "qemu-system-riscv64": [system.path, *firmware_options(system)],
    }
    for name in ("gdb", "gdb-multiarch"):
        found[name] = ["env", *map("=".join, environment.items()), *gdb]
    for tool in cross.glob("usr/bin/riscv64-linux-gnu-*"):
        name = tool.name.removesuffix("-14")
        found[name] = [tool, f"--sysroot={cross}"] if name.endswith(("-gcc", "-g++")) else [tool]
    return found


if __name__ == "__main__":
    for program, command in commands().items():
        script = Path(sys.argv[1], program)
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        script.chmod(0o755)
