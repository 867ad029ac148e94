"""CPU time of TestAESMain, TestGHASH and TestCRC32C on zvkn: rvjdk beside plain jtreg with a QEMU launcher.

Usage: .venv/bin/python benchmarks/jtreg_cpu_time.py (about 15 minutes)
"""

import shlex
import tempfile
from pathlib import Path

from stopwatch import RVJDK, cost_of

from rvjdk.jvm.target import Target
from rvjdk.machines.user import UserMachine
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.jtreg import groups, sources
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.qemu import find_qemu


def main() -> None:
    default = jdk.default()
    target = Target(default, UserMachine(find_qemu(), jdk.sysroot(default)))
    profile, root, host = Catalog().cpu("zvkn"), sources.matching_root(default), toolchain.host_jdk()
    totals = [0.0, 0.0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        java = folder / "jdk/bin/java"
        java.parent.mkdir(parents=True)
        java.write_text(
            f'#!/bin/sh\nexec {shlex.join([*target.machine.user_mode.prefix(profile), str(default.java)])} "$@"\n'
        )
        java.chmod(0o755)
        jtreg: list[str | Path] = [host / "bin/java", "-jar", toolchain.jtreg_home() / "lib/jtreg.jar"]
        jtreg += [f"-compilejdk:{host}", f"-jdk:{folder / 'jdk'}", "-noreport", "-timeoutFactor:20"]
        jtreg += [f"-javaoption:{flag}" for flag in target.flags(profile)]
        rvjdk: list[str | Path] = [*RVJDK, "check", "--fresh", "--cpu", "zvkn", "--out", folder / "out"]
        # Fetching, and asking the JDK for its stubs, happen once and are left out on both sides.
        cost_of([*rvjdk, "--suite", "jtreg", "--", "--collect-only"])
        print(f"{'CPU seconds':14}{'plain jtreg':>12}{'rvjdk':>8}")
        for test in groups.load(["default"]):
            plain = cost_of([*jtreg, f"-workDir:{folder / test.name}", root / test.path]).cpu_seconds
            ours = cost_of([*rvjdk, "--test", test.name]).cpu_seconds
            totals = [totals[0] + plain, totals[1] + ours]
            print(f"{test.name:14}{plain:12.0f}{ours:8.0f}", flush=True)
    print(f"{'all three':14}{totals[0]:12.0f}{totals[1]:8.0f}   1/{totals[0] / totals[1]:.1f}")


if __name__ == "__main__":
    main()
