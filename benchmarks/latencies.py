"""The short waits that docs/figures.md quotes: a boot, a stop in GDB, and an edit to its verdict.

Usage: .venv/bin/python benchmarks/latencies.py [BUILDROOT IMAGE]
"""

import difflib
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from rvjdk.base import resources
from rvjdk.tools import jdk
from rvjdk.tools.build import builder, patches, tree

GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
STUB_START = "    StubId stub_id = StubId::stubgen_counterMode_AESCrypt_id;\n"


def rvjdk(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "rvjdk", *map(str, arguments)]
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout.strip()


def report(title: str, action: Callable[[], object]) -> None:
    """The median of three, after one run that warms the cache."""
    times = []
    for _ in range(4):
        started = time.monotonic()
        action()
        times.append(time.monotonic() - started)
    print(f"{title}: {statistics.median(times[1:]):.1f} s", flush=True)


def edit_and_check(source: str, folder: Path) -> None:
    """An edit that no cache has seen."""
    edited = source.replace(STUB_START, f'{STUB_START}    guarantee(UseAESIntrinsics, "{uuid.uuid4()}");\n')
    assert edited != source
    lines = difflib.unified_diff(source.splitlines(True), edited.splitlines(True), f"a/{GENERATOR}", f"b/{GENERATOR}")
    (folder / "edit.patch").write_text("".join(lines))
    home = rvjdk("build-jdk", "--patch", folder / "edit.patch")
    check = ["--cpu", "vcrypto", "--stub", "counterMode_AESCrypt", "--require", "core", "--out", str(folder)]
    rvjdk("check", "--jdk", home, *check)


def main() -> None:
    report("java -version on Debian's image", lambda: rvjdk("java", "--backend", "system", "--", "-version"))
    if sys.argv[1:]:
        report("java -version on that image", lambda: rvjdk("java", "--image", sys.argv[1], "--", "-version"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rvjdk("check", "--cpu", "v128-ones", "--suite", "stubs", "--stub", "updateBytesCRC32", "--out", folder)
        report("debug --case to the stub", lambda: rvjdk("debug", "--batch", "--case", max(folder.glob("cases/*"))))
        stock = tree.stock(builder.RELEASE, jdk.resolve(str(builder.RELEASE)).source_version)
        source = patches.apply(stock, patches.series(resources.data_folder("jdk-patches"))).read(GENERATOR).decode()
        report("an edit to its verdict", lambda: edit_and_check(source, folder))


if __name__ == "__main__":
    main()
