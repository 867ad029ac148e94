"""The host's tools, fetched on first use: javac, jtreg and the cross compiler."""

from pathlib import Path

from rvjdk.tools.debian import parts

# rv64gc alone, so that the code runs on every profile.
C_FLAGS = ["-march=rv64gc", "-std=gnu2x", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-Werror"]
JTREG = "jtreg"
"""The name of its part."""
HEADERS = Path(__file__).with_name("include")


def host_jdk() -> Path:
    """It has java, javac, jar and javap. It may be a JRE, whose javac takes -source and -target but no --release."""
    return java_home_in(parts.fetch("host-jre").root)


def is_whole(home: Path) -> bool:
    """False for a JRE."""
    return (home / "lib/ct.sym").exists()


def host_release() -> int:
    return int(parts.spec("host-jdk").tested)


def host_jdk_of(release: int) -> Path:
    """A whole JDK, which is fetched only for a build or for code that needs it."""
    part = parts.fetch("host-jdk") if release == host_release() else parts.fetch("boot-jdk", release)
    return java_home_in(part.root)


def jtreg_home() -> Path:
    return parts.fetch(JTREG).root / "usr/share/jtreg"


def cross_gcc() -> list[str | Path]:
    root = parts.fetch("cross-gcc").root
    return [next(root.glob("usr/bin/riscv64-linux-gnu-gcc-[0-9]*")), f"--sysroot={root}", "-idirafter", HEADERS]


def objdump() -> Path:
    return parts.fetch("cross-gcc").root / "usr/bin/riscv64-linux-gnu-objdump"


def addr2line() -> Path:
    return objdump().with_name("riscv64-linux-gnu-addr2line")


def java_home_in(root: Path) -> Path:
    """The JDK in a folder of unpacked Debian packages."""
    return next(root.glob("usr/lib/jvm/*/release")).parent.resolve()
