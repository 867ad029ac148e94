"""The host's tools, fetched on first use: javac, jtreg and the cross compiler."""

from pathlib import Path

from rvjdk.tools.debian import parts

# rv64gc alone, so that the code runs on every profile.
C_FLAGS = ["-march=rv64gc", "-std=gnu2x", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-Werror"]


def host_jdk() -> Path:
    return java_home_in(parts.fetch("host-jdk").root)


def host_release() -> int:
    return int(parts.spec("host-jdk").tested)


def host_jdk_of(release: int) -> Path:
    """Another release than the usual one is fetched only for code that needs it."""
    return host_jdk() if release == host_release() else java_home_in(parts.fetch("boot-jdk", release).root)


def jtreg_home() -> Path:
    return parts.fetch("jtreg").root / "usr/share/jtreg"


def cross_gcc() -> list[str | Path]:
    root = parts.fetch("cross-gcc").root
    return [next(root.glob("usr/bin/riscv64-linux-gnu-gcc-[0-9]*")), f"--sysroot={root}"]


def objdump() -> Path:
    return parts.fetch("cross-gcc").root / "usr/bin/riscv64-linux-gnu-objdump"


def java_home_in(root: Path) -> Path:
    """The JDK in a folder of unpacked Debian packages."""
    return next(root.glob("usr/lib/jvm/*/release")).parent.resolve()
