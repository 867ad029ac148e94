"""Fetches what a check needs, all at once. Otherwise each tool would be fetched on its first use, one after another."""

from collections.abc import Callable

from rvjdk.base import parallel
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring
from rvjdk.jvm import guestcode
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.machines.system import image
from rvjdk.request import Request
from rvjdk.suites.jtreg import sources
from rvjdk.suites.protocol import Trait
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.debian import parts
from rvjdk.tools.qemu import find_qemu

_JAVA_TRAITS = Trait.CALLS_FROM_JAVA | Trait.RUNS_UPSTREAM_TESTS | Trait.NEEDS_KERNEL


def fetch(request: Request) -> None:
    spec = request.target
    if request.upstream.named:
        # Any test may be among them, and some start the JDK's other programs.
        jdk.fetch_programs(spec.jdk)
    tasks: dict[str, Callable[[], object]] = {"cross-gcc": guestcode.agent, "sysroot": lambda: parts.fetch("sysroot")}
    if spec.qemu is None or spec.qemu.strip().lower() == "debian":
        tasks["qemu"] = find_qemu
    if any(request.has_suite(trait) for trait in _JAVA_TRAITS):
        tasks["host-jre"] = guestcode.classes
    if request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
        tasks[toolchain.JTREG] = toolchain.jtreg_home
    missing = [task for name, task in tasks.items() if not parts.is_there(name)]
    if not missing:
        return
    _look_at_given_files(spec)
    parallel.run_all("Fetching the tools", [lambda: _fetch_jdk(request), *missing])


def _look_at_given_files(spec: TargetSpec) -> None:
    """So that a typing error does not wait for the downloads."""
    if spec.qemu is not None and spec.qemu.strip().lower() not in ("debian", "strict"):
        find_qemu(spec.qemu, spec.backend)
    if spec.image:
        image.from_folder(spec.image)
    if spec.jdk is not None and not jdk.is_from_debian(spec.jdk):
        jdk.resolve(spec.jdk)


def _fetch_jdk(request: Request) -> None:
    found = jdk.default() if request.target.jdk is None else jdk.resolve(request.target.jdk)
    if request.has_suite(Trait.RUNS_UPSTREAM_TESTS) and request.upstream.root is None:
        # The other suites run without the tests. The planner tries again, and reports it.
        with ignoring(HarnessError):
            sources.matching_root(found)
